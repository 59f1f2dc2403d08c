"""Measures what docs/separated.md reports: separated solutions against the full grid's."""

import functools
import time
import timeit
import warnings
from typing import Any

import fieldgrad as fg
import numpy as np

SIDES = ["xmin", "xmax", "ymin", "ymax", "zmin", "zmax"]
BASES: list[fg.keys.Basis] = [{"modes": 1}, {"modes": 4}, {"tolerance": 1e-2}, {"tolerance": 1e-3}]
CORE = "x > 0.25 && x < 0.5 && y > 0.25 && y < 0.75 && z > 0.5 && z < 0.75"


def cube(cells: int, core: float | str = 1) -> dict[str, Any]:
    return {
        "physics": "heat",
        "grid": {"cells": [cells] * 3, "spacing": 1 / cells},
        "material": [{"conductivity": 1}, {"where": CORE, "conductivity": core}],
        "fix": {"on": SIDES, "temperature": 0},
        "load": {"source": 1},
    }


def beam(cells: list[int], nu: float = 0.3) -> dict[str, Any]:
    return {
        "physics": "elasticity",
        "grid": {"cells": cells, "spacing": 0.1},
        "material": {"E": 1, "nu": nu},
        "fix": {"on": "xmin", "ux": 0, "uy": 0, "uz": 0},
        "load": {"on": "xmax", "force": [0, 0, -1]},
    }


def compare(name: str, problem: dict[str, Any]) -> None:
    start = time.perf_counter()
    full = fg.solve(problem, device="cpu")
    print(f"{name}: the full grid takes {time.perf_counter() - start:.2f} s")
    for basis in BASES:
        start = time.perf_counter()
        try:
            found = fg.solve(problem, basis=basis)
        except fg.ConvergenceError as error:
            print(f"  {basis}: {error}; {time.perf_counter() - start:.2f} s")
            continue
        true = np.sqrt(abs(found.potential_energy - full.potential_energy) / full.strain_energy)
        print(
            f"  {basis}: {found.modes} modes, estimated {found.error:.1e}, true {true:.1e}, "
            f"{time.perf_counter() - start:.2f} s"
        )


def parameters() -> None:
    start = time.perf_counter()
    model = fg.solve(cube(32, "k"), basis={"tolerance": 1e-2}, parameters={"k": [1, 10]}).model
    print(f"{model} takes {time.perf_counter() - start:.2f} s")
    for k in (1, 2.7, 10):
        full = fg.solve(cube(32, k), device="cpu").temperature
        miss = np.linalg.norm(model.sample({"k": k}) - full) / np.linalg.norm(full)
        print(f"  k = {k}: the temperature is off by {miss:.1e}")
    for count in (1, 1000):
        points = np.random.default_rng(0).random((count, 3))
        for call in (model.at, model.derivative):
            seconds = min(timeit.repeat(functools.partial(call, points, {"k": 2.7}), number=100))
            print(f"  {call.__name__}, {count} points: {seconds / count * 1e4:.1f} us each")


def moving_nodes() -> None:
    spot = {
        "physics": "heat",
        "material": {"conductivity": 1},
        "fix": {"on": SIDES[:4], "temperature": 0},
        "load": {"source": "exp(-((x - 0.3)^2 + (y - 0.6)^2) / 0.03^2)"},
    }

    def energy(cells: int, **basis: Any) -> float:
        grid = {"cells": [cells] * 2, "spacing": 1 / cells}
        return fg.solve(spot, grid=grid, basis={"tolerance": 1e-5, **basis}).potential_energy

    exact = energy(1000, order=3)
    for order in (0, 2, 3):
        errors = [np.sqrt(1 - energy(48, order=order, move_nodes=m) / exact) for m in (False, True)]
        print(f"order {order} on 48 x 48 cells: error {errors[0]:.1e}, moved {errors[1]:.1e}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", fg.Note)
    compare("Uniform cube", cube(96))
    compare("Core 10 times as conductive", cube(96, 10))
    compare("Core 100 times less conductive", cube(96, 0.01))
    compare("Cantilever", beam([96, 24, 24]))
    compare("Slender cantilever", beam([400, 8, 8]))
    compare("Block with nu = 0.49", beam([24, 24, 24], 0.49))
    parameters()
    moving_nodes()
