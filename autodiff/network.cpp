#include "fieldgrad/autodiff/network.hpp"

#include <numeric>

#include "autodiff/operands.hpp"
#include "autodiff/products.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/layers/activation.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/part.hpp"
#include "kernels/tensor/pointwise.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr Index most_weights = Index{1} << 31;
constexpr Index numbers_per_layer = 4;

// In double, so that it cannot overflow.
double entries_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies{});
}

// In place. Returns the slopes, if they are wanted and are not all one.
Tensor activate(Activation activation, const Tensor& x, bool sloped) {
  if (activation == Activation::none) return {};
  Tensor slope = sloped ? empty_like(x) : Tensor();
  visit_real(x.type(), [&]<class T>() {
    const auto apply = [&]<Bend Kind>() {
      if (!sloped)
        return for_each(x.device(), x.size(), Activate<Kind, false, T>{x.data<T>(), nullptr});
      for_each(x.device(), x.size(), Activate<Kind, true, T>{x.data<T>(), slope.data<T>()});
    };
    if (activation == Activation::relu) apply.template operator()<Bend::relu>();
    if (activation == Activation::tanh) apply.template operator()<Bend::tanh>();
    if (activation == Activation::silu) apply.template operator()<Bend::silu>();
  });
  return slope;
}

Tensor times(const Tensor& x, const Tensor& slope) {
  if (!slope) return x;
  Tensor out = empty_like(x);
  visit_real(x.type(), [&]<class T>() {
    for_each(x.device(), x.size(),
             ApplyBinary<Binary::multiply, T>{x.data<T>(), slope.data<T>(), out.data<T>()});
  });
  return out;
}

Tensor flat(const Tensor& x) {
  return x.shape().size() == 2 ? x : x.reshaped({x.shape()[0], x.size() / x.shape()[0]});
}

// One layer of one call, with what its derivatives need.
struct Stage {
  bool is_dense() const { return weight.shape().size() == 2; }

  Tensor linear(const Tensor& x, const Tensor& matrix, const Tensor& offset) const {
    return is_dense() ? multiply({flat(x)}, {matrix, true}, offset)
                      : convolve(x, matrix, offset, padding).value();
  }

  // cuDNN wants a filter that is aligned.
  Tensor weight_in(const Tensor& all, const Shape& shape) const {
    const Tensor own = part_of(all, first, shape);
    return shape.size() > 2 && all.device().is_cuda() ? own.clone() : own;
  }

  Tensor bias_in(const Tensor& all) const { return part_of(all, bias, {weight.shape()[0]}); }

  void write_gradients(const Tensor& y_bar, const Tensor& all) const {
    copy_into(all, bias, bias_gradient(y_bar));
    if (is_dense()) {
      multiply({y_bar, true}, {flat(input)}, {}, part_of(all, first, weight.shape()));
    } else {
      copy_into(all, first,
                filter_gradient(sizes_of(input.shape(), weight.shape(), padding), input, y_bar));
    }
  }

  Tensor input_gradient(const Tensor& y_bar) const {
    if (is_dense()) return multiply({y_bar}, {weight}).reshaped(input.shape());
    return image_gradient(sizes_of(input.shape(), weight.shape(), padding), weight, y_bar);
  }

  Index first, bias;  // Among all weights.
  Padding padding;
  Tensor input, weight{}, slope{};
};

std::vector<Var> pass_back(const std::vector<Stage>& stages, Tensor y_bar,
                           const std::vector<bool>& needed) {
  const Index count = stages.back().bias + stages.back().weight.shape()[0];
  const Tensor gradient = needed[0] ? empty_like(y_bar, {count}) : Tensor();
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    y_bar = times(y_bar, stage->slope);
    if (gradient) stage->write_gradients(y_bar, gradient);
    y_bar = needed[1] || stage + 1 != stages.rend() ? stage->input_gradient(y_bar) : Tensor();
  }
  return {gradient, y_bar};
}

