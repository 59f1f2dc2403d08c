#pragma once

#include <memory>
#include <span>
#include <vector>

#include "fieldgrad/kernels/memory.hpp"
#include "kernels/backend.hpp"

namespace fieldgrad {

/// A flat array on one device. Copies share their storage. An empty one has a null `data`.
template <class T>
class Array {
 public:
  Array() = default;

  /// Uninitialised.
  Array(const Device& device, Index size)
      : backend_(&device.backend()),
        size_(size),
        storage_(size > 0 ? backend_->allocate(bytes()) : nullptr) {}

  /// Shares `storage`, which is in that device's memory.
  Array(const Device& device, Index size, std::shared_ptr<void> storage)
      : backend_(&device.backend()), size_(size), storage_(std::move(storage)) {}

  /// A copy of host memory.
  Array(const Device& device, std::span<const T> entries)
      : Array(device, static_cast<Index>(entries.size())) {
    if (size_ > 0) backend_->copy(data(), entries.data(), bytes());
  }

  static Array zeros(const Device& device, Index size) {
    Array array(device, size);
    array.zero();
    return array;
  }

  T* data() const { return static_cast<T*>(storage_.get()); }
  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  const std::shared_ptr<void>& storage() const { return storage_; }

  /// For arrays on the CPU only.
  T& operator[](Index i) const { return data()[i]; }

  void zero() const {
    if (size_ > 0) backend_->zero(data(), bytes());
  }

  void copy_from(const Array& other) const {
    if (size_ > 0) backend_->copy_within(data(), other.data(), bytes());
  }

  /// This array if it is in that device's memory already, else a copy there.
  Array on(const Device& device) const {
    if (size_ == 0 || backend_->is_cuda() == device.is_cuda()) return *this;
    Array copy(device, size_);
    (device.is_cuda() ? copy.backend_ : backend_)->copy(copy.data(), data(), bytes());
    return copy;
  }

  std::vector<T> to_vector() const {
    std::vector<T> entries(size_);
    if (size_ > 0) backend_->copy(entries.data(), data(), bytes());
    return entries;
  }

 private:
  Backend* backend_ = nullptr;  // The storage keeps it alive.
  Index size_ = 0;
  std::shared_ptr<void> storage_;
};

}  // namespace fieldgrad
