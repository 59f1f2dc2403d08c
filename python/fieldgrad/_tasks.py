"""The tasks of a problem file, on arrays in memory."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from . import _native
from ._arrays import Array, plain, show
from ._device import Device, opened
from ._errors import ConvergenceError, UsageError
from ._results import Adapted, Homogenized, Identified, Simulated, Solution
from ._separated import SeparatedSolution
from .keys import Path, Problem

Base = Path | Mapping[str, Any] | None
Progress = Callable[[int, float], object] | None


def job_of(task: str, base: Base, keys: Mapping[str, Any]) -> _native.Job:
    if "task" in keys:
        raise UsageError("the function sets the task; leave it out")
    if base is None or isinstance(base, Mapping):
        waves = {"physics": "acoustic"} if task == "simulate" else {}
        return _native.Job("", {**waves, **(base or {}), **keys, "task": task}, plain)
    if not isinstance(base, str | os.PathLike):
        raise UsageError(f"a problem is a path, a dict or keywords, not {type(base).__name__}")
    return _native.Job(base, {**keys, "task": task}, plain)


def _run(
    job: _native.Job, device: str | Device, progress: Progress = None, checkpoint: Path = ""
) -> _native.Outcome:
    with opened(device) as own:
        outcome = _native.run(job, own, progress, checkpoint)
    show(outcome.notes, 3)
    return outcome


def solve(
    problem: Base = None, /, *, device: str | Device = "auto", **keys: Unpack[Problem]
) -> Solution:
    """Solves for displacements or temperatures, on a grid or a mesh.

    Here and in every task, `problem` is a problem file or a dict of its keys. Keywords add to
    those keys, or replace them whole.
    """
    job = job_of("solve", problem, keys)
    if job.separated:
        solution = SeparatedSolution(job)
        show(solution.notes, 2)
        return solution
    outcome = _run(job, device)
    if outcome.failure:
        error = ConvergenceError(outcome.failure)
        error.last_converged = Solution(outcome)
        raise error
    return Solution(outcome)


def homogenize(
    problem: Base = None, /, *, device: str | Device = "auto", **keys: Unpack[Problem]
) -> Homogenized:
    """Finds the effective conductivity, stiffness or thermal expansion of a grid."""
    return Homogenized(_run(job_of("homogenize", problem, keys), device))


def identify(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    checkpoint: Path = "",
    **keys: Unpack[Problem],
) -> Identified:
    """Fits unknown materials, loads or wave speeds to measurements.

    `progress` is called with each iteration and its misfit. With a `checkpoint`, a fit that is
    interrupted or unfinished saves its state there, and the same call goes on from it.
    """
    return Identified(_run(job_of("identify", problem, keys), device, progress, checkpoint))


def gradient(
    problem: Base = None, /, *, device: str | Device = "auto", **keys: Unpack[Problem]
) -> Identified:
    """Gives the misfit that `identify` starts from, and its derivative for each unknown."""
    return Identified(_run(job_of("gradient", problem, keys), device))


def adapt(
    problem: Base = None,
    /,
    *,
    device: str | Device = "auto",
    progress: Progress = None,
    **keys: Unpack[Problem],
) -> Adapted:
    """Moves a mesh's nodes to lower its error. `progress` gets each iteration and its energy."""
    return Adapted(_run(job_of("adapt", problem, keys), device, progress))


def simulate(
    problem: Base = None, /, *, device: str | Device = "auto", **keys: Unpack[Problem]
) -> Simulated:
    """Records the traces of a survey."""
    return Simulated(_run(job_of("simulate", problem, keys), device))


def read_image(file: Path) -> Array:
    """Reads TIFF, PNG, MetaImage, .npy or a folder of slices, as (z, y, x) or (y, x)."""
    return _native.read_image(file)
