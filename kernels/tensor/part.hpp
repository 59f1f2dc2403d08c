// Consecutive entries of a tensor, without a copy of the rest.
#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "kernels/backend.hpp"

namespace fieldgrad {

/// Those from `first` on. It shares the storage.
inline Tensor part_of(const Tensor& all, Index first, Shape shape) {
  char* const start = static_cast<char*>(all.storage().get()) + first * size_of(all.type());
  return {all.device(), std::move(shape), all.type(), {all.storage(), start}};
}

inline void copy_into(const Tensor& all, Index first, const Tensor& part) {
  all.device().backend().copy_within(
      static_cast<char*>(all.storage().get()) + first * size_of(all.type()), part.storage().get(),
      part.bytes());
}

}  // namespace fieldgrad
