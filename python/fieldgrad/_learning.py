"""What the trainings of surrogates, material networks and neural ODEs share."""

import json
import os
import pathlib
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from . import _native
from ._arrays import show
from ._device import Device, opened
from ._errors import ConvergenceError
from ._tasks import Base, Progress, job_of
from .keys import Path

Model = TypeVar("Model")


def _restored(kind: Any, contents: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "model.safetensors")
        file.write_bytes(contents)
        return kind.load(file)


class Saved(ABC):
    """A model that is pickled as its file."""

    @abstractmethod
    def save(self, file: Path) -> None: ...

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(folder, "model.safetensors")
            self.save(file)
            return _restored, (type(self), file.read_bytes())


class Learned(Generic[Model]):
    """A trained `model`. `figures` is all that result.json would hold."""

    def __init__(self, native: _native.Learning, model: Model) -> None:
        self._native = native
        self.model = model
        self.notes = native.notes
        self.figures: dict[str, Any] = json.loads(native.figures)

    def write(self, folder: Path, title: str = "") -> None:
        """Writes the pictures and tables that the program would, beside the model."""
        os.makedirs(folder, exist_ok=True)
        self._native.write(folder, title)


def learn(
    model_of: Callable[[_native.Learning], Model],
    problem: Base,
    keys: Mapping[str, Any],
    device: str | Device,
    progress: Progress,
) -> Learned[Model]:
    """If it diverges, the error's `last_converged` is the best until then."""
    with opened(device) as own:
        native = _native.learn(job_of("train", problem, keys), own, progress)
    result = Learned(native, model_of(native))
    if native.failure:
        error = ConvergenceError(native.failure)
        error.last_converged = result
        raise error
    show(result.notes, 3)
    return result
