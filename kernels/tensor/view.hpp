// Between the public Tensor and the typed arrays that kernels use. Storage is shared.
#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "kernels/array.hpp"

namespace fieldgrad {

/// Calls visitor<float>() or visitor<double>().
template <class Visitor>
decltype(auto) visit_real(Type type, const Visitor& visitor) {
  return type == Type::float32 ? visitor.template operator()<float>()
                               : visitor.template operator()<double>();
}

template <class T = double>
Array<T> as_array(const Tensor& tensor) {
  return {tensor.device(), tensor.size(), {tensor.storage(), tensor.data<T>()}};
}

template <class T>
Tensor as_tensor(const Device& device, const Array<T>& array, Shape shape) {
  return {device, std::move(shape), type_of<T>(), array.storage()};
}

/// Uninitialised, on the same device and of the same type.
inline Tensor empty_like(const Tensor& tensor, Shape shape) {
  return {tensor.device(), std::move(shape), tensor.type()};
}

inline Tensor empty_like(const Tensor& tensor) { return empty_like(tensor, tensor.shape()); }

inline Tensor zeros_like(const Tensor& tensor, Shape shape) {
  return Tensor::full(tensor.device(), std::move(shape), 0, tensor.type());
}

inline Tensor zeros_like(const Tensor& tensor) { return zeros_like(tensor, tensor.shape()); }

}  // namespace fieldgrad
