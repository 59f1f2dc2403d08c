#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "fieldgrad/error.hpp"
#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad {

enum class Type { uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64 };

/// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
decltype(auto) visit_type(Type type, Visitor&& visitor) {
  switch (type) {
    case Type::uint8:
      return visitor(std::uint8_t{});
    case Type::int8:
      return visitor(std::int8_t{});
    case Type::uint16:
      return visitor(std::uint16_t{});
    case Type::int16:
      return visitor(std::int16_t{});
    case Type::uint32:
      return visitor(std::uint32_t{});
    case Type::int32:
      return visitor(std::int32_t{});
    case Type::uint64:
      return visitor(std::uint64_t{});
    case Type::int64:
      return visitor(std::int64_t{});
    case Type::float32:
      return visitor(float{});
    default:
      return visitor(double{});
  }
}

template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Type::float32 : Type::float64;
  } else {
    constexpr int rank = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<Type>(2 * rank + std::is_signed_v<T>);
  }
}

std::size_t size_of(Type type);

/// NumPy's name for it, such as "uint8".
std::string_view name_of(Type type);

/// Extents, slowest first: (z, y, x), then components.
using Shape = std::vector<Index>;

/// Such as "(9, 11, 37)".
std::string describe_shape(const Shape& shape);

/// A C-ordered array in host memory, of any plain numeric type. Copies share their storage.
class NdArray {
 public:
  NdArray() = default;

  /// Uninitialised. Throws ResourceError if it does not fit in memory.
  NdArray(Shape shape, Type type);

  /// Shares `storage`, which must hold that many entries.
  NdArray(Shape shape, Type type, std::shared_ptr<void> storage);

  /// Copies `entries`.
  template <class T>
  NdArray(Shape shape, const std::vector<T>& entries) : NdArray(std::move(shape), type_of<T>()) {
    expect_size(static_cast<Index>(entries.size()));
    std::ranges::copy(entries, static_cast<T*>(data()));
  }

  /// False for a default-constructed array.
  explicit operator bool() const { return storage_ != nullptr; }

  const Shape& shape() const { return shape_; }
  Type type() const { return type_; }
  Index size() const { return size_; }
  std::size_t bytes() const { return size_ * size_of(type_); }
  void* data() const { return storage_.get(); }

  /// The entries. Throws unless T is their type.
  template <class T>
  std::span<T> values() const {
    expect_type(type_of<T>());
    return {static_cast<T*>(data()), static_cast<std::size_t>(size_)};
  }

  /// Calls `visitor` with a span of the entries in their own type.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return visit_type(type_, [&]<class T>(T) -> decltype(auto) {
      return visitor(std::span<T>(static_cast<T*>(data()), static_cast<std::size_t>(size_)));
    });
  }

  /// The entry at a flat offset.
  double operator[](Index offset) const {
    return visit([&](auto entries) { return static_cast<double>(entries[offset]); });
  }

  /// The same storage under another shape of the same size.
  NdArray reshaped(Shape shape) const;

  /// A copy of one index of the last axis.
  NdArray component(Index index) const;

 private:
  void expect_size(Index size) const;
  void expect_type(Type type) const;

  Shape shape_;
  Type type_ = Type::float64;
  Index size_ = 0;
  std::shared_ptr<void> storage_;
};

}  // namespace fieldgrad
