"""What tasks return. docs/results.md gives the meaning of each name."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import Array
from ._detached import DetachedFields, DetachedOutcome
from ._errors import UsageError
from .keys import Path

if TYPE_CHECKING:
    from ._separated import SeparatedModel


def _with_arrays(value: Any) -> Any:
    first = value
    while isinstance(first, list) and first:
        first = first[0]
    numeric = first is not value and (first is None or isinstance(first, int | float))
    return np.array(value, dtype=float) if numeric else value


def _ending_in(suffix: str, file: Path) -> Path:
    if not os.fspath(file).lower().endswith(suffix):
        raise UsageError(f"{file} must end in {suffix}")
    return file


class _Lazy:
    """Attributes that are derived when they are first read."""

    def _names(self) -> Iterable[str]:
        return ()

    def _find(self, name: str) -> Any:
        names = ", ".join(sorted(self._names()))
        raise AttributeError(f"this {type(self).__name__} has no {name}; it has {names}")

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._names()}

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        if "_fields" in state:
            state["_fields"] = DetachedFields(state["_fields"])
        if "_outcome" in state:
            state["_outcome"] = DetachedOutcome(state["_outcome"], "_fields" not in state)
        return state

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return self.__dict__.setdefault(name, self._find(name))


class Fields(_Lazy):
    """The fields of one state: (z, y, x) or (node or cell), then components. Void is NaN."""

    displacement: Array
    temperature: Array
    stress: Array
    strain: Array
    principal_stress: Array
    principal_strain: Array
    von_mises: Array
    energy_density: Array
    heat_flux: Array
    temperature_gradient: Array

    def __init__(self, fields: _native.Fields) -> None:
        self._fields = fields

    @property
    def nodes(self) -> Array:
        """A mesh's positions, (node, axis)."""
        return self._mesh().nodes().copy()

    @property
    def elements(self) -> Array:
        """A mesh's cells, (cell, corner). Among mixed types, short rows end in -1."""
        return self._mesh().elements()

    def draw(self, file: Path, field: str, title: str = "") -> None:
        """Writes a PNG picture of a field."""
        self._fields.draw(field, _ending_in(".png", file), title)

    def write(self, file: Path, fields: str | Sequence[str] | None = None) -> None:
        """Writes some fields, or all, for ParaView: as .vti for a grid, and .vtu for a mesh."""
        names = [fields] if isinstance(fields, str) else fields or self._fields.names
        self._fields.write(names, _ending_in(".vtu" if self._fields.mesh else ".vti", file))

    def write_mesh(self, file: Path) -> None:
        """Writes the mesh for Gmsh."""
        self._mesh().write(file)

    def _mesh(self) -> _native.Mesh:
        if self._fields.mesh is None:
            raise AttributeError("this problem is on a grid, and has no mesh")
        return self._fields.mesh

    def _names(self) -> Iterable[str]:
        return [*self._fields.names, *super()._names()]

    def _find(self, name: str) -> Any:
        return self._fields.field(name) if name in self._fields.names else super()._find(name)


class Result(_Lazy):
    """Each key of result.json is an attribute, with lists of numbers as arrays."""

    converged: bool
    iterations: int
    device: str
    timings: dict[str, float]

    def __init__(self, outcome: _native.Outcome) -> None:
        self._outcome = outcome
        self.notes = outcome.notes
        self.__dict__.update(outcome.arrays())

    @cached_property
    def figures(self) -> dict[str, Any]:
        """All that result.json would hold."""
        return dict(json.loads(self._outcome.figures()))

    def _names(self) -> Iterable[str]:
        return [*self.figures, *self._outcome.arrays()]

    def _find(self, name: str) -> Any:
        return _with_arrays(self.figures[name]) if name in self.figures else super()._find(name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {', '.join(sorted(self._names()))}>"


class Solution(Fields, Result):
    """From `solve`."""

    error: float
    strain_energy: float
    potential_energy: float
    reactions: Array
    reaction_moments: Array
    heat_flows: Array
    apparent_modulus: float
    apparent_conductivity: float
    statistics: list[dict[str, Any]]
    curve: list[dict[str, Any]]
    # Of a separated solution.
    model: "SeparatedModel"
    modes: int
    probes: dict[str, Array]

    def __init__(self, outcome: _native.Outcome) -> None:
        Fields.__init__(self, outcome.fields()[""])
        Result.__init__(self, outcome)


class Adapted(Solution):
    """From `adapt`: the solution on the mesh whose `nodes` have moved."""

    before: dict[str, float]
    after: dict[str, float]
    history: Array


class Homogenized(Result):
    """From `homogenize`. With `output={"fields": "all"}`, `fields` has those of each load case."""

    effective: Array
    voigt: Array
    reuss: Array
    expansion: Array
    conductivity: Array
    tortuosity: Array
    constants: dict[str, float]
    porosity: float

    @cached_property
    def fields(self) -> dict[str, Fields]:
        return {name: Fields(own) for name, own in self._outcome.fields().items()}


class Simulated(Result):
    """From `simulate`. Traces are (shot, receiver, sample), and then any component."""

    traces: Array
    velocity: Array
    vp: Array
    vs: Array
    density: Array
    indicator: Array
    snapshots: Array
    wave: dict[str, float]


class Identified(Result):
    """From `identify` and `gradient`. Each map is an attribute, such as `E` or `gradient_E`."""

    misfit: float
    unknowns: list[dict[str, Any]]
    materials: list[dict[str, Any]]
    noise: float
    history: Array
    E: Array
    nu: Array
    conductivity: Array
    velocity: Array
    vp: Array
    vs: Array
    density: Array
    indicator: Array
    gradient_velocity: Array
    gradient_vp: Array
    gradient_vs: Array
    gradient_density: Array
    gradient_indicator: Array
    traces: Array
    wavelets: Array

    @cached_property
    def fields(self) -> list[Fields]:
        """For each experiment of a static fit."""
        return [Fields(own) for own in self._outcome.fields().values()]

    @property
    def residuals(self) -> list[Array]:
        """For each experiment of a static fit: the model less the measurement."""
        return [self.__dict__[f"residual{n}"] for n in range(len(self.fields))]

    def write_network(self, key: str, file: Path) -> None:
        """Saves the weights of an unknown network, such as "material[0].E", as safetensors."""
        self._outcome.write_network(key, file)
