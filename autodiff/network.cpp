#include "fieldgrad/autodiff/network.hpp"

#include <numeric>

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/layers/activation.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr Index most_weights = Index{1} << 31;
constexpr Index numbers_per_layer = 4;

// In double, so that it cannot overflow.
double entries_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies{});
}

template <bool Tanh>
Var smooth_activation(const Var& x) {
  const Tensor y = empty_like(x.value());
  const Tensor slope = x.is_constant() ? Tensor() : empty_like(y);
  visit_real(y.type(), [&]<class T>() {
    const T* in = x.value().data<T>();
    if (!slope)
      return for_each(y.device(), y.size(), Activate<Tanh, false, T>{in, y.data<T>(), nullptr});
    for_each(y.device(), y.size(), Activate<Tanh, true, T>{in, y.data<T>(), slope.data<T>()});
  });
  const LinearMap map = [slope](const Var& v) { return v * slope; };
  return record("activation", y, {{x, map, map}});
}

Var applied(const std::vector<Layer>& layers, const std::vector<Var>& parts, Var x) {
  for (std::size_t n = 0; n < layers.size(); ++n) {
    const Var &weight = parts[2 * n], &bias = parts[2 * n + 1];
    if (layers[n].filter > 0) {
      x = convolve(x, weight, bias, layers[n].padding);
    } else {
      if (x.shape().size() != 2) x = reshape(x, {x.shape()[0], x.size() / x.shape()[0]});
      x = dense(x, weight, bias);
    }
    if (layers[n].activation == Activation::relu) x = relu(x);
    if (layers[n].activation == Activation::tanh) x = smooth_activation<true>(x);
    if (layers[n].activation == Activation::silu) x = smooth_activation<false>(x);
  }
  return x;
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

std::vector<Var> Network::parts_of(const Tensor& weights) const {
  expect_shape("Network: its weights", weights, {weight_count()});
  std::vector<Var> parts;
  for (const Part& part : parts_) {
    parts.push_back(reshape(slice(weights, 0, part.first, part.bias), part.shape));
    parts.push_back(slice(weights, 0, part.bias, part.end));
  }
  return parts;
}

// The layers go on a tape of their own. Slices on the caller's would each pad their gradient to the
// size of all weights.
Var Network::operator()(const Var& weights, const Var& x) const {
  std::vector<Var> parts = parts_of(weights.value());
  if (x.shape().size() != input_.size() + 1 || x.shape()[1] != input_[0] || x.size() == 0) {
    throw UsageError(fmt::format("Network: its input has shape {}, but needs a batch of {}",
                                 describe_shape(x.shape()), describe_shape(input_)));
  }
  if (weights.is_constant() && x.is_constant()) return applied(layers_, parts, x);

  const auto inner = std::make_shared<Tape>();
  std::vector<Var> variables;
  if (!weights.is_constant()) {
    for (Var& part : parts) part = variables.emplace_back(inner->variable(part.value()));
  }
  const std::size_t count = variables.size();
  const Var in = x.is_constant() ? x : variables.emplace_back(inner->variable(x.value()));
  const Var y = applied(layers_, parts, in);

  const auto backward = [=](const Var& y_bar, const std::vector<bool>& /*needed*/) {
    const Var seed = record("seed", empty_like(y.value(), {}),
                            {{y, [&](const Var& /*one*/) { return y_bar.value(); }}});
    const std::vector<Tensor> gradients = inner->gradients(seed, variables);
    std::vector<Var> flat(count);
    for (std::size_t n = 0; n < count; ++n) flat[n] = gradients[n].reshaped({gradients[n].size()});
    return std::vector<Var>{count > 0 ? concatenate(flat) : Var(),
                            gradients.size() > count ? gradients.back() : Var()};
  };
  const auto tangent = [inner, y, in, variables, self = *this](const std::vector<Var>& changes) {
    Var sum = changes[1] ? inner->derivative(y, in, changes[1].value()) : Var();
    if (!changes[0]) return sum;
    const std::vector<Var> moved = self.parts_of(changes[0].value());
    for (std::size_t n = 0; n < moved.size(); ++n)
      accumulate(sum, inner->derivative(y, variables[n], moved[n].value()));
    return sum;
  };
  return record("network", y.value(), {weights, x}, backward, tangent);
}

void Network::save(const Tensor& weights, Archive& archive, const std::string& prefix) const {
  const std::vector<Var> parts = parts_of(weights);
  for (std::size_t n = 0; n < parts.size(); ++n)
    archive.arrays[name_of_part(prefix, n)] = parts[n].value().to_host();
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
