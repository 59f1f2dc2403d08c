#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// A C-ordered array of float32 or float64 on a device. Copies share their storage. A scalar has
/// the shape {}.
class Tensor {
 public:
  Tensor() = default;

  /// Uninitialised.
  Tensor(const Device& device, Shape shape, Type type = Type::float64);

  /// Shares `storage`, which must hold that many entries in the device's memory.
  Tensor(const Device& device, Shape shape, Type type, std::shared_ptr<void> storage);

  /// A copy. Integers become float64.
  static Tensor from(const Device& device, const NdArray& array);
  /// A copy, of shape {n}.
  static Tensor from(const Device& device, const std::vector<double>& entries);
  static Tensor full(const Device& device, Shape shape, double value, Type type = Type::float64);
  /// Uniform between -1 and 1, in float64. A seed gives the same on every device.
  static Tensor random(const Device& device, Shape shape, std::uint64_t seed);
  static Tensor scalar(const Device& device, double value) { return full(device, {}, value); }

  /// False for a default-constructed tensor.
  explicit operator bool() const { return device_.has_value(); }

  const Device& device() const;
  const Shape& shape() const { return shape_; }
  Type type() const { return type_; }
  Index size() const { return size_; }
  std::size_t bytes() const { return size_ * size_of(type_); }
  const std::shared_ptr<void>& storage() const { return storage_; }

  /// In the device's memory. Throws UsageError unless T is the entries' type.
  template <class T>
  T* data() const {
    expect_type(type_of<T>());
    return static_cast<T*>(storage_.get());
  }

  /// The same storage under another shape of the same size.
  Tensor reshaped(Shape shape) const;
  Tensor clone() const;

  /// Each is a copy in host memory, and waits for the device.
  NdArray to_host() const;
  std::vector<double> to_vector() const;
  /// Throws UsageError unless there is exactly one entry.
  double item() const;

 private:
  void expect_type(Type type) const;

  std::optional<Device> device_;
  Shape shape_;
  Type type_ = Type::float64;
  Index size_ = 0;
  std::shared_ptr<void> storage_;
};

}  // namespace fieldgrad
