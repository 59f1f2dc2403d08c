#include "fieldgrad/autodiff/layers.hpp"

#include <numeric>

#include "autodiff/operands.hpp"
#include "autodiff/products.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/layers/resize.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

// Loops over images count in ints, and add a filter's extent to an image's.
constexpr Index longest_axis = Index{1} << 29;

void expect_entries(std::string_view operation, const Var& x) {
  if (x.size() > 0) return;
  throw UsageError(fmt::format("{}: an input has shape {}, but needs entries", operation,
                               x ? describe_shape(x.shape()) : "none"));
}

// The first axis of `weight` counts the outputs, and `bias` may be empty.
void expect_operands(std::string_view operation, const Var& x, const Var& weight, const Var& bias) {
  expect_entries(operation, x);
  expect_entries(operation, weight);
  expect_alike(operation, x, weight);
  if (!bias || weight.shape().empty()) return;
  expect_alike(operation, x, bias);
  expect_shape(operation, bias, {weight.shape()[0]});
}

int as_int(std::string_view operation, Index extent) {
  if (extent <= longest_axis) return static_cast<int>(extent);
  throw UsageError(
      fmt::format("{}: an extent of {} is above the limit of {}", operation, extent, longest_axis));
}

// For a bias along the second axis of a result of that shape.
Partial bias_partial(const Var& bias, const Shape& shape) {
  Shape column(shape.size() - 1, 1);
  column[0] = shape[1];
  return {bias, [](const Var& y_bar) { return bias_gradient(y_bar.value()); },
          [column, shape](const Var& change) { return broadcast(reshape(change, column), shape); }};
}

// a b + bias, or a b^T + bias.
Var product(const std::string& name, const Var& a, const Var& b, bool transposed, const Var& bias) {
  expect_operands(name, a, b, bias);
  const Factor left{a.value()}, right{b.value(), transposed};
  if (a.shape().size() != 2 || b.shape().size() != 2 || left.columns() != right.rows()) {
    throw UsageError(fmt::format("{}: its inputs have shapes {} and {}, but need {}", name,
                                 describe_shape(a.shape()), describe_shape(b.shape()),
                                 transposed ? "(batch, in) and (out, in)" : "(m, k) and (k, n)"));
  }
  const Tensor y = multiply(left, right, bias.value());
  return record(
      name, y,
      {{a, [right](const Var& y_bar) { return multiply({y_bar.value()}, right.transpose()); },
        [right](const Var& change) { return multiply({change.value()}, right); }},
       {b,
        [left, transposed](const Var& y_bar) {
          return transposed ? multiply({y_bar.value(), true}, left)
                            : multiply(left.transpose(), {y_bar.value()});
        },
        [left, transposed](const Var& change) {
          return multiply(left, {change.value(), transposed});
        }},
       bias_partial(bias, y.shape())});
}

// With as many axes as `like`.
Tensor empty_images(const Tensor& like, Index count, Index channels, Extents extents) {
  Shape shape{count, channels};
  for (auto axis = static_cast<int>(like.shape().size()) - 3; axis >= 0; --axis)
    shape.push_back(extents[axis]);
  return empty_like(like, shape);
}

Tensor correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter,
                 const Tensor& bias = {}) {
  Tensor y = empty_images(x, sizes.batch, sizes.out, sizes.result());
  auto* kernel = cpu::correlate;
  if constexpr (with_cuda) {
    if (x.device().is_cuda()) kernel = cuda::correlate;
  }
  kernel(sizes, x, filter, bias, y);
  return y;
}

Tensor resized(const Tensor& x, std::size_t axis, const Resizing& matrix) {
  const Device& device = x.device();
  Shape shape = x.shape();
  shape[axis] = matrix.rows;
  const Index inner =
      std::accumulate(shape.begin() + axis + 1, shape.end(), Index{1}, std::multiplies{});
  const int outer = as_int("upsample", x.size() / matrix.columns / inner);
  const int rows = as_int("upsample", matrix.rows * inner) / static_cast<int>(inner);
  Tensor out = empty_like(x, shape);
  visit_real(x.type(), [&]<class T>() {
    const Index taps = matrix.taps();
    const Array<int> firsts(device, rows);
    const Array<T> weights(device, rows * taps);
    for_each(device, Index{rows}, TabulateBand<T>{matrix, firsts.data(), weights.data()});
    const auto apply = [&]<bool Last, int Taps>() {
      for_each(device, Last ? Extents{rows, outer} : Extents{static_cast<int>(inner), rows, outer},
               ApplyBand<T, Last, Taps>{firsts.data(), weights.data(), rows, matrix.columns, taps,
                                        inner, x.data<T>(), out.data<T>()});
    };
    const auto with_taps = [&]<int Taps>() {
      inner == 1 ? apply.template operator()<true, Taps>()
                 : apply.template operator()<false, Taps>();
    };
    if (taps == 2) return with_taps.template operator()<2>();
    if (taps == 4) return with_taps.template operator()<4>();  // The transpose of doubling.
    with_taps.template operator()<0>();
  });
  return out;
}

}  // namespace