Var pass_forward(const std::vector<Stage>& stages, const Tensor& of_weights, Var change) {
  for (const Stage& stage : stages) {
    if (change) change = stage.linear(change.value(), stage.weight, {});
    if (of_weights)
      accumulate(change,
                 stage.linear(stage.input, stage.weight_in(of_weights, stage.weight.shape()),
                              stage.bias_in(of_weights)));
    change = times(change.value(), stage.slope);
  }
  return change;
}

std::string name_of_part(const std::string& prefix, std::size_t part) {
  return fmt::format("{}layer{}.{}", prefix, part / 2, part % 2 == 0 ? "weight" : "bias");
}

}  // namespace

Network::Network(Shape input, std::vector<Layer> layers)
    : input_(std::move(input)), layers_(std::move(layers)) {
  const auto expect = [](bool holds, const char* need) {
    if (!holds) throw UsageError(fmt::format("Network: {}", need));
  };
  const auto positive = [](const Shape& shape) {
    return !shape.empty() && std::ranges::all_of(shape, [](Index extent) { return extent > 0; });
  };
  expect(positive(input_) && !layers_.empty(), "it needs an input with entries, and a layer");
  Shape signal = input_;
  for (const Layer& layer : layers_) {
    expect(layer.outputs > 0 && layer.filter >= 0, "each layer needs outputs");
    expect(entries_of(signal) < most_weights, "a layer has over 2^31 inputs");
    Shape shape{layer.outputs, static_cast<Index>(entries_of(signal))};
    if (layer.filter == 0) {
      signal.resize(1);
    } else {
      expect(signal.size() > 1 && signal.size() < 5,
             "a convolution needs an input of shape (channels, [z,] [y,] x)");
      expect(layer.padding == Padding::valid || layer.filter % 2 == 1,
             "Padding::same needs an odd filter");
      shape[1] = signal[0];
      shape.resize(signal.size() + 1, layer.filter);
      for (std::size_t axis = 1; axis < signal.size() && layer.padding == Padding::valid; ++axis)
        signal[axis] -= layer.filter - 1;
      expect(positive(signal), "a filter does not fit in its input");
    }
    signal[0] = layer.outputs;
    const Index first = weight_count();
    expect(entries_of(shape) + static_cast<double>(first) < most_weights,
           "it has over 2^31 weights");
    const Index bias = first + static_cast<Index>(entries_of(shape));
    parts_.push_back({shape, first, bias, bias + layer.outputs});
  }
}

Tensor Network::fresh_weights(const Device& device, std::uint64_t seed, Type type,
                              double last_scale) const {
  const Var random = Tensor::random(device, {weight_count()}, seed);
  std::vector<Var> all;
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const Part& part = parts_[n];
    const Activation activation = layers_[n].activation;
    const double gain = activation == Activation::relu || activation == Activation::silu ? 2 : 1;
    const double fan_in = entries_of(part.shape) / static_cast<double>(part.shape[0]);
    const bool last = n + 1 == parts_.size();
    all.push_back((last ? last_scale : 1) * std::sqrt(3 * gain / fan_in) *
                  slice(random, 0, part.first, part.bias));
    all.push_back((last ? 0 : 1 / std::sqrt(fan_in)) * slice(random, 0, part.bias, part.end));
  }
  return cast(concatenate(all), type).value();
}

