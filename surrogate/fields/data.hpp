// Samples on a device, as a network sees them.
#pragma once

#include "kernels/array.hpp"
#include "surrogate/fields/sampler.hpp"

namespace fieldgrad::surrogate {

/// Some rows of a table, on the host and on the device.
struct Batch {
  std::span<const int> rows;
  const int* on_device;

  Index size() const { return std::ssize(rows); }
};

/// Along the first axis of a tensor in float32.
Tensor take_rows(const Tensor& table, Batch batch);

/// For each row of parameters, the outputs z that would give its entries, in float32. It sets the
/// model's mean and spread, so that each entry of the first `training` rows has those of 0 and 1.
NdArray standard_outputs(Sampler& sampler, const NdArray& table, Index training, Model& model,
                         const Sampler::Guess& guess = {});

/// The part of the loss that compares with solutions.
class Targets {
 public:
  /// For a network whose outputs are those `entries`.
  Targets(const Model& model, const NdArray& outputs, const std::vector<Index>& entries,
          LossWeights weights, const Device& device);

  Var operator()(const Var& found, Batch batch) const;

 private:
  LossWeights weights_;
  Tensor table_, offsets_;
};

}  // namespace fieldgrad::surrogate
