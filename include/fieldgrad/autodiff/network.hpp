// A stack of dense and convolutional layers as one operation of the tape. See docs/gradients.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/kernels/archive.hpp"

namespace fieldgrad {

/// `silu` is x / (1 + exp(-x)).
enum class Activation { none, relu, tanh, silu };

struct Layer {
  /// Of a convolution, its channels.
  Index outputs = 0;
  Activation activation = Activation::none;
  /// The extent of a convolution's filter along each axis. Zero makes it a dense layer, which takes
  /// all entries of a sample.
  Index filter = 0;
  Padding padding = Padding::same;
};

/// Its weights are one flat tensor, as the optimisers take it: each layer's matrix or filter, and
/// then its bias.
class Network {
 public:
  Network() = default;
  /// `input` is the shape of one sample: (features), or (channels, [z,] [y,] x). Throws UsageError.
  Network(Shape input, std::vector<Layer> layers);

  const Shape& input() const { return input_; }
  const std::vector<Layer>& layers() const { return layers_; }
  Index weight_count() const { return parts_.empty() ? 0 : parts_.back().end; }

  /// Random, and such that signals keep their size. Those of the last layer are multiplied by
  /// `last_scale`. A seed gives the same on every device.
  Tensor fresh_weights(const Device& device, std::uint64_t seed, Type type = Type::float32,
                       double last_scale = 1) const;

  /// For x of shape (batch, input...). Without a dense layer it may have any extents.
  Var operator()(const Var& weights, const Var& x) const;

  /// As PREFIXlayer0.weight, PREFIXlayer0.bias and so on, in PyTorch's shapes.
  void save(const Tensor& weights, Archive& archive, const std::string& prefix = "") const;
  /// Returns it with its weights. Throws InputError unless `save` wrote it.
  static std::pair<Network, Tensor> load(const Archive& archive, const Device& device,
                                         const std::string& prefix = "");

 private:
  struct Part {
    Shape shape;
    Index first, bias, end;
  };

  Shape input_;
  std::vector<Layer> layers_;
  std::vector<Part> parts_;
};

}  // namespace fieldgrad