Tensor multiply(const Factor& a, const Factor& b, const Tensor& bias, Tensor out) {
  if (!out) out = empty_like(a.stored, {a.rows(), b.columns()});
  auto* kernel = cpu::multiply;
  if constexpr (with_cuda) {
    if (out.device().is_cuda()) kernel = cuda::multiply;
  }
  kernel(a, b, bias, out);
  return out;
}

Convolution sizes_of(const Shape& x, const Shape& filter, Padding padding) {
  const auto refuse = [&](std::string_view need) {
    throw UsageError(fmt::format("convolve: the input has shape {} and the filter {}, but {}",
                                 describe_shape(x), describe_shape(filter), need));
  };
  if (x.size() < 3 || x.size() > 5 || filter.size() != x.size() || filter[1] != x[1])
    refuse("they need (batch, in, [z,] [y,] x) and (out, in, [z,] [y,] x)");
  for (std::size_t axis = 2; axis < x.size(); ++axis) {
    if (padding == Padding::same && filter[axis] % 2 == 0)
      refuse("Padding::same needs a filter of odd extents");
    if (padding == Padding::valid && filter[axis] > x[axis])
      refuse("Padding::valid needs a filter that fits in the input");
  }
  const auto count = [](Index extent) { return as_int("convolve", extent); };
  const auto extents = [&](const Shape& shape) {
    const auto along = [&](std::size_t axis) {
      return axis + 2 < shape.size() ? count(shape.rbegin()[axis]) : 1;
    };
    return Extents{along(0), along(1), along(2)};
  };
  const Extents taps = extents(filter);
  const Extents zeros =
      padding == Padding::same ? Extents{taps.x / 2, taps.y / 2, taps.z / 2} : Extents{0, 0, 0};
  return {count(x[0]), count(x[1]), count(filter[0]), extents(x), taps, zeros};
}

Tensor image_gradient(const Convolution& sizes, const Tensor& filter, const Tensor& y_bar) {
  const Tensor flipped = empty_images(filter, sizes.in, sizes.out, sizes.filter);
  const int taps = as_int("convolve", sizes.filter.count());
  visit_real(filter.type(), [&]<class T>() {
    for_each(filter.device(), Extents{sizes.out, sizes.in, taps},
             FlipFilter<T>{filter.data<T>(), sizes.in, sizes.out, taps, flipped.data<T>()});
  });
  return correlate(sizes.transpose(), y_bar, flipped);
}

Tensor filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar) {
  Tensor filter_bar = empty_images(x, sizes.out, sizes.in, sizes.filter);
  auto* kernel = cpu::filter_gradient;
  if constexpr (with_cuda) {
    if (x.device().is_cuda()) kernel = cuda::filter_gradient;
  }
  kernel(sizes, x, y_bar, filter_bar);
  return filter_bar;
}

Tensor bias_gradient(const Tensor& y_bar) {
  const Index batch = y_bar.shape()[0], channels = y_bar.shape()[1];
  const Tensor totals = multiply({Tensor::full(y_bar.device(), {1, batch}, 1, y_bar.type())},
                                 {y_bar.reshaped({batch, y_bar.size() / batch})});
  if (totals.size() == channels) return totals.reshaped({channels});
  return sum(totals.reshaped({channels, totals.size() / channels}), 1).value();
}

Var matmul(const Var& a, const Var& b) { return product("matmul", a, b, false, {}); }

Var dense(const Var& x, const Var& weight, const Var& bias) {
  return product("dense", x, weight, true, bias);
}

Var convolve(const Var& x, const Var& filter, const Var& bias, Padding padding) {
  expect_operands("convolve", x, filter, bias);
  const Convolution sizes = sizes_of(x.shape(), filter.shape(), padding);
  const Tensor &image = x.value(), &weights = filter.value();
  const Tensor y = correlate(sizes, image, weights, bias.value());
  return record(
      "convolve", y,
      {{x, [=](const Var& y_bar) { return image_gradient(sizes, weights, y_bar.value()); },
        [=](const Var& change) { return correlate(sizes, change.value(), weights); }},
       {filter, [=](const Var& y_bar) { return filter_gradient(sizes, image, y_bar.value()); },
        [=](const Var& change) { return correlate(sizes, image, change.value()); }},
       bias_partial(bias, y.shape())});
}

Var upsample(const Var& x, const std::vector<Index>& extents) {
  expect_entries("upsample", x);
  if (extents.size() > x.shape().size() ||
      std::ranges::any_of(extents, [](Index extent) { return extent < 1; })) {
    throw UsageError(fmt::format("upsample: the last axes of shape {} cannot become {}",
                                 describe_shape(x.shape()), describe_shape(extents)));
  }
  // The last axis is the dearest, so it goes first, while the tensor is small.
  Var y = x;
  for (std::size_t back = 1; back <= extents.size(); ++back) {
    const std::size_t axis = x.shape().size() - back;
    const Index from = as_int("upsample", x.shape()[axis]);
    const Index to = as_int("upsample", extents[extents.size() - back]);
    if (from == to) continue;
    y = apply_linear(
        "upsample", y, [=](const Tensor& v) { return resized(v, axis, {to, from, false}); },
        [=](const Tensor& v) { return resized(v, axis, {from, to, true}); });
  }
  return y;
}

}  // namespace fieldgrad
