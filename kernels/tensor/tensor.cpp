#include "fieldgrad/kernels/tensor.hpp"

#include <fmt/format.h>

#include "kernels/loops.hpp"
#include "kernels/tensor/descent.hpp"
#include "kernels/tensor/pointwise.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

constexpr double most_entries = 1e15;

Index count_entries(const Shape& shape) {
  double count = 1;
  for (const Index extent : shape) count *= extent < 0 ? NAN : static_cast<double>(extent);
  if (!(count <= most_entries))
    throw UsageError(fmt::format("a tensor cannot have shape {}", describe_shape(shape)));
  return static_cast<Index>(count);
}

}  // namespace

Tensor::Tensor(const Device& device, Shape shape, Type type, std::shared_ptr<void> storage)
    : device_(device),
      shape_(std::move(shape)),
      type_(type),
      size_(count_entries(shape_)),
      storage_(std::move(storage)) {
  if (type != Type::float32 && type != Type::float64)
    throw UsageError(fmt::format("a tensor holds float32 or float64, not {}", name_of(type)));
}

Tensor::Tensor(const Device& device, Shape shape, Type type)
    : Tensor(device, std::move(shape), type, nullptr) {
  if (size_ > 0) storage_ = device.backend().allocate(bytes());
}

Tensor Tensor::from(const Device& device, const NdArray& array) {
  if (array.type() != Type::float32 && array.type() != Type::float64) {
    return array.visit([&](auto entries) {
      return from(device, {entries.begin(), entries.end()}).reshaped(array.shape());
    });
  }
  Tensor tensor(device, array.shape(), array.type());
  if (array.size() > 0) device.backend().copy(tensor.storage_.get(), array.data(), array.bytes());
  return tensor;
}

Tensor Tensor::from(const Device& device, const std::vector<double>& entries) {
  return as_tensor(device, Array<double>(device, entries), {std::ssize(entries)});
}

Tensor Tensor::full(const Device& device, Shape shape, double value, Type type) {
  Tensor tensor(device, std::move(shape), type);
  visit_real(type, [&]<class T>() {
    for_each(device, tensor.size(), Fill<T>{static_cast<T>(value), tensor.data<T>()});
  });
  return tensor;
}

Tensor Tensor::random(const Device& device, Shape shape, std::uint64_t seed) {
  Tensor tensor(device, std::move(shape));
  for_each(device, tensor.size(), FillRandom{seed, tensor.data<double>()});
  return tensor;
}

const Device& Tensor::device() const {
  if (!device_) throw UsageError("this tensor is empty: it was never given a value");
  return *device_;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (count_entries(shape) != size_) {
    throw UsageError(fmt::format("reshape: shape {} cannot become {}", describe_shape(shape_),
                                 describe_shape(shape)));
  }
  return {device(), std::move(shape), type_, storage_};
}

Tensor Tensor::clone() const {
  Tensor copy = empty_like(*this);
  if (size_ > 0) device().backend().copy_within(copy.storage_.get(), storage_.get(), bytes());
  return copy;
}

NdArray Tensor::to_host() const {
  Backend& backend = device().backend();
  NdArray array(shape_, type_);
  if (size_ > 0) backend.copy(array.data(), storage_.get(), bytes());
  return array;
}

std::vector<double> Tensor::to_vector() const {
  return to_host().visit(
      [](auto entries) { return std::vector<double>(entries.begin(), entries.end()); });
}

double Tensor::item() const {
  if (*this && size_ != 1)
    throw UsageError(fmt::format("item: shape {} is not one number", describe_shape(shape_)));
  return to_host()[0];
}

void Tensor::expect_type(Type type) const {
  if (type == type_) return;
  throw UsageError(fmt::format("this needs {}, but the tensor holds {}; use cast", name_of(type),
                               name_of(type_)));
}

}  // namespace fieldgrad
