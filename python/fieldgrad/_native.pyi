import enum
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._arrays import Array

_Path = str | os.PathLike[str]

version: str

class Device:
    name: str
    peak_bytes: int
    @staticmethod
    def cpu(threads: int, /) -> Device: ...
    @staticmethod
    def cuda(index: int, stream: int, /) -> Device: ...
    @staticmethod
    def automatic() -> Device: ...
    def release_idle_memory(self) -> None: ...

class Mesh:
    def nodes(self) -> Array: ...
    def elements(self) -> Array: ...
    def write(self, file: _Path, /) -> None: ...

class Job:
    task: str
    physics: str
    mesh: Mesh | None
    in_single: bool
    def __init__(
        self, file: _Path, keys: dict[str, Any], plain: Callable[[Any, str], Any], /
    ) -> None: ...
    def velocity(self) -> Array: ...

class Fields:
    names: list[str]
    mesh: Mesh | None
    def field(self, name: str, /) -> Array: ...
    def draw(self, name: str, file: _Path, title: str, /) -> None: ...
    def write(self, names: Sequence[str], file: _Path, /) -> None: ...

class Outcome:
    notes: list[str]
    failure: str
    def figures(self) -> str: ...
    def arrays(self) -> dict[str, Array]: ...
    def fields(self) -> dict[str, Fields]: ...
    def write_network(self, key: str, file: _Path, /) -> None: ...

class Ports:
    cells: list[int]
    nodes: list[int]
    def __init__(self, job: Job, components_first: bool, /) -> None: ...
    def shape_of(self, output: str, /) -> list[int]: ...
    def has_components(self, name: str, of_output: bool, /) -> bool: ...

class Network:
    notes: list[str]
    substeps: int
    def __init__(self, job: Job, ports: Ports, device: Device, warm_start: bool, /) -> None: ...

class Delivery(enum.Enum):
    views = 0
    dense = 1
    on_host = 2

class Call:
    is_ready: bool
    def __init__(
        self,
        network: Network,
        inputs: Sequence[str],
        numbers: Mapping[str, float],
        outputs: Sequence[str],
        single: bool,
        delivery: Delivery,
        /,
    ) -> None: ...
    def forward(
        self, arrays: Sequence[Any], wanted: Sequence[bool], targets: Sequence[Any] | None = None
    ) -> list[Any]: ...
    def put(self, number: Array, target: Any, /) -> None: ...
    def get(self, buffer: Any, /) -> float: ...
    def backward(
        self, gradients: Sequence[Any], targets: Sequence[Any] | None = None
    ) -> list[Any]: ...

def run(
    job: Job, device: Device, progress: Callable[[int, float], object] | None, checkpoint: _Path
) -> Outcome: ...
def read_image(file: _Path, /) -> Array: ...
