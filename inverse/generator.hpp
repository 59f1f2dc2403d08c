#pragma once

#include "fieldgrad/autodiff/tape.hpp"
#include "fieldgrad/kernels/archive.hpp"

namespace fieldgrad {

/// A small convolutional network that turns a small learnt image into a field on cells. Its weights
/// do not depend on the grid's size. They are one flat tensor, whose last entry adds to the whole
/// field.
class Generator {
 public:
  Generator(const Device& device, const Shape& cells);

  /// With these the field is zero.
  Tensor fresh_weights() const;
  Var operator()(const Var& weights) const;

  Archive save(const Tensor& weights) const;
  /// Throws InputError unless `save` made it, in as many dimensions.
  Tensor load(const Archive& archive, const std::string& source) const;

 private:
  Var layers_of(const Var& weights) const;

  struct Part {
    std::string name;
    Shape shape;
    Index first, last;
  };

  Var part_of(const Var& weights, std::size_t part) const;

  Device device_;
  Shape cells_;
  Tensor fresh_;             // What fresh weights give.
  std::vector<Part> parts_;  // The input, and then each layer's filter and its bias.
};

}  // namespace fieldgrad
