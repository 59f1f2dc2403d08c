"""Topology optimisation. See docs/optimization.md."""

import json
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from . import _native
from ._arrays import Array, show
from ._device import Device, opened
from ._results import _ending_in
from ._tasks import Base, Progress, job_of
from .keys import Fix, Grid, Load, Material, Path, Solver, Table, Tables, Value


class Design(TypedDict, total=False):
    volume: float
    filter_radius: float
    solid: Value
    empty: Value
    floor: float
    threshold: bool
    network: bool


class LoadCase(TypedDict, total=False):
    fix: Tables[Fix]
    load: Tables[Load]
    weight: float


class Optimizer(TypedDict, total=False):
    iterations: int
    tolerance: float


class DesignProblem(TypedDict, total=False):
    physics: Literal["heat", "elasticity"]
    plane: Literal["stress", "strain"] | None
    thickness: float
    grid: Table[Grid]
    material: Tables[Material]
    fix: Tables[Fix]
    load: Tables[Load]
    load_case: Tables[LoadCase]
    design: Table[Design]
    solver: Table[Solver]
    optimizer: Table[Optimizer]


class Optimized:
    """From `optimize`. `density` is (z, y, x). `figures` is all that result.json would hold."""

    def __init__(self, native: _native.Optimized) -> None:
        self._native = native
        self.density = native.density()
        self.figures: dict[str, Any] = json.loads(native.figures)
        self.notes: list[str] = self.figures["notes"]
        self.compliance: float = self.figures["compliance"]
        self.compliances: Array = np.array(self.figures["compliances"])
        self.volume: float = self.figures["volume"]
        self.converged: bool = self.figures["converged"]
        self.history: Array = np.array(self.figures["history"])

    def write_stl(self, file: Path) -> float:
        """Writes the design's closed surface, and returns the volume within it."""
        return self._native.write_stl(_ending_in(".stl", file))

    def write_vti(self, file: Path) -> None:
        """Writes the density for ParaView."""
        self._native.write_vti(_ending_in(".vti", file))

    def draw(self, file: Path, title: str = "") -> None:
        """Writes a PNG picture of the density."""
        self._native.draw(_ending_in(".png", file), title)

    def __repr__(self) -> str:
        return f"<Optimized with compliance {self.compliance:.6g} at volume {self.volume:.4g}>"


def optimize(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    checkpoint: Path = "",
    **keys: Unpack[DesignProblem],
) -> Optimized:
    """Finds the layout of least compliance under a limit on volume.

    `progress` is called with each step and its compliance. With a `checkpoint`, a run that is
    interrupted or unfinished saves its state there, and the same call goes on from it.
    """
    job = job_of("optimize", problem, keys)
    with opened(device) as own:
        result = Optimized(_native.optimize(job, own, progress, checkpoint))
    show(result.notes, 2)
    return result
