#include "fieldgrad/autodiff/layers.hpp"

#include "kernels/cuda/shared_library.hpp"
#include "tests/autodiff/derivatives.hpp"

namespace fieldgrad {
namespace {

using Vars = const std::vector<Var>&;
using Entries = std::vector<double>;

FIELDGRAD_DEVICE_SUITE(Layers);

std::vector<Tensor> random_inputs(const Device& device, const std::vector<Shape>& shapes) {
  std::vector<Tensor> inputs;
  inputs.reserve(shapes.size());
  for (const Shape& shape : shapes)
    inputs.push_back(random_tensor(device, shape, 1 + inputs.size()));
  return inputs;
}

// The result, then the gradients of a random weighting of it.
std::vector<Tensor> evaluate(const Operation& operation, const std::vector<Tensor>& inputs,
                             Type type) {
  Tape tape;
  std::vector<Var> variables;
  variables.reserve(inputs.size());
  for (const Tensor& input : inputs) variables.push_back(tape.variable(cast(input, type).value()));
  const Var y = operation(variables);
  const Var weights = cast(random_tensor(y.device(), y.shape(), 7), type);
  std::vector<Tensor> results = tape.gradients(dot(weights, y), variables);
  results.insert(results.begin(), y.value());
  return results;
}

// Float must agree with double to 3e-6, which TF32 would miss a hundredfold.
void expect_right(const Operation& operation, const std::vector<Tensor>& inputs, const Shape& shape,
                  const Entries& textbook) {
  const std::vector<Tensor> wide = evaluate(operation, inputs, Type::float64);
  ASSERT_EQ(wide[0].shape(), shape);
  EXPECT_THAT(wide[0].to_vector(), testing::Pointwise(testing::DoubleNear(1e-12), textbook));
  const std::vector<Tensor> narrow = evaluate(operation, inputs, Type::float32);
  for (std::size_t n = 0; n < wide.size(); ++n)
    EXPECT_LE(norm(cast(narrow[n], Type::float64) - wide[n]), 3e-6 * norm(wide[n])) << n;
  expect_right_derivatives(operation, inputs);
}

Index count(const Shape& shape, std::size_t first_axis = 0) {
  Index product = 1;
  for (std::size_t axis = first_axis; axis < shape.size(); ++axis) product *= shape[axis];
  return product;
}

Index coordinate(const Shape& shape, std::size_t axis, Index offset) {
  return offset / count(shape, axis + 1) % shape[axis];
}

TEST_P(Layers, ProductsAgreeWithTheTextbook) {
  for (const Shape& sizes : {Shape{1, 1, 1}, {5, 3, 7}, {11, 261, 3}, {53, 2, 115}, {263, 5, 1}}) {
    SCOPED_TRACE(describe_shape(sizes));
    const Index m = sizes[0], k = sizes[1], n = sizes[2];
    const auto inputs = random_inputs(device(), {{m, k}, {n, k}, {n}});
    const Entries a = inputs[0].to_vector(), b = inputs[1].to_vector(),
                  bias = inputs[2].to_vector();
    Entries plain(m * n), layer(m * n);
    for (Index i = 0; i < m * n; ++i) {
      layer[i] = bias[i % n];
      for (Index l = 0; l < k; ++l) {
        plain[i] += a[i / n * k + l] * b[l * n + i % n];
        layer[i] += a[i / n * k + l] * b[i % n * k + l];
      }
    }
    expect_right([](Vars x) { return matmul(x[0], x[1]); }, {inputs[0], inputs[1].reshaped({k, n})},
                 {m, n}, plain);
    expect_right([](Vars x) { return dense(x[0], x[1], x[2]); }, inputs, {m, n}, layer);
  }
}

Entries textbook_convolution(const std::vector<Tensor>& inputs, const Shape& result, bool same) {
  const Shape &image = inputs[0].shape(), &filter = inputs[1].shape();
  const Entries x = inputs[0].to_vector(), w = inputs[1].to_vector(), bias = inputs[2].to_vector();
  const Index taps = count(filter, 1);
  Entries y(count(result));
  for (Index i = 0; i < std::ssize(y); ++i) {
    const Index out = coordinate(result, 1, i);
    y[i] = bias[out];
    for (Index tap = 0; tap < taps; ++tap) {
      Index at = coordinate(result, 0, i) * image[1] + coordinate(filter, 1, tap);
      bool inside = true;
      for (std::size_t axis = 2; axis < image.size(); ++axis) {
        const Index place = coordinate(result, axis, i) + coordinate(filter, axis, tap) -
                            (same ? filter[axis] / 2 : 0);
        inside = inside && place >= 0 && place < image[axis];
        at = at * image[axis] + place;
      }
      if (inside) y[i] += w[out * taps + tap] * x[at];
    }
  }
  return y;
}

TEST_P(Layers, ConvolutionsAgreeWithTheTextbook) {
  struct Case {
    Shape x, filter, y;
  };
  const std::vector<Case> cases{{{2, 3, 11}, {15, 3, 5}, {2, 15, 11}},
                                {{1, 1, 601}, {2, 1, 4}, {1, 2, 598}},
                                {{3, 2, 7, 9}, {3, 2, 3, 3}, {3, 3, 7, 9}},
                                {{1, 1, 5, 131}, {1, 1, 3, 5}, {1, 1, 5, 131}},
                                {{1, 9, 2, 1}, {2, 9, 7, 3}, {1, 2, 2, 1}},
                                {{2, 2, 6, 5}, {3, 2, 2, 5}, {2, 3, 5, 1}},
                                {{1, 5, 3, 7}, {7, 5, 1, 1}, {1, 7, 3, 7}},
                                {{2, 2, 3, 4, 5}, {3, 2, 3, 1, 5}, {2, 3, 3, 4, 5}},
                                {{1, 2, 1, 3, 4}, {1, 2, 3, 3, 3}, {1, 1, 1, 3, 4}},
                                {{1, 3, 5, 4, 7}, {2, 3, 2, 3, 4}, {1, 2, 4, 2, 4}}};
  for (const Case& one : cases) {
    SCOPED_TRACE(describe_shape(one.x));
    const bool same = count(one.x, 2) == count(one.y, 2);
    const auto inputs = random_inputs(device(), {one.x, one.filter, {one.filter[0]}});
    expect_right(
        [&](Vars x) { return convolve(x[0], x[1], x[2], same ? Padding::same : Padding::valid); },
        inputs, one.y, textbook_convolution(inputs, one.y, same));
  }
}

// At the centre of entry i of `result`, by recursion over the axes.
double interpolate(const Entries& x, const Shape& shape, const Shape& result, Index i,
                   std::size_t axis = 0, Index at = 0) {
  if (axis == shape.size()) return x[at];
  const double centre = static_cast<double>(coordinate(result, axis, i)) + 0.5;
  const double place = std::max(centre * shape[axis] / result[axis] - 0.5, 0.0);
  const auto low = static_cast<Index>(place);
  const auto value = [&](Index n) {
    return interpolate(x, shape, result, i, axis + 1,
                       at * shape[axis] + std::min(n, shape[axis] - 1));
  };
  return std::lerp(value(low), value(low + 1), place - low);
}

TEST_P(Layers, UpsamplingAgreesWithTheTextbook) {
  const std::vector<std::pair<Shape, Shape>> cases{
      {{5}, {23}},         {{3, 19}, {4}},      {{2, 3, 5}, {6, 10}},
      {{1, 7, 1}, {9, 3}}, {{2, 7, 4}, {1, 4}}, {{2, 3, 4, 5}, {11, 3, 8}}};
  for (const auto& [shape, extents] : cases) {
    SCOPED_TRACE(describe_shape(shape));
    const auto inputs = random_inputs(device(), {shape});
    Shape result = shape;
    std::ranges::copy_backward(extents, result.end());
    const Entries entries = inputs[0].to_vector();
    Entries textbook(count(result));
    for (Index i = 0; i < count(result); ++i) textbook[i] = interpolate(entries, shape, result, i);
    expect_right([&to = extents](Vars x) { return upsample(x[0], to); }, inputs, result, textbook);
  }
}

TEST_P(Layers, GiveTheSameBitsEveryTimeOnAnyNumberOfThreads) {
  const Operation network = [](Vars x) {
    const Var field = convolve(upsample(x[0], {6, 20, 22}), x[1]);
    return dense(reshape(field, {120, 66}), x[2]);
  };
  const auto results = [&](int threads) {
    const Device on =
        device().is_cuda() ? device() : Device::cpu({threads, std::stoi(GetParam() + 3) / 8});
    const auto inputs = random_inputs(on, {{1, 2, 3, 9, 7}, {3, 2, 3, 3, 3}, {70, 66}});
    std::vector<Entries> all;
    for (const Tensor& one : evaluate(network, inputs, Type::float32))
      all.push_back(one.to_vector());
    return all;
  };
  EXPECT_EQ(results(1), results(3));
}

TEST_P(Layers, NameWhatIsMisused) {
  const auto ones = [&](const Shape& shape) { return Tensor::full(device(), shape, 1); };
  const auto says = throws<UsageError>;
  EXPECT_THAT([&] { matmul(ones({2, 3}), ones({2, 3})); },
              says("matmul: its inputs have shapes (2, 3) and (2, 3), but need (m, k) and (k, n)"));
  EXPECT_THAT([&] { matmul(ones({2, 3}), ones({})); }, says("but need (m, k)"));
  EXPECT_THAT([&] { matmul(ones({2, 3}), {}); }, says("matmul: an input has shape none"));
  EXPECT_THAT([&] { dense(ones({0, 3}), ones({2, 3})); }, says("(0, 3), but needs entries"));
  EXPECT_THAT([&] { dense(ones({2, 3}), ones({3, 2})); }, says("(batch, in) and (out, in)"));
  EXPECT_THAT([&] { dense(ones({2, 3}), ones({4, 3}), ones({3})); }, says("dense: an input has"));
  EXPECT_THAT([&] { dense(ones({2, 3}), cast(ones({4, 3}), Type::float32)); }, says("use cast"));
  EXPECT_THAT([&] { convolve(ones({2, 3}), ones({2, 3})); }, says("they need (batch, in,"));
  EXPECT_THAT([&] { convolve(ones({1, 2, 5}), ones({2, 3, 3})); },
              says("convolve: the input has shape (1, 2, 5) and the filter (2, 3, 3)"));
  EXPECT_THAT([&] { convolve(ones({1, 2, 5}), ones({2, 2, 2})); }, says("odd extents"));
  EXPECT_THAT([&] { convolve(ones({1, 2, 5}), ones({2, 2, 7}), {}, Padding::valid); },
              says("a filter that fits"));
  EXPECT_THAT([&] { upsample(ones({2, 3}), {4, 4, 4}); }, says("(2, 3) cannot become (4, 4, 4)"));
  EXPECT_THAT([&] { upsample(ones({2, 3}), {4, 0}); }, says("cannot become (4, 0)"));
  EXPECT_THAT([&] { upsample(ones({2, 3}), {Index{1} << 40}); }, says("above the limit"));
}

TEST(SharedLibrary, NamesWhatIsMissingAndTheWayOut) {
  const auto load = [] { const cuda::SharedLibrary library("cuDNN", "libcudnn.so.0"); };
  EXPECT_THAT(load, throws<ResourceError>("need cuDNN (libcudnn.so.0"));
  EXPECT_THAT(load, throws<ResourceError>("LD_LIBRARY_PATH, or use the CPU"));
}

}  // namespace
}  // namespace fieldgrad
