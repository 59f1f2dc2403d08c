"""Networks that stand in for the solver. See docs/surrogates.md."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, real_array
from ._device import Device, opened
from ._errors import UsageError
from ._learning import Learned, Saved, learn
from ._results import _ending_in
from ._tasks import Base, Progress
from .keys import Path, Problem, Table


class Training(TypedDict, total=False):
    samples: int
    test_samples: int
    seed: int
    loss: str | Sequence[str] | Mapping[str, float]
    steps: int
    batch: int
    rate: float


class Network(TypedDict, total=False):
    kind: Literal["dense", "convolutional"]
    layers: Sequence[int]
    channels: int


class Family(Problem, total=False):
    training: Table[Training]
    network: Table[Network]


class Parameter(NamedTuple):
    """`shape` is that of one sample's values: empty, or that of the nodes or cells."""

    low: float
    high: float
    shape: tuple[int, ...]


class Errors(NamedTuple):
    """Over the test samples. All but the first are fractions."""

    mse: float
    mape: float
    smape: float
    smape_free: float
    worst: float


class Surrogate(Saved):
    """From `train_surrogate` or `Surrogate.load`.

    Its functions take the parameters as keywords, or as a dict or a DataFrame by name. Their axes
    for samples broadcast against each other, and lead each result.
    """

    def __init__(self, native: _native.Surrogate) -> None:
        self._native = native
        self.parameters = {
            name: Parameter(low, high, tuple(shape)) for name, low, high, shape in native.parameters
        }
        self.errors = {name: Errors(*figures) for name, *figures in native.errors}

    @classmethod
    def load(cls, file: Path, *, device: str | Device = "auto") -> Self:
        with opened(device) as own:
            return cls(_native.Surrogate.load(file, own))

    def save(self, file: Path) -> None:
        """Writes it, for `load` and `fieldgrad predict`."""
        self._native.save(file)

    def predict(
        self, table: Any = None, /, *, extrapolate: bool = False, **values: ArrayLike
    ) -> dict[str, Array]:
        """Gives each field, as a solve would. Values outside their ranges need `extrapolate`."""
        rows, samples = self._rows(table, values)
        fields = self._native.predict(rows, extrapolate)
        return {name: each.reshape(samples + each.shape[1:]) for name, each in fields.items()}

    def nodes(self, table: Any = None, /, **values: ArrayLike) -> Array:
        """Gives the positions of the nodes."""
        rows, samples = self._rows(table, values)
        nodes = self._native.nodes(rows)
        return nodes.reshape(samples + nodes.shape[1:])

    def write(
        self, file: Path, table: Any = None, /, *, extrapolate: bool = False, **values: ArrayLike
    ) -> None:
        """Writes one sample's fields for ParaView: as .vti for a grid, and .vtu for a mesh."""
        rows, _ = self._rows(table, values)
        if len(rows) != 1:
            raise UsageError(f"a file takes one sample, but there are {len(rows)}")
        ending = ".vtu" if self._native.on_mesh else ".vti"
        self._native.write(_ending_in(ending, file), rows[0].tolist(), extrapolate)

    def _rows(self, table: Any, values: Mapping[str, ArrayLike]) -> tuple[Array, tuple[int, ...]]:
        if table is not None and not hasattr(table, "keys"):
            raise UsageError(f"give the parameters by name, and not as {type(table).__name__}")
        given = {**({} if table is None else table), **values}
        wrong = [*(self.parameters.keys() - given), *(values.keys() - self.parameters)]
        if wrong:
            names = ", ".join(self.parameters)
            raise UsageError(f"{min(wrong)} is missing or unknown; the parameters are {names}")
        columns = [self._columns(name, real_array(given[name], name)) for name in self.parameters]
        try:
            samples = np.broadcast_shapes(*(each.shape[:-1] for each in columns))
        except ValueError:
            shapes = {n: each.shape[:-1] for n, each in zip(self.parameters, columns, strict=True)}
            raise UsageError(f"the samples do not broadcast: {shapes}") from None
        rows = np.concatenate([np.broadcast_to(c, (*samples, c.shape[-1])) for c in columns], -1)
        return np.ascontiguousarray(rows.reshape(-1, rows.shape[-1])), samples

    def _columns(self, name: str, array: Array) -> Array:
        low, high, shape = self.parameters[name]
        wide = array.astype(float)
        if array.dtype == np.float32:  # The ends of a range must not round out of it.
            wide = np.where(array == np.float32(low), low, wide)
            wide = np.where(array == np.float32(high), high, wide)
        wide = wide if wide.ndim else np.broadcast_to(wide, shape)
        leading = wide.ndim - len(shape)
        if wide.shape[max(leading, 0) :] != shape:
            raise UsageError(f"{name} has shape {wide.shape}, but must end in {shape}")
        return wide.reshape(*wide.shape[:leading], math.prod(shape))

    def __repr__(self) -> str:
        return f"<Surrogate for {', '.join(self.parameters)}>"


def train_surrogate(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    **keys: Unpack[Family],
) -> Learned[Surrogate]:
    """Solves a problem for many values of its parameters, and trains a network on the results.

    `progress` is called with the steps taken and the validation loss.
    """
    named = {**keys, "model": "surrogate"}
    return learn(lambda own: Surrogate(_native.Surrogate.of(own)), problem, named, device, progress)
