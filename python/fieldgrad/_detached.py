"""What a result holds once it is pickled or copied: its numbers, and no solver."""

from typing import Any, NoReturn

from . import _native
from ._arrays import Array
from ._errors import UsageError


def _refuse(*_: Any) -> NoReturn:
    raise UsageError("a result that was pickled or copied has only its numbers, and cannot write")


class DetachedMesh:
    write = _refuse

    def __init__(self, mesh: _native.Mesh) -> None:
        self._nodes, self._elements = mesh.nodes(), mesh.elements()

    def nodes(self) -> Array:
        return self._nodes

    def elements(self) -> Array:
        return self._elements


class DetachedFields:
    draw = write = _refuse

    def __init__(self, fields: _native.Fields) -> None:
        self.names = fields.names
        self.mesh = fields.mesh and DetachedMesh(fields.mesh)
        self._arrays = {name: fields.field(name) for name in fields.names}

    def field(self, name: str) -> Array:
        return self._arrays[name]


class DetachedOutcome:
    write_network = _refuse

    def __init__(self, outcome: _native.Outcome, with_fields: bool) -> None:
        self._figures, self._arrays = outcome.figures(), outcome.arrays()
        fields = outcome.fields() if with_fields else {}
        self._fields = {name: DetachedFields(own) for name, own in fields.items()}

    def figures(self) -> str:
        return self._figures

    def arrays(self) -> dict[str, Array]:
        return self._arrays

    def fields(self) -> dict[str, DetachedFields]:
        return self._fields
