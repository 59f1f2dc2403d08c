"""The analog RNN, which classifies sounds. See docs/analog-rnn.md."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, real_array, show
from ._device import Device, opened
from ._errors import UsageError
from ._results import _ending_in
from ._tasks import Base, Progress, job_of
from .keys import Path, Table


class Sound(TypedDict):
    """`samples` is (sample) or (sample, channel). Training needs the label."""

    samples: ArrayLike
    rate: float
    label: NotRequired[str]


Source = Path | Sound | Mapping[str, Any]


class Recordings(TypedDict):
    train: Source | Sequence[Source]
    test: NotRequired[Source | Sequence[Source] | None]


class Design(TypedDict, total=False):
    velocities: ArrayLike
    size: ArrayLike
    filter_radius: float
    highest_frequency: float


class Optimizer(TypedDict, total=False):
    iterations: int


class Training(TypedDict, total=False):
    recordings: Table[Recordings]
    design: Table[Design]
    optimizer: Table[Optimizer]


@dataclass(frozen=True)
class Predictions:
    """For each sound, its file or its place, its class, and a row of each class's probability."""

    names: list[str]
    labels: list[str]
    probabilities: Array


class Classifier:
    """A design of two materials, from `train` or `Classifier.load`. `velocity` is (y, x)."""

    def __init__(self, native: _native.Classifier) -> None:
        self._native = native
        self.classes = native.classes
        self.velocity = native.velocity()
        self.spacing = native.spacing
        self.highest_frequency = native.highest_frequency

    @classmethod
    def load(cls, file: Path, *, device: str | Device = "auto") -> Self:
        """Reads a saved design, and simulates it once for all later predictions."""
        with opened(device) as own:
            return cls(_native.Classifier(file, own))

    def save(self, file: Path) -> None:
        """Writes the design, for `load` and `fieldgrad predict`."""
        self._native.save(file)

    def draw(self, file: Path, title: str = "") -> None:
        """Writes a PNG picture of the design."""
        self._native.draw(_ending_in(".png", file), title)

    def predict(self, sounds: Source | Iterable[Source]) -> Predictions:
        """Classifies WAV files, folders of them, or sounds in memory."""
        sources = [sounds] if isinstance(sounds, str | os.PathLike | Mapping) else sounds
        found = [
            each for n, one in enumerate(sources) for each in self._shares(one, f"sounds[{n}]")
        ]
        shares = np.reshape([row for _, row in found], (-1, len(self.classes)))
        labels = [self.classes[best] for best in shares.argmax(axis=1)]
        return Predictions([name for name, _ in found], labels, shares)

    def _shares(self, source: object, name: str) -> list[tuple[str, list[float]]]:
        if isinstance(source, str | os.PathLike):
            files = _native.find_wavs(source)
            return [(str(file), self._native.predict_file(file)) for file in files]
        if not isinstance(source, Mapping) or not {"samples", "rate"} <= source.keys():
            raise UsageError(f'{name} must be a path, or {{"samples": ..., "rate": ...}}')
        samples = np.ascontiguousarray(real_array(source["samples"], name))
        return [(name, self._native.predict_samples(samples, float(source["rate"]), name))]

    def __repr__(self) -> str:
        return f"<Classifier of {', '.join(self.classes)}>"


class Trained:
    """From `train`. `figures` is all that result.json would hold."""

    def __init__(self, native: _native.Trained) -> None:
        self._native = native
        self.classifier = Classifier(native.classifier)
        self.notes = native.notes
        self.figures: dict[str, Any] = json.loads(native.figures())
        self.classes: list[str] = self.figures["classes"]
        self.train: dict[str, Any] = self.figures["train"]
        self.test: dict[str, Any] | None = self.figures["test"]
        self.history: Array = np.array(self.figures["history"])

    def draw_confusion(self, file: Path, title: str = "") -> None:
        """Writes a PNG picture of the test set's confusion matrix, or else the training set's."""
        self._native.draw_confusion(_ending_in(".png", file), title)


def train(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    **keys: Unpack[Training],
) -> Trained:
    """Trains a region of two materials to classify sounds.

    `progress` is called with each iteration and its loss.
    """
    if problem is None or isinstance(problem, Mapping):
        problem = {"physics": "acoustic", **(problem or {})}
    with opened(device) as own:
        result = Trained(_native.train(job_of("train", problem, keys), own, progress))
    show(result.notes, 2)
    return result


def read_wav(file: Path) -> Sound:
    """Reads a WAV file as the mean of its channels, in float32."""
    samples, rate = _native.read_wav(file)
    return {"samples": samples, "rate": rate}