Var Network::operator()(const Var& weights, const Var& x) const {
  expect_shape("Network: its weights", weights, {weight_count()});
  const bool any_extents = std::ranges::count(layers_, 0, &Layer::filter) == 0;
  if (x.size() == 0 || x.shape().size() != input_.size() + 1 ||
      !std::equal(input_.begin(), any_extents ? input_.begin() + 1 : input_.end(),
                  x.shape().begin() + 1)) {
    throw UsageError(fmt::format("Network: its input has shape {}, but needs a batch of {}",
                                 describe_shape(x.shape()), describe_shape(input_)));
  }
  expect_alike("Network", weights, x);
  const bool taped = !weights.is_constant() || !x.is_constant();
  const auto stages = std::make_shared<std::vector<Stage>>();
  stages->reserve(layers_.size());
  Tensor y = x.value();
  for (std::size_t n = 0; n < layers_.size(); ++n) {
    if (!taped) stages->clear();
    Stage& stage =
        stages->emplace_back(parts_[n].first, parts_[n].bias, layers_[n].padding, std::move(y));
    stage.weight = stage.weight_in(weights.value(), parts_[n].shape);
    y = stage.linear(stage.input, stage.weight, stage.bias_in(weights.value()));
    stage.slope = activate(layers_[n].activation, y, taped);
  }
  if (!taped) return y;
  return record(
      "network", std::move(y), {weights, x},
      [stages](const Var& y_bar, const std::vector<bool>& needed) {
        return pass_back(*stages, y_bar.value(), needed);
      },
      [stages](const std::vector<Var>& changes) {
        return pass_forward(*stages, changes[0].value(), changes[1]);
      });
}

void Network::save(const Tensor& weights, Archive& archive, const std::string& prefix) const {
  expect_shape("Network: its weights", weights, {weight_count()});
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const auto& [shape, first, bias, end] = parts_[n];
    archive.arrays[name_of_part(prefix, 2 * n)] = part_of(weights, first, shape).to_host();
    archive.arrays[name_of_part(prefix, 2 * n + 1)] = part_of(weights, bias, {shape[0]}).to_host();
  }
  std::vector<Index> table;
  for (const Layer& layer : layers_)
    table.insert(table.end(), {layer.outputs, static_cast<Index>(layer.activation), layer.filter,
                               static_cast<Index>(layer.padding)});
  archive.arrays[prefix + "input"] = {{std::ssize(input_)}, input_};
  archive.arrays[prefix + "layers"] = {{std::ssize(layers_), numbers_per_layer}, table};
}

std::pair<Network, Tensor> Network::load(const Archive& archive, const Device& device,
                                         const std::string& prefix) {
  const auto array = [&](const std::string& name, const auto& fits) {
    const auto found = archive.arrays.find(name);
    if (found == archive.arrays.end() || !fits(found->second))
      throw InputError(fmt::format("the network's array {:?} is missing or wrong", name));
    return found->second;
  };
  const auto whole = [](const NdArray& numbers) { return numbers.type() == type_of<Index>(); };
  const NdArray input = array(prefix + "input", whole);
  const NdArray table = array(prefix + "layers", whole);
  std::vector<Layer> layers;
  for (Index n = 0; n + numbers_per_layer <= table.size(); n += numbers_per_layer) {
    const Index* row = &table.values<Index>()[n];
    if (row[1] < 0 || row[1] > static_cast<Index>(Activation::silu) || row[3] < 0 || row[3] > 1)
      throw InputError("the network has a layer of an unknown kind");
    layers.push_back(
        {row[0], static_cast<Activation>(row[1]), row[2], static_cast<Padding>(row[3])});
  }
  Network network;
  try {
    network = {{input.values<Index>().begin(), input.values<Index>().end()}, layers};
  } catch (const UsageError& error) {
    throw InputError(error.what());
  }
  std::vector<Var> all;
  for (std::size_t n = 0; n < 2 * layers.size(); ++n) {
    const Shape& shape = network.parts_[n / 2].shape;
    const NdArray part = array(name_of_part(prefix, n), [&](const NdArray& found) {
      return found.shape() == (n % 2 == 0 ? shape : Shape{shape[0]}) &&
             (n == 0 || found.type() == all[0].type());
    });
    all.emplace_back(Tensor::from(device, part).reshaped({part.size()}));
  }
  return {network, concatenate(all).value()};
}

}  // namespace fieldgrad
