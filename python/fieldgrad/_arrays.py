"""What callers give, in the forms that the bindings take."""

import numbers
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Note, UsageError

Array = NDArray[Any]


def real_array(value: Any, name: str) -> Array:
    """Aligned, of integers, float32 or float64 in native byte order. Masked entries become NaN."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        value = value.astype(np.result_type(value.dtype, np.float32)).filled(np.nan)
    array = np.asarray(value)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biuf":
        held = type(value).__name__ if kind == "O" and not array.ndim else array.dtype
        raise UsageError(f"{name} must hold real numbers, but holds {held}")
    if kind == "b":
        return array.astype(np.uint8)
    if kind == "f" and size not in (4, 8):
        return array.astype(np.float32 if size < 4 else np.float64)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def plain(value: Any, name: str) -> Any:
    """For a value of a problem that is no number, text, list or dict already."""
    if isinstance(value, os.PathLike):
        return {"file": os.fsdecode(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "bU" and not value.ndim:
        return value.item()
    if isinstance(value, numbers.Real) and not isinstance(value, np.generic):
        return float(value)
    if getattr(value, "requires_grad", False) or type(value).__name__.endswith("Tracer"):
        raise UsageError(
            f"{name} is being differentiated or traced; give the problem a plain value, and pass "
            "this one among the inputs of a function of fieldgrad.torch or fieldgrad.jax"
        )
    array = real_array(value, name)
    return np.ascontiguousarray(array) if array.ndim else array.item()


def plain_copy(value: Any, name: str = "") -> Any:
    """Of a problem, or of any part of one."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: plain_copy(each, f"{name}.{key}".lstrip(".")) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain_copy(each, f"{name}[{n}]") for n, each in enumerate(value)]
    if isinstance(value, os.PathLike):
        return value
    found = plain(value, name)
    return found.copy() if isinstance(found, np.ndarray) else found


def show(notes: Iterable[str], depth: int) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=depth + 1)
