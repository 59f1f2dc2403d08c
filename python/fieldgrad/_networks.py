"""Problems whose values the differentiable functions can replace."""

from functools import partial
from typing import Any, ClassVar, Unpack

from . import _native
from ._arrays import Array, plain_copy, show
from ._device import native_device
from ._errors import InputError
from ._tasks import Base, job_of
from .keys import Problem


class Network:
    """It takes a problem as the tasks do, and copies its arrays.

    It runs on the device of its PyTorch or JAX inputs, and on `device` for NumPy's. With
    `warm_start` each solve starts from the last, which saves iterations in a training loop, but
    makes its last digits depend on the calls before it. With `components_first`, the vectors and
    tensors of its functions are (component, z, y, x), which spares JAX their transposition.
    """

    _task: ClassVar[str] = "solve"
    _on_mesh: ClassVar[bool] = False

    def __init__(
        self,
        problem: Base = None,
        /,
        *,
        device: str = "auto",
        warm_start: bool = False,
        components_first: bool = False,
        **keys: Unpack[Problem],
    ) -> None:
        if not isinstance(device, str):
            raise TypeError('a network keeps its own memory pool; give a name such as "cpu"')
        self._arguments = plain_copy(problem), plain_copy(keys)
        self._job = job_of(self._task, *self._arguments)
        self._components_first = components_first
        if (self._job.mesh is not None) != self._on_mesh:
            raise InputError(
                f"a {type(self).__name__} needs a {'mesh' if self._on_mesh else 'grid'}"
            )
        self._ports = _native.Ports(self._job, components_first)
        self._device = device
        self._warm_start = warm_start
        self._instances: dict[tuple[str, int], _native.Network] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        problem, keys = self._arguments
        make = partial(
            type(self),
            device=self._device,
            warm_start=self._warm_start,
            components_first=self._components_first,
            **keys,
        )
        return make, (problem,)

    def shape_of(self, output: str) -> tuple[int, ...]:
        """The shape of an output, such as "nodal_values" or "traces"."""
        return tuple(self._ports.shape_of(output))

    @property
    def cell_shape(self) -> tuple[int, ...]:
        """That of a material's value: (z, y, x), or on a mesh (cell)."""
        return tuple(self._ports.cells)

    @property
    def node_shape(self) -> tuple[int, ...]:
        """That of a fix's value."""
        return tuple(self._ports.nodes)

    def _on(self, device: str, stream: int) -> _native.Network:
        if (found := self._instances.get((device, stream))) is None:
            place = native_device(device, stream=stream)
            found = _native.Network(self._job, self._ports, place, self._warm_start)
            first, self._instances[device, stream] = not self._instances, found
            show(found.notes if first else (), 1)
        return found


class VoxelNetwork(Network):
    """Heat or a solid on a grid. See `Network` for the arguments."""


class UnitCell(Network):
    """A grid to homogenise. See `Network` for the arguments."""

    _task = "homogenize"


class MeshNetwork(Network):
    """Heat or a solid on a mesh. See `Network` for the arguments."""

    _on_mesh = True

    @property
    def nodes(self) -> Array:
        """The mesh's own positions, (node, axis)."""
        assert self._job.mesh is not None
        return self._job.mesh.nodes().copy()

    @property
    def elements(self) -> Array:
        """(cell, corner). Among mixed types, short rows end in -1."""
        assert self._job.mesh is not None
        return self._job.mesh.elements()


class WaveNetwork(Network):
    """A survey. See `Network` for the arguments."""

    _task = "simulate"

    @property
    def velocity(self) -> Array:
        """The survey's own, on its points. For elastic waves it is vp."""
        medium = self.medium
        return medium["vp" if "vp" in medium else "velocity"]

    @property
    def medium(self) -> dict[str, Array]:
        """All the survey's values on its points, by the names that `propagate` takes."""
        return self._job.medium()

    @property
    def substeps(self) -> int:
        """The steps for each sample. Wavelets may have a value for each."""
        return self._on(self._device, 0).substeps
