"""Solutions as sums of products, which are never expanded unless asked. See docs/separated.md."""

import json
import pathlib
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, real_array
from ._errors import UsageError
from ._results import Result, Solution, _ending_in
from .keys import Path

Values = Mapping[str, float] | None


class SeparatedModel:
    """A field for any point of a box, and any values of the parameters.

    Each method takes the name of a `field`, which is the temperature or the displacement unless it
    is given, and a dict with a value for each of the `parameters`.
    """

    def __init__(self, native: _native.SeparatedModel) -> None:
        self._model = native
        self.modes = native.modes
        self.error = native.error
        """Estimated, relative, in energy."""
        self.converged = native.converged
        self.fields = native.fields
        self.parameters = {name: (low, high) for name, low, high in native.parameters}

    @classmethod
    def load(cls, file: Path) -> Self:
        """Reads what `save` or `fieldgrad run` has written."""
        return cls(_native.SeparatedModel(file))

    def save(self, file: Path) -> None:
        self._model.save(_ending_in(".safetensors", file))

    @property
    def nodes(self) -> list[Array]:
        """The positions along x, y and z."""
        return [np.array(self._model.nodes(axis)) for axis in range(self._model.dimension)]

    def at(self, points: ArrayLike, parameters: Values = None, field: str = "") -> Array:
        """From points of shape (..., axis), to (...) and then any components."""
        return self._at(points, parameters, field, False)

    def derivative(
        self, points: ArrayLike, parameters: Values, field: str = ""
    ) -> dict[str, Array]:
        """For each parameter, the derivative of what `at` gives."""
        slopes = self._at(points, parameters, field, True)
        return {name: slopes[..., n] for n, name in enumerate(self.parameters)}

    def sample(
        self,
        parameters: Values = None,
        field: str = "",
        *,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        z: ArrayLike | None = None,
    ) -> Array:
        """At all combinations of the coordinates: (z, y, x), then components.

        An axis that is left out takes all nodes, or all cells' centres, as the field does on the
        full grid. One that is given a number is dropped, so `sample(z=0.5)` is a slice.
        """
        dimension = self._model.dimension
        if z is not None and dimension == 2:
            raise UsageError("a box in 2D has no z")
        lists: list[list[float]] = []
        dropped = []
        for axis, given in enumerate((x, y, z)[:dimension]):
            along = real_array([] if given is None else given, "xyz"[axis])
            if along.ndim > 1 or (given is not None and not along.size):
                raise UsageError(f"{'xyz'[axis]} must be a number, or a list of some")
            lists.append(along.ravel().tolist())
            dropped += [] if along.ndim else [dimension - 1 - axis]
        found = self._model.sample(self._field(field), lists, self._values(parameters))
        return found.squeeze(tuple(dropped))

    def draw(self, file: Path, parameters: Values = None, field: str = "", title: str = "") -> None:
        """Writes a PNG picture; in 3D, of the plane through the middle of z."""
        self._model.draw(
            self._field(field), _ending_in(".png", file), title, self._values(parameters)
        )

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self._model.save(file := pathlib.Path(folder, "model"))
            return file.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := pathlib.Path(folder, "model")).write_bytes(state)
            self.__dict__.update(SeparatedModel.load(file).__dict__)

    def __repr__(self) -> str:
        return f"<SeparatedModel of {self.modes} modes, with an error of {self.error:.2g}>"

    def _at(self, points: ArrayLike, parameters: Values, field: str, derivative: bool) -> Array:
        given = real_array(points, "points")
        dimension = self._model.dimension
        if given.shape[-1:] != (dimension,):
            raise UsageError(f"points has shape {given.shape}, but must be (..., {dimension})")
        rows = np.ascontiguousarray(given.reshape(-1, dimension))
        found = self._model.at(self._field(field), rows, self._values(parameters), derivative)
        return found.reshape(given.shape[:-1] + found.shape[1:])

    def _field(self, name: str) -> int:
        if name and name not in self.fields:
            raise UsageError(f"this model has no {name}; it has {', '.join(self.fields)}")
        return self.fields.index(name) if name else 0

    def _values(self, parameters: Values) -> list[float]:
        given = parameters or {}
        if not isinstance(given, Mapping) or given.keys() != self.parameters.keys():
            raise UsageError(
                f"parameters must be a dict with the keys {list(self.parameters)}, not {given!r}"
            )
        return [float(given[name]) for name in self.parameters]


class SeparatedSolution(Solution):
    """It has the figures of result.json. Reading a field expands it on the whole grid.

    With parameters, both are for the values in `parameters`; `model` gives any others.
    """

    def __init__(self, job: _native.Job) -> None:
        native, figures = _native.solve_separated(job)
        self.model = SeparatedModel(native)
        self.figures = json.loads(figures)
        self.notes = self.figures["notes"]
        stated = self.figures.get("parameters", {})
        self._middle = {name: each["value"] for name, each in stated.items()}
        if "probes" in self.figures:
            self.probes = {name: np.array(rows) for name, rows in self.figures["probes"].items()}

    def draw(self, file: Path, field: str, title: str = "") -> None:
        self.model.draw(file, self._middle, field, title)

    def write(self, file: Path, fields: str | Sequence[str] | None = None) -> None:
        raise UsageError("a separated solution is written by model.save; model.sample gives arrays")

    def _mesh(self) -> _native.Mesh:
        raise AttributeError("a separated solution has no mesh; model.nodes has each axis's nodes")

    def _names(self) -> Iterable[str]:
        return [*self.figures, *self.model.fields, "model"]

    def _find(self, name: str) -> Any:
        if name in self.model.fields:
            return self.model.sample(self._middle, name)
        return Result._find(self, name)
