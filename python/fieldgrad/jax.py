"""The networks' functions on JAX arrays, under jit, vmap and reverse-mode differentiation."""

import itertools
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jax.experimental.buffer_callback import buffer_callback

from ._arrays import real_array
from ._errors import UsageError
from ._functions import Functions, Operation
from ._native import Call, Delivery

# Compiled code passes a number from a forward pass to its backward one. If that number's call is
# no longer among the last so many, the backward pass repeats it.
_MOST_WAITING = 8
_DLPACK_CUDA = 2
_tickets = itertools.count()


@jax.tree_util.register_static
@dataclass(eq=False)
class _Pass:
    """One use of an operation: called at once if its arrays are known, or from compiled code."""

    operation: Operation
    wanted: Sequence[bool]

    def __post_init__(self) -> None:
        self._waiting: OrderedDict[int, Call] = OrderedDict()

    def forward(self, arrays: Sequence[jax.Array]) -> tuple[list[jax.Array], Any]:
        """The outputs, and a ticket."""
        if not _any_traced(arrays):
            call = self._call_now(arrays)
            return list(map(jnp.from_dlpack, call.forward(arrays, self.wanted))), self._keep(call)
        dtype = np.float32 if self.operation.single else np.float64
        shapes = [
            jax.ShapeDtypeStruct(self.operation.network.shape_of(name), dtype)
            for name in self.operation.outputs
        ]
        shapes += [jax.ShapeDtypeStruct((1,), np.float32)] * any(self.wanted)
        outputs = list(
            buffer_callback(self._forward_into, shapes, vmap_method="sequential")(*arrays)
        )
        ticket = outputs.pop() if any(self.wanted) else None
        return outputs, ticket

    def backward(
        self, ticket: Any, arrays: Sequence[jax.Array], seeds: Sequence[jax.Array | None]
    ) -> list[jax.Array]:
        if not _any_traced([ticket, *arrays, *seeds]):
            jax.block_until_ready(seeds)
            call = self._resume(float(np.asarray(ticket)[0]), self._call_now(arrays), arrays)
            return list(map(jnp.from_dlpack, call.backward(seeds)))
        shapes = [
            jax.ShapeDtypeStruct(array.shape, array.dtype)
            for array in itertools.compress(arrays, self.wanted)
        ]
        run = buffer_callback(self._backward_into, shapes, vmap_method="sequential")
        return list(run(ticket, arrays, seeds))

    def _forward_into(self, context: Any, targets: list[Any], *buffers: Any) -> None:
        call = self._call_within(context, targets[0])
        call.forward(buffers, self.wanted, targets[: len(self.operation.outputs)])
        if any(self.wanted):
            call.put(self._keep(call), targets[-1])

    def _backward_into(
        self, context: Any, targets: list[Any], ticket: Any, buffers: list[Any], seeds: list[Any]
    ) -> None:
        fresh = self._call_within(context, ticket)
        self._resume(fresh.get(ticket), fresh, buffers).backward(seeds, targets)

    def _keep(self, call: Call) -> Any:
        if not any(self.wanted):
            return None
        number = next(_tickets) % 2**24
        self._waiting[number] = call
        if len(self._waiting) > _MOST_WAITING:
            self._waiting.popitem(last=False)
        return np.array([number], np.float32)

    def _resume(self, ticket: float, fresh: Call, arrays: Sequence[Any]) -> Call:
        call = self._waiting.pop(int(ticket), fresh)
        if call is fresh:
            call.forward(arrays, self.wanted)
        return call

    def _call_now(self, arrays: Sequence[jax.Array]) -> Call:
        for array in arrays:
            array.block_until_ready()
        device = self.operation.one_device(list(map(_device_of, arrays)), "cpu")
        return self.operation.call(device, 0, Delivery.dense)

    def _call_within(self, context: Any, buffer: Any) -> Call:
        device = _device_of(buffer)
        return self.operation.call(device, 0 if device == "cpu" else context.stream, Delivery.views)


def _device_of(array: Any) -> str:
    kind, index = array.__dlpack_device__()
    return f"cuda:{index}" if kind == _DLPACK_CUDA else "cpu"


def _any_traced(arrays: Sequence[Any]) -> bool:
    return any(isinstance(array, jax.core.Tracer) for array in arrays)


def _primal(operation: Operation, *arrays: jax.Array) -> list[jax.Array]:
    return _Pass(operation, [False] * len(arrays)).forward(arrays)[0]


def _forward(operation: Operation, *primals: Any) -> tuple[list[jax.Array], Any]:
    own = _Pass(operation, [primal.perturbed for primal in primals])
    arrays = [jnp.asarray(primal.value) for primal in primals]
    outputs, ticket = own.forward(arrays)
    return outputs, (own, ticket, arrays)


def _backward(_: Operation, kept: Any, gradients: Sequence[Any]) -> tuple[jax.Array | None, ...]:
    own, ticket, arrays = kept
    seeds = [None if isinstance(each, SymbolicZero) else jnp.asarray(each) for each in gradients]
    found = iter(own.backward(ticket, arrays, seeds))
    return tuple(next(found) if wanted else None for wanted in own.wanted)


_differentiable = jax.custom_vjp(_primal, nondiff_argnums=(0,))
_differentiable.defvjp(_forward, _backward, symbolic_zeros=True)


def _array(value: Any, name: str) -> jax.Array:
    if not isinstance(value, jax.Array):
        return jnp.asarray(real_array(value, name))
    if value.dtype.kind == "c":
        raise UsageError(f"{name} must hold real numbers, but holds {value.dtype}")
    return value


def _apply(operation: Operation, values: list[Any]) -> list[jax.Array]:
    arrays = list(map(_array, values, operation.inputs))
    operation.choose_type([a.dtype.itemsize for a in arrays if a.dtype.kind not in "biu"])
    operation.single |= jax.dtypes.canonicalize_dtype(np.float64) != np.float64
    arrays = [a if a.dtype.char in "fd" else a.astype(float) for a in arrays]
    return (_differentiable if _any_traced(arrays) else _primal)(operation, *arrays)


_functions = Functions(_apply)
evaluate = _functions.evaluate
solve = _functions.solve
stiffness_product = _functions.stiffness_product
strain_energy = _functions.strain_energy
potential_energy = _functions.potential_energy
homogenize = _functions.homogenize
propagate = _functions.propagate
