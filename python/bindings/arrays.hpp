// Between our arrays and those of Python, through DLPack and the buffer protocol.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "fieldgrad/kernels/tensor.hpp"
#include "python/bindings/operations.hpp"
#include "python/bindings/work.hpp"

namespace fieldgrad::python {

using Foreign = nb::ndarray<nb::ro>;
using Exported = nb::ndarray<nb::array_api>;

/// It shares the storage, which must be in C order on the host.
NdArray borrowed(const Foreign& array);
nb::ndarray<nb::numpy> to_numpy(const NdArray& array);

/// As the caller sees a shape of ours.
Shape outer_shape(Shape shape, Layout layout);

/// In our layout. It shares the storage if it has that already, and is on the device; an array on
/// the host is copied to a GPU. The array is of floats, and in C order or in our layout. It needs
/// no GIL.
Tensor import_tensor(const Foreign& array, Layout layout, const Device& device);

/// The same entries in the caller's layout and in C order.
Tensor made_dense(const Tensor& tensor, Layout layout);

/// A view in the caller's layout. `index` is that of its GPU.
Exported export_tensor(const Tensor& tensor, Layout layout, int index);

}  // namespace fieldgrad::python
