import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from . import _native
from ._errors import UsageError


def native_device(name: str, threads: int = 0, stream: int = 0) -> _native.Device:
    if name == "auto":
        return _native.Device.automatic()
    if name == "cpu":
        return _native.Device.cpu(threads)
    if gpu := re.fullmatch(r"cuda(?::(\d+))?", name):
        return _native.Device.cuda(int(gpu[1] or 0), stream)
    raise UsageError(f'"{name}" is not a device; use auto, cpu, cuda or cuda:N')


class Device:
    """Where tasks run. It keeps a memory pool, so a second task on it starts sooner.

    `name` is "auto", "cpu", "cuda" or "cuda:N". `threads` is for "cpu", where zero leaves the
    number to OpenMP. `stream` is a cudaStream_t to queue a GPU's work on.
    """

    def __init__(self, name: str = "auto", *, threads: int = 0, stream: int = 0) -> None:
        if threads < 0 or (threads and name != "cpu"):
            raise UsageError(f'threads = {threads} must be positive, and is for "cpu"')
        self._native = native_device(name, threads, stream)
        self._arguments = name, threads

    def __reduce__(self) -> tuple[Any, ...]:
        name, threads = self._arguments
        return partial(Device, threads=threads), (name,)

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def peak_bytes(self) -> int:
        """The most that its arrays have held at one time."""
        return self._native.peak_bytes

    def release_idle_memory(self) -> None:
        """Gives what the pool holds, and no array uses, back to the system."""
        self._native.release_idle_memory()

    def __repr__(self) -> str:
        return f"<Device {self.name}>"


@contextmanager
def opened(device: str | Device) -> Iterator[_native.Device]:
    """One that is given by name keeps no idle memory afterwards."""
    own = device._native if isinstance(device, Device) else native_device(str(device))
    try:
        yield own
    finally:
        if not isinstance(device, Device):
            own.release_idle_memory()
