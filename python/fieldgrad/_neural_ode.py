"""Differential equations learned from trajectories. See docs/neural-odes.md."""

from collections.abc import Sequence
from typing import Literal, NotRequired, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, real_array
from ._device import Device, opened
from ._errors import UsageError
from ._learning import Learned, Saved, learn
from ._tasks import Base, Progress
from .keys import Data, Path, Table


class Trajectories(TypedDict):
    states: Data
    times: NotRequired[Data]
    step: NotRequired[float]


class Network(TypedDict, total=False):
    kind: Literal["dense", "convolutional"]
    layers: Sequence[int]
    filter: int
    periodic: bool


class Training(TypedDict, total=False):
    epochs: int
    batch: int
    rate: float
    seed: int
    validation: float
    test: float


class Output(TypedDict, total=False):
    formats: Sequence[Literal["npy", "png"]]


class Keys(TypedDict, total=False):
    trajectories: Table[Trajectories]
    network: Table[Network]
    training: Table[Training]
    output: Table[Output]


class NeuralOde(Saved):
    """From `train_neural_ode` or `NeuralOde.load`. `times` are those of its data."""

    def __init__(self, native: _native.NeuralOde) -> None:
        self._native = native
        self.state_shape = tuple(native.state_shape)
        self.times: Array = np.array(native.times)

    @classmethod
    def load(cls, file: Path, *, device: str | Device = "auto") -> Self:
        with opened(device) as own:
            return cls(_native.NeuralOde.load(file, own))

    def save(self, file: Path) -> None:
        """Writes the model, for `load` and `fieldgrad predict`."""
        self._native.save(file)

    def predict(
        self, starts: ArrayLike, times: ArrayLike | None = None, *, extrapolate: bool = False
    ) -> Array:
        """Integrates from the first time, and gives (trajectory, time, state...).

        A single state gives (time, state...). A start well outside the range of the training data
        is refused unless it may `extrapolate`.
        """
        when = self.times if times is None else real_array(times, "times")
        if when.ndim != 1:
            raise UsageError(f"times has shape {when.shape}, but must be one list")
        given = np.ascontiguousarray(real_array(starts, "starts"))
        return self._native.predict(given, when.astype(float).tolist(), bool(extrapolate))

    def __repr__(self) -> str:
        return f"<NeuralOde of states {self.state_shape}>"


def train_neural_ode(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    **keys: Unpack[Keys],
) -> Learned[NeuralOde]:
    """Learns dy/dt = N(y) from states of shape (trajectory, time, component, [z,] [y,] [x]).

    `progress` is called with each epoch and its error.
    """
    return learn(
        lambda native: NeuralOde(_native.NeuralOde.of(native)),
        problem,
        {**keys, "model": "neural-ode"},
        device,
        progress,
    )
