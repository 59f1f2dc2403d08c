"""Deep material networks. See docs/material-network.md."""

import pathlib
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, plain, real_array
from ._device import Device
from ._learning import Learned, Saved, learn
from ._results import _ending_in
from ._tasks import Base, Progress
from .keys import Path


class StressPath(NamedTuple):
    """Each has a row for the unloaded state, and one for each step."""

    strain: Array
    stress: Array
    plastic_strain: Array
    """Each phase's mean equivalent one."""


class MaterialNetwork(Saved):
    """A tree of laminates that stands for a microstructure of two phases.

    `phases` is a file of phases or a dict of its keys, which keywords add to or replace. Strains
    have engineering shear, in the order of `components`.
    """

    def __init__(self, native: _native.MaterialNetwork) -> None:
        self._model = native
        self.components = native.components

    @classmethod
    def load(cls, file: Path) -> Self:
        """Reads what `save` or `fieldgrad run` has written."""
        return cls(_native.MaterialNetwork(file))

    def save(self, file: Path) -> None:
        self._model.save(_ending_in(".safetensors", file))

    def stiffness(self, phases: Base = None, /, **keys: Any) -> Array:
        """The elastic matrix that `homogenize` would give."""
        return np.array(self._model.stiffness(*_statement(phases, keys), plain))

    def follow(self, phases: Base = None, /, **keys: Any) -> StressPath:
        """Loads the material along `path`."""
        return StressPath(*self._model.follow(*_statement(phases, keys), plain))

    @property
    def parts(self) -> Array:
        """The two of each laminate. 0 and 1 are the phases, and 2 + k is laminate k."""
        return self._model.parts()

    @property
    def weights(self) -> Array:
        """For each laminate, its first part's fraction and then its normal."""
        return self._model.weights()

    def __call__(self, pairs: ArrayLike) -> Array:
        """From stiffnesses of shape (samples, 2, n, n) to (samples, n, n). No range is checked."""
        return self._model.apply(self.weights, _doubles(pairs, "pairs"))

    def gradients(self, pairs: ArrayLike, gradient: ArrayLike) -> tuple[Array, Array]:
        """From a loss's gradient for `self(pairs)` to those for `weights` and for `pairs`."""
        return self._model.pull_back(
            self.weights, _doubles(pairs, "pairs"), _doubles(gradient, "gradient")
        )

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self._model.save(file := pathlib.Path(folder, "model"))
            return file.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := pathlib.Path(folder, "model")).write_bytes(state)
            self.__dict__.update(MaterialNetwork.load(file).__dict__)

    def __repr__(self) -> str:
        return f"<MaterialNetwork of {len(self.parts) + 1} leaves>"


def train_material_network(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    **keys: Any,
) -> Learned[MaterialNetwork]:
    """Homogenises a grid of two materials for many pairs of phases, and fits a network to that.

    `progress` is called with each iteration and its loss.
    """
    return learn(
        lambda native: MaterialNetwork(_native.MaterialNetwork(native)),
        problem,
        {**keys, "model": "material-network"},
        device,
        progress,
    )


def _statement(phases: Base, keys: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    if phases is None or isinstance(phases, Mapping):
        return "", {**(phases or {}), **keys}
    return phases, keys


def _doubles(value: ArrayLike, name: str) -> Array:
    return np.ascontiguousarray(real_array(value, name), np.float64)
