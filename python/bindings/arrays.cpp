#include "python/bindings/arrays.hpp"

#include <numeric>

#include "fieldgrad/autodiff/shaping.hpp"

namespace fieldgrad::python {
namespace {

constexpr std::uintptr_t gpu_alignment = 16;

nb::dlpack::dtype dtype_of(Type type) {
  return visit_type(type, []<class T>(T) { return nb::dtype<T>(); });
}

Type type_of(const Foreign& array) {
  for (int n = 0; n <= static_cast<int>(Type::float64); ++n) {
    if (dtype_of(static_cast<Type>(n)) == array.dtype()) return static_cast<Type>(n);
  }
  throw UsageError("an array must hold integers, float32 or float64");
}

Shape shape_of(const Foreign& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies{});
  return strides;
}

bool has_strides(const Foreign& array, const Shape& strides) {
  for (std::size_t d = 0; d < array.ndim(); ++d) {
    if (array.size() > 0 && array.shape(d) > 1 && array.stride(d) != strides[d]) return false;
  }
  return true;
}

std::shared_ptr<void> storage_of(const Foreign& array) {
  return {std::make_shared<Foreign>(array), const_cast<void*>(array.data())};
}

template <class Array>
Array view(const std::shared_ptr<void>& storage, const Shape& shape, const Shape& strides,
           Type type, int index) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule owner(new Owner(storage),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return {storage.get(),
          extents.size(),
          extents.data(),
          owner,
          strides.data(),
          dtype_of(type),
          index < 0 ? nb::device::cpu::value : nb::device::cuda::value,
          std::max(index, 0)};
}

}  // namespace

NdArray borrowed(const Foreign& array) {
  const Shape shape = shape_of(array);
  if (array.device_type() != nb::device::cpu::value || !has_strides(array, strides_of(shape)))
    throw UsageError("an array must be on the host, and in C order");
  return {shape, type_of(array), storage_of(array)};
}

nb::ndarray<nb::numpy> to_numpy(const NdArray& array) {
  return view<nb::ndarray<nb::numpy>>({std::make_shared<NdArray>(array), array.data()},
                                      array.shape(), strides_of(array.shape()), array.type(), -1);
}

Shape outer_shape(Shape shape, Layout layout) {
  if (layout == Layout::components) std::ranges::rotate(shape, shape.begin() + 1);
  if (layout == Layout::one_component) shape.erase(shape.begin());
  return shape;
}

Tensor import_tensor(const Foreign& array, Layout layout, const Device& device) {
  const Shape given = shape_of(array);
  Shape own = given;
  if (layout == Layout::components) std::ranges::rotate(own, own.end() - 1);
  if (layout == Layout::one_component) own.insert(own.begin(), 1);
  const bool ours = has_strides(array, outer_shape(strides_of(own), layout));
  if (!ours && !has_strides(array, strides_of(given)))
    throw UsageError("an array must be in C order");

  const Shape& shape = ours ? own : given;
  const bool travels = device.is_cuda() && array.device_type() != nb::device::cuda::value;
  Tensor tensor = travels ? Tensor::from(device, NdArray(shape, type_of(array), storage_of(array)))
                          : Tensor(device, shape, type_of(array), storage_of(array));
  if (device.is_cuda() &&
      reinterpret_cast<std::uintptr_t>(tensor.storage().get()) % gpu_alignment != 0)
    tensor = tensor.clone();
  return ours ? tensor : rotate_axes(tensor, -1).value();
}

Tensor made_dense(const Tensor& tensor, Layout layout) {
  return layout == Layout::components ? rotate_axes(tensor, 1).value()
                                      : tensor.reshaped(outer_shape(tensor.shape(), layout));
}

Exported export_tensor(const Tensor& tensor, Layout layout, int index) {
  return view<Exported>(tensor.storage(), outer_shape(tensor.shape(), layout),
                        outer_shape(strides_of(tensor.shape()), layout), tensor.type(),
                        tensor.device().is_cuda() ? index : -1);
}

}  // namespace fieldgrad::python
