"""The networks' functions on NumPy arrays, without gradients."""

from typing import Any

import numpy as np

from ._arrays import Array, real_array
from ._functions import Functions, Operation
from ._native import Delivery


def _laid_out(array: Array, has_components: bool) -> Array:
    if array.dtype.kind != "f":
        return array.astype(np.float64, order="C")
    if array.flags.c_contiguous or (
        has_components and np.moveaxis(array, -1, 0).flags.c_contiguous
    ):
        return array
    return array.copy()


def _apply(operation: Operation, values: list[Any]) -> list[Array]:
    arrays = list(map(real_array, values, operation.inputs))
    operation.choose_type([array.itemsize for array in arrays if array.dtype.kind == "f"])
    arrays = list(map(_laid_out, arrays, map(operation.has_components, operation.inputs)))
    call = operation.call(operation.network._device, 0, Delivery.on_host)
    return [np.from_dlpack(view) for view in call.forward(arrays, [False] * len(arrays))]


_functions = Functions(_apply)
evaluate = _functions.evaluate
solve = _functions.solve
stiffness_product = _functions.stiffness_product
strain_energy = _functions.strain_energy
potential_energy = _functions.potential_energy
homogenize = _functions.homogenize
propagate = _functions.propagate
