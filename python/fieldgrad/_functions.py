"""The differentiable functions, written once for all frameworks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from . import _native
from ._errors import UsageError
from ._networks import MeshNetwork, Network, UnitCell, VoxelNetwork, WaveNetwork

A = TypeVar("A")
Inputs = Mapping[str, Any] | None


@dataclass(slots=True, eq=False)
class Operation:
    """One use of a network. Its arrays come beside it, in the order of `inputs`."""

    network: Network
    inputs: list[str]
    numbers: dict[str, float]
    outputs: Sequence[str]
    single: bool = False
    """Whether its results are float32."""

    def choose_type(self, sizes: Sequence[int]) -> None:
        """From the bytes per entry of the arrays that hold floats."""
        if isinstance(self.network, WaveNetwork):
            self.single = self.network._job.in_single
        else:
            self.single = max(sizes, default=8) < 8

    def one_device(self, devices: Sequence[str], usual: str) -> str:
        for name, device in zip(self.inputs, devices, strict=True):
            if device != devices[0]:
                raise UsageError(f"{self.inputs[0]} is on {devices[0]}, but {name} is on {device}")
        return devices[0] if devices else usual

    def has_components(self, name: str, of_output: bool = False) -> bool:
        return self.network._ports.has_components(name, of_output)

    def call(self, device: str, stream: int, delivery: _native.Delivery) -> _native.Call:
        own = self.network._on(device, stream)
        return _native.Call(own, self.inputs, self.numbers, self.outputs, self.single, delivery)


class Functions(Generic[A]):
    """`apply` runs an operation on a framework's arrays."""

    def __init__(self, apply: Callable[[Operation, list[Any]], Sequence[A]]) -> None:
        self._apply = apply

    def evaluate(
        self, network: Network, outputs: Sequence[str], inputs: Inputs = None
    ) -> tuple[A, ...]:
        """Several outputs of one run, such as ("stress", "reactions") or ("traces", "state").

        `inputs` replace the problem's values, by keys such as "material[0].E". Each is a number or
        an array. With "nodal_values" among them, the outputs are at those, and nothing is solved.
        """
        if not isinstance(network, Network):
            raise TypeError(f"the first argument must be a network, not {type(network).__name__}")
        if isinstance(outputs, str) or not isinstance(inputs, Mapping | None):
            raise TypeError('give a list of outputs, and inputs as a dict: {"material[0].E": E}')
        operation = Operation(network, [], {}, outputs)
        arrays = []
        for name, value in (inputs or {}).items():
            if isinstance(value, int | float):
                operation.numbers[name] = float(value)
            elif value is not None:
                operation.inputs.append(name)
                arrays.append(value)
        return tuple(self._apply(operation, arrays))

    def solve(self, network: VoxelNetwork | MeshNetwork, inputs: Inputs = None) -> A:
        """The displacement, or for heat the temperature. Its gradient costs one more solve."""
        return self.evaluate(network, ("nodal_values",), inputs)[0]

    def stiffness_product(
        self, network: VoxelNetwork | MeshNetwork, nodal_values: Any, inputs: Inputs = None
    ) -> A:
        """K u, or the forces of a neo-Hookean solid. Supports play no part."""
        return self._at(network, "internal_forces", nodal_values, inputs)

    def strain_energy(self, network: MeshNetwork, nodal_values: Any, inputs: Inputs = None) -> A:
        """That of a mesh. The input "positions" moves its nodes."""
        return self._at(network, "strain_energy", nodal_values, inputs)

    def potential_energy(self, network: MeshNetwork, nodal_values: Any, inputs: Inputs = None) -> A:
        """The strain energy, less the work of the loads."""
        return self._at(network, "potential_energy", nodal_values, inputs)

    def homogenize(self, cell: UnitCell, inputs: Inputs = None) -> A:
        """The effective stiffness or conductivity. Its gradient costs no solve."""
        return self.evaluate(cell, ("effective",), inputs)[0]

    def propagate(
        self,
        network: WaveNetwork,
        velocity: Any = None,
        wavelets: Any = None,
        state: Any = None,
        *,
        vp: Any = None,
        vs: Any = None,
        density: Any = None,
        indicator: Any = None,
        stencil: Any = None,
    ) -> A:
        """Traces (shot, receiver, sample), and then any component of elastic waves.

        What is None is the survey's own, or at rest. `wavelets` is (source, sample) for the sources
        of all shots in turn, or (sample) for all.
        """
        inputs = {"velocity": velocity, "wavelets": wavelets, "state": state, "stencil": stencil}
        inputs |= {"vp": vp, "vs": vs, "density": density, "indicator": indicator}
        return self.evaluate(network, ("traces",), inputs)[0]

    def _at(self, network: Network, output: str, nodal_values: Any, inputs: Inputs) -> A:
        if nodal_values is None:
            raise TypeError("nodal_values must be an array")
        return self.evaluate(network, (output,), {**(inputs or {}), "nodal_values": nodal_values})[
            0
        ]
