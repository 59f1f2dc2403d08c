"""The types of a problem's keys. docs/problem-files.md and its neighbours give their meanings.

A table is a dict, and a list of one table may be that dict. Wherever a problem file names a .npy
file, an array or a pathlib.Path does too. None leaves a key out.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from numpy.typing import ArrayLike

T = TypeVar("T")
# A dict that is built apart from its call is not inferred as a TypedDict.
Table: TypeAlias = Mapping[str, Any] | T | None
Tables: TypeAlias = Table[T] | Sequence[T | Mapping[str, Any]]
Path = str | os.PathLike[str]


class File(TypedDict):
    file: Path


Data = ArrayLike | os.PathLike[str] | File


class Unknown(TypedDict, total=False):
    unknown: Literal["constant", "field", "network"]
    start: Data
    bounds: ArrayLike
    network: Path


class Where(TypedDict):
    where: str


Number = float | str | Unknown
Value = Data | Unknown
Values = Data | Sequence[Value] | Sequence[Sequence[Number]]
Selection = Data | Where


class Grid(TypedDict, total=False):
    cells: ArrayLike
    points: ArrayLike
    spacing: ArrayLike
    origin: ArrayLike
    image: Data
    thresholds: ArrayLike
    crop: ArrayLike
    smooth: ArrayLike
    type: str
    byte_order: Literal["little", "big"]
    header_bytes: int


class Mesh(TypedDict, total=False):
    file: Path
    nodes: Data
    elements: Data
    shape: Literal["box", "l-shape", "ring"]
    cells: ArrayLike
    size: ArrayLike
    origin: ArrayLike
    element: Literal["segment", "triangle", "quadrilateral", "tetrahedron", "hexahedron"]
    cracks: bool
    map: Sequence[str]


class Material(TypedDict, total=False):
    label: ArrayLike
    where: str
    void: bool
    E: Value
    nu: Value
    conductivity: Value | Values
    expansion: Value | Values
    orthotropic: dict[str, Number]
    stiffness: Values
    orientation: Number | dict[str, Values]
    velocity: Value
    vp: Value
    vs: Value
    density: Value
    indicator: Value


class Fix(TypedDict, total=False):
    on: Selection
    ux: Value
    uy: Value
    uz: Value
    temperature: Value


class Convection(TypedDict):
    coefficient: Value
    ambient: Value


class Load(TypedDict, total=False):
    on: Selection
    traction: Values
    pressure: Value
    force: Values
    flux: Value
    convection: Convection
    body: Values
    source: Value


class Solver(TypedDict, total=False):
    tolerance: float
    iterations: int
    steps: int
    method: Literal["auto", "direct", "iterative"]
    gauss_points: int


class Basis(TypedDict, total=False):
    order: int
    patch: int
    dilation: float
    modes: int
    tolerance: float
    method: Literal["td", "pgd"]
    move_nodes: bool
    sweeps: int


class Wavelet(TypedDict, total=False):
    ricker: float
    burst: float
    cycles: float
    delay: float
    file: Data


class Aims(TypedDict, total=False):
    force: Data
    explosive: bool
    direction: Data


class Wave(Aims, total=False):
    step: float
    samples: int
    wavelet: Wavelet | Data
    order: int
    stencil: Data
    free: str | Sequence[str]
    rigid: str | Sequence[str]
    layer: int
    substeps: int
    fastest: float
    precision: Literal["float", "double"]
    memory: float
    geometry: Path


class Shot(Aims, total=False):
    sources: Data | dict[str, Any] | Sequence[dict[str, Any]]
    receivers: Data | dict[str, Any] | Sequence[dict[str, Any]]
    separate: bool


class Measured(TypedDict, total=False):
    points: Data
    displacement: Data
    temperature: Data
    on: str
    columns: dict[str, str | int]
    scale: float
    y_down: bool
    origin: ArrayLike
    outside: Literal["refuse", "drop"]
    remove_rigid_motion: bool
    finite_rotation: bool
    reactions: dict[str, Any] | Sequence[dict[str, Any]]
    noise: float
    reaction_noise: float
    traces: Data
    baseline: Data
    weights: Data
    mute: dict[str, float]
    normalise: bool


class Experiment(TypedDict, total=False):
    fix: Fix | Sequence[Fix]
    load: Load | Sequence[Load]
    nodal_loads: Data
    measured: Measured


class Optimizer(TypedDict, total=False):
    iterations: int
    tolerance: float
    method: Literal["measurements", "equilibrium"]
    regulariser: Literal["total-variation", "sharp", "none"]
    smoothing: float
    bands: ArrayLike
    known: Data
    estimate_wavelet: bool
    illumination: bool


class Output(TypedDict, total=False):
    fields: str | Sequence[str]
    snapshots: int
    probes: Data


class Problem(TypedDict, total=False):
    physics: Literal["heat", "elasticity", "thermoelasticity", "neo-hookean", "acoustic"]
    plane: Literal["stress", "strain"] | None
    thickness: float | str
    area: float | str
    reference_temperature: float | str
    boundary: Literal["periodic", "prescribed"]
    cases: Sequence[str]
    grid: Table[Grid]
    mesh: Table[Mesh]
    material: Tables[Material]
    fix: Tables[Fix]
    load: Tables[Load]
    solver: Table[Solver]
    basis: Table[Basis]
    parameters: Mapping[str, ArrayLike | Mapping[str, Any]]
    exact: dict[str, Values]
    wave: Table[Wave]
    shot: Tables[Shot]
    measured: Table[Measured]
    experiment: Tables[Experiment]
    optimizer: Table[Optimizer]
    output: Table[Output]
