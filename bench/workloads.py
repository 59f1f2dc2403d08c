"""The problems that are timed, their known answers, and the targets. See docs/performance.md."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PULLED = 'fix = [{on = "xmin", ux = 0, uy = 0, uz = 0}, {on = "xmax", ux = 0.1}]\n'
HEATED = 'fix = [{on = "zmin", temperature = 1}, {on = "zmax", temperature = 0}]\n'
STRAINED = 'task = "homogenize"\ncases = ["xx"]\n'


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    problem: str
    image: str = ""  # "spheres", "electrode" or none
    answer: float | None = None  # From an independent solver, to its last digit shown.
    within: float = 2e-6
    h100_peer: tuple[str, float] | None = None  # As recorded on an H100, in seconds.
    h100_target: float | None = None
    cpu_peers: tuple[str, ...] = ()
    cpu_speedup: float | None = None  # Over the first of those, or the faster of a pair.

    @property
    def components(self) -> int:
        return 1 if '"heat"' in self.problem else 3


def materials(key: str, *values: float) -> str:
    """One for each label. Zero is void."""
    physics, rest = ("heat", "") if key == "conductivity" else ("elasticity", ", nu = 0.3")
    entries = [f"{key} = {value}{rest}" if value else "void = true" for value in values]
    listed = ", ".join(f"{{label = {n}, {entry}}}" for n, entry in enumerate(entries))
    return f'physics = "{physics}"\nmaterial = [{listed}]\n'


def spheres(size: int) -> NDArray[np.uint8]:
    """Forty overlapping periodic spheres, which fill 18.31% of the unit cube."""
    random = np.random.default_rng(0)
    centres, radii = random.random((40, 3)), random.uniform(0.06, 0.14, 40)
    axis = (np.arange(size) + 0.5) / size
    image = np.zeros((size, size, size), np.uint8)
    for centre, radius in zip(centres, radii, strict=True):
        z, y, x = (np.minimum(abs(axis - c), 1 - abs(axis - c)) ** 2 for c in centre)
        for plane in np.flatnonzero(z < radius**2):
            image[plane] |= z[plane] + y[:, None] + x < radius**2
    return image


CUBE = 'physics = "elasticity"\nmaterial = {E = 1000, nu = 0.3}\n' + PULLED
COMPOSITE = materials("E", 1, 10)
PORES = materials("conductivity", 1, 0) + HEATED

WORKLOADS = [
    Workload("S1/32", 32, CUBE),
    Workload(
        "S1",
        64,
        CUBE,
        "",
        103.06556,
        1e-6,
        ("torch-fem", 0.81),
        0.015,
        ("torch-fem", "scikit-fem"),
        20,
    ),
    Workload("S1/128", 128, CUBE),
    Workload("S2/128", 128, COMPOSITE + STRAINED, "spheres", 1.869429, h100_peer=("chfem", 0.683)),
    Workload(
        "S2",
        256,
        COMPOSITE + STRAINED,
        "spheres",
        1.858203,
        h100_peer=("chfem", 7.95),
        h100_target=0.08,
    ),
    Workload("S2/512", 512, COMPOSITE + STRAINED, "spheres"),
    Workload(
        "S2/heat",
        256,
        materials("conductivity", 1, 10) + STRAINED.replace("xx", "x"),
        "spheres",
        1.581717,
        2e-6,
        ("chfem", 0.80),
        0.03,
    ),
    Workload("S2/1000", 256, materials("E", 1, 1000) + STRAINED, "spheres", h100_target=0.3),
    Workload("S3", 256, COMPOSITE + PULLED, "spheres", h100_target=0.12),
    Workload("S4", 256, materials("E", 0, 1) + STRAINED, "electrode", 0.1431080, h100_target=0.5),
    Workload(
        "E/flow",
        256,
        PORES + "solver.tolerance = 1e-3\n",
        "electrode",
        64.7347921,
        1e-6,
        cpu_peers=("Jacobi", "TauFactor"),
        cpu_speedup=10,
    ),
    Workload("E/field", 256, PORES, "electrode", 64.7347921, 1e-6),
]

# Gdof/s on an H100, by precision: a kernel with the 24 x 24 element matrix, and the target.
H100_PRODUCT = {"float": (57, 170), "double": (32, 90)}
# With a gradient: the target on an H100, and torch-fem's time there.
H100_GRADIENT: dict[str, tuple[float, float | None]] = {"S1": (0.035, 1.66), "S3": (0.3, None)}
MOST_SOLVES_PER_GRADIENT = 2.3
ENERGY_SPEEDUP = 3
H100_JAX_ENERGY = {20: 0.60e-3, 100: 5.45e-3}  # Seconds, by cells along the cube.
GRADIENT_SPEEDUP, GRADIENT_MEMORY_SAVING = 20, 10  # On S1, over torch-fem on the CPU.
SPARSE_SPEEDUP = 10
MOST_BYTES_PER_VOXEL = 200
MOST_EXTRA_ITERATIONS = 3  # From S1/32 to S1/128.
MOST_GROWTH = 10  # In time on an H100, from S2 to S2/512.
