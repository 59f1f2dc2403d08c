#include "fieldgrad/kernels/ndarray.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace fieldgrad {
namespace {

Index entry_count(const Shape& shape, Type type) {
  // In floating point, so that a corrupt header cannot wrap around to a small size.
  auto bytes = static_cast<double>(size_of(type));
  for (const Index extent : shape) {
    if (extent < 0) throw InputError("shape " + describe_shape(shape) + " has a negative extent");
    bytes *= static_cast<double>(extent);
  }
  if (bytes > 0x1p53) {
    throw ResourceError(fmt::format("an array of shape {} needs {}, more than any memory holds",
                                    describe_shape(shape), describe_bytes(bytes)));
  }
  return static_cast<Index>(bytes) / static_cast<Index>(size_of(type));
}

}  // namespace

std::size_t size_of(Type type) {
  return visit_type(type, [](auto zero) { return sizeof zero; });
}

std::string_view name_of(Type type) {
  constexpr std::array names{"uint8", "int8",   "uint16", "int16",   "uint32",
                             "int32", "uint64", "int64",  "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

std::string describe_shape(const Shape& shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

NdArray::NdArray(Shape shape, Type type) : NdArray(std::move(shape), type, nullptr) {
  storage_ = allocate_host(bytes());
}

NdArray::NdArray(Shape shape, Type type, std::shared_ptr<void> storage)
    : shape_(std::move(shape)),
      type_(type),
      size_(entry_count(shape_, type)),
      storage_(std::move(storage)) {}

NdArray NdArray::reshaped(Shape shape) const {
  NdArray result(std::move(shape), type_, storage_);
  result.expect_size(size_);
  return result;
}

NdArray NdArray::component(Index index) const {
  if (shape_.empty() || index < 0 || index >= shape_.back()) {
    throw InputError(
        fmt::format("an array of shape {} has no component {}", describe_shape(shape_), index));
  }
  NdArray result(Shape(shape_.begin(), shape_.end() - 1), type_);
  visit([&]<class T>(std::span<T> entries) {
    const std::span<T> out = result.values<T>();
    for (Index i = 0; i < result.size(); ++i) out[i] = entries[i * shape_.back() + index];
  });
  return result;
}

void NdArray::expect_size(Index size) const {
  if (size == size_) return;
  throw InputError(fmt::format("shape {} needs {} entries, but there are {}",
                               describe_shape(shape_), size_, size));
}

void NdArray::expect_type(Type type) const {
  if (type == type_) return;
  throw InputError(fmt::format("the array holds {}, not {}", name_of(type_), name_of(type)));
}

}  // namespace fieldgrad
