// Operations on the tape that go through a list of indices, in double.
#pragma once

#include <cstdint>

#include "fieldgrad/autodiff/tape.hpp"
#include "kernels/array.hpp"

namespace fieldgrad {

/// Some of the entries of a tensor, by their flat offsets. None may be listed twice.
class Picker {
 public:
  Picker(const Device& device, Shape whole, const std::vector<Index>& offsets)
      : whole_(std::move(whole)), offsets_(device, offsets) {}

  Index size() const { return offsets_.size(); }

  Var take(const Var& whole) const;
  /// The transpose: zeros, but for these entries.
  Var put(const Var& values) const;
  /// Changes the tensor itself.
  void overwrite(const Tensor& whole, const Tensor& values) const;

 private:
  Shape whole_;
  Array<Index> offsets_;
};

/// Items that each belong to one of some groups. Both act along the last axis.
class Groups {
 public:
  /// `of_items` is on the device.
  Groups(Array<std::uint16_t> of_items, Index count)
      : of_items_(std::move(of_items)), count_(count) {}

  /// Gives each item its group's value.
  Var look_up(const Var& of_groups) const;
  /// The transpose: the sum over each group.
  Var sum(const Var& of_items) const;

 private:
  Array<std::uint16_t> of_items_;
  Index count_;
};

}  // namespace fieldgrad
