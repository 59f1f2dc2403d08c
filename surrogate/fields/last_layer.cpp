#include "surrogate/fields/last_layer.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "solvers/skyline.hpp"

namespace fieldgrad::surrogate {
namespace {

// For each sample. Without it, large weights of opposite signs would cancel in float.
constexpr double ridge = 1e-9;
constexpr Index chunk_entries = Index{1} << 21;

Network hidden_of(const Network& network) {
  return {network.input(), {network.layers().begin(), network.layers().end() - 1}};
}

Var inverse_of(const Var& gram, double shift) {
  const Index size = gram.shape()[0];
  const std::vector<double> entries = gram.value().to_vector();
  Skyline factor{std::vector<Index>(size)};
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) factor.at(i, j) = entries[i * size + j] + (i == j ? shift : 0);
  }
  factor.factorise();
  std::vector<double> inverse(size * size);
  for (Index i = 0; i < size; ++i) {
    inverse[i * size + i] = 1;
    factor.solve(std::span(inverse).subspan(i * size, size));
  }
  return Tensor::from(gram.device(), inverse).reshaped({size, size});
}

}  // namespace

Network widened(const Network& network, Index outputs) {
  std::vector<Layer> layers = network.layers();
  layers.back().outputs = outputs;
  return {network.input(), layers};
}

Tensor fit_last_layer(const Network& network, const Tensor& weights, const Tensor& inputs,
                      const NdArray& outputs, Index rows) {
  const Device& device = weights.device();
  const Network hidden = hidden_of(network);
  const Var front = slice(weights, 0, 0, hidden.weight_count());
  const Index width = hidden.layers().back().outputs, count = outputs.shape()[1];
  const Index chunk = std::clamp<Index>(chunk_entries / count, 64, 1024);
  Var gram, right;
  for (Index first = 0; first < rows; first += chunk) {
    const Index last = std::min(rows, first + chunk);
    const Var features =
        concatenate({cast(hidden(front, slice(inputs, 0, first, last)), Type::float64),
                     Tensor::full(device, {last - first, 1}, 1)},
                    1);
    const NdArray wanted({last - first, count}, Type::float32,
                         {std::shared_ptr<void>(), &outputs.values<float>()[first * count]});
    const Var transposed = rotate_axes(features, 1);
    accumulate(gram, matmul(transposed, features));
    accumulate(right, matmul(transposed, cast(Tensor::from(device, wanted), Type::float64)));
  }
  const Var solved =
      cast(matmul(inverse_of(gram, ridge * static_cast<double>(rows)), right), Type::float32);
  return concatenate({front, reshape(rotate_axes(slice(solved, 0, 0, width), 1), {count * width}),
                      row(solved, width)})
      .value();
}

Tensor with_outputs_moved(const Network& from, const Tensor& weights, const Network& to,
                          const std::vector<Index>& places) {
  const Network hidden = hidden_of(from);
  const Index front = hidden.weight_count(), width = hidden.layers().back().outputs;
  const std::vector<double> old = weights.to_vector();
  std::vector<double> moved(to.weight_count());
  std::copy_n(old.begin(), front, moved.begin());
  const auto bias = [](const Network& network, Index output) {
    return network.weight_count() - network.layers().back().outputs + output;
  };
  for (Index n = 0; n < std::ssize(places); ++n) {
    if (places[n] < 0) continue;
    std::copy_n(&old[front + n * width], width, &moved[front + places[n] * width]);
    moved[bias(to, places[n])] = old[bias(from, n)];
  }
  return cast(Tensor::from(weights.device(), moved), Type::float32).value();
}

}  // namespace fieldgrad::surrogate
