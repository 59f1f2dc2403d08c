// A network's stiffness, alone and on the tape.
#include <fmt/format.h>

#include <numeric>

#include "surrogate/material/model.hpp"

namespace fieldgrad {
namespace {

using namespace material;

// Calls body(offset, row, sample, whether it is on the diagonal) for each entry of the matrices
// (samples, count, size, size), with its packed row in a Batch.
template <class Body>
void each_entry(Index samples, int count, int size, const Body& body) {
  for (Index sample = 0, offset = 0; sample < samples; ++sample) {
    for (int matrix = 0; matrix < count; ++matrix) {
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j)
          body(offset++, matrix * triangle(size) + packed(i, j), sample, i == j);
      }
    }
  }
}

// Each packed entry off the diagonal is `share` times the sum of its two.
Batch pack(const Tensor& matrices, int count, double share) {
  const auto size = static_cast<int>(matrices.shape().back());
  const std::vector<double> values = matrices.to_vector();
  Batch batch(count * triangle(size), matrices.shape()[0]);
  each_entry(batch.samples(), count, size, [&](Index at, int row, Index sample, bool diagonal) {
    batch(row, sample) += diagonal ? values[at] : share * values[at];
  });
  return batch;
}

// The transpose of that.
Tensor unpack(const Batch& batch, const Device& device, const Shape& shape, double share) {
  const NdArray matrices(shape, Type::float64);
  const std::span<double> values = matrices.values<double>();
  each_entry(batch.samples(), shape.size() == 4 ? phase_count : 1, static_cast<int>(shape.back()),
             [&](Index at, int row, Index sample, bool diagonal) {
               values[at] = diagonal ? batch(row, sample) : share * batch(row, sample);
             });
  return Tensor::from(device, matrices);
}

}  // namespace

MaterialNetwork::MaterialNetwork(Model model)
    : model_(std::make_shared<const Model>(std::move(model))) {}

int MaterialNetwork::dimension() const { return model_->tree.dimension; }

std::vector<std::string> MaterialNetwork::components() const {
  if (dimension() == 2) return {"xx", "yy", "xy"};
  return {"xx", "yy", "zz", "yz", "xz", "xy"};
}

NdArray MaterialNetwork::parts() const { return parts_of(model_->tree); }
NdArray MaterialNetwork::weights() const { return weights_of(model_->tree); }

Matrix MaterialNetwork::stiffness(const PhasePair& phases) const {
  return stiffness_of(model_->tree, pair_of(model_->scope, phases)).rows();
}

Var MaterialNetwork::operator()(const Var& weights, const Var& pairs) const {
  Tree tree = model_->tree;
  const Index size = tree.components(), width = 1 + tree.dimension;
  const Index samples = pairs.shape().empty() ? 0 : pairs.shape()[0];
  if (weights.shape() != Shape{tree.size(), width} || samples == 0 ||
      pairs.shape() != Shape{samples, phase_count, size, size} || weights.type() != Type::float64 ||
      pairs.type() != Type::float64) {
    throw UsageError(fmt::format(
        "material network: weights and pairs have the shapes {} and {}, but must be float64 of "
        "shapes ({}, {}) and (samples, 2, {}, {})",
        describe_shape(weights.shape()), describe_shape(pairs.shape()), tree.size(), width, size,
        size));
  }
  const std::vector<double> values = weights.value().to_vector();
  if (!set_weights(tree, values))
    throw UsageError("material network: fractions must lie between 0 and 1, and normals be finite");

  const Device& device = pairs.device();
  const Batch batch = pack(pairs.value(), phase_count, 0.5);
  const auto backward = [=, shape = pairs.shape()](const Var& gradient, const std::vector<bool>&) {
    const TreeGradient found = pull_back(device.host(), tree, batch, pack(gradient.value(), 1, 1));
    std::vector<double> of_weights(values.size());
    auto freedom = found.freedoms.begin();
    for (int k = 0; k < tree.size(); ++k) {
      const Laminate& own = tree.laminates[k];
      of_weights[k * width] = *freedom++ / (own.fraction * (1 - own.fraction));
      const double length =
          std::inner_product(own.normal, own.normal + tree.dimension, &values[k * width + 1], 0.0);
      for (int t = 0; t + 1 < tree.freedoms(own); ++t, ++freedom) {
        for (int d = 0; d < tree.dimension; ++d)
          of_weights[k * width + 1 + d] +=
              *freedom * tangents_of(own, tree.dimension).at(t).at(d) / length;
      }
    }
    return std::vector<Var>{Tensor::from(device, of_weights).reshaped({tree.size(), width}),
                            unpack(found.pairs, device, shape, 0.5)};
  };
  return record("material network",
                unpack(stiffness_of(device.host(), tree, batch), device, {samples, size, size}, 1),
                {weights, pairs}, backward);
}

}  // namespace fieldgrad
