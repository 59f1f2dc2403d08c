"""The networks' functions on PyTorch tensors, with first derivatives in reverse mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack

from ._arrays import real_array
from ._errors import UsageError
from ._functions import Functions, Operation
from ._native import Call, Delivery

_LEGACY_STREAM = 1  # CUDA's name for the stream that PyTorch calls zero.


def _tensor(value: Any, name: str) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        return torch.from_numpy(np.array(real_array(value, name), order="C"))
    if value.is_complex():
        raise UsageError(f"{name} must hold real numbers, but holds {value.dtype}")
    return value


def _floats(tensor: torch.Tensor) -> torch.Tensor:
    if not tensor.is_floating_point():
        return tensor.double()
    return tensor.float() if tensor.element_size() < 4 else tensor


def _capsule(tensor: torch.Tensor, has_components: bool) -> Any:
    tensor = tensor.detach().resolve_neg()
    if not (tensor.is_contiguous() or (has_components and tensor.movedim(-1, 0).is_contiguous())):
        tensor = tensor.contiguous()
    return to_dlpack(tensor)


def _run(
    operation: Operation, wanted: Sequence[bool], tensors: Sequence[torch.Tensor]
) -> tuple[Call, list[Any]]:
    device = operation.one_device([str(tensor.device) for tensor in tensors], "cpu")
    on_gpu = device.startswith("cuda")
    stream = (torch.cuda.current_stream(device).cuda_stream or _LEGACY_STREAM) if on_gpu else 0
    call = operation.call(device, stream, Delivery.views)
    capsules = list(map(_capsule, tensors, map(operation.has_components, operation.inputs)))
    return call, call.forward(capsules, wanted)


class _Final(torch.autograd.Function):
    """Ties a gradient to what it depends on, so that its own derivative fails and is not zero."""

    @staticmethod
    def forward(ctx: Any, gradient: torch.Tensor, *_: torch.Tensor | None) -> torch.Tensor:
        return gradient.detach()

    @staticmethod
    def backward(ctx: Any, *_: torch.Tensor) -> Any:
        raise NotImplementedError("fieldgrad cannot differentiate twice, or in forward mode")


class _Operation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, operation: Operation, wanted: list[bool], *tensors: torch.Tensor) -> Any:
        ctx.call, views = _run(operation, wanted, tensors)
        ctx.operation, ctx.wanted = operation, wanted
        results = tuple(map(torch.from_dlpack, views))
        # Our tape shares both, and PyTorch then refuses a backward pass if they have changed.
        ctx.save_for_backward(*tensors, *results)
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor | None) -> Any:
        operation, tensors = ctx.operation, ctx.saved_tensors[: len(ctx.wanted)]
        call = ctx.call if ctx.call.is_ready else _run(operation, ctx.wanted, tensors)[0]
        seeds = [
            None if gradient is None else _capsule(gradient, operation.has_components(name, True))
            for name, gradient in zip(operation.outputs, gradients, strict=True)
        ]
        found = [torch.from_dlpack(view) for view in call.backward(seeds)]
        if torch.is_grad_enabled():
            found = [_Final.apply(each, *tensors, *gradients) for each in found]
        return None, None, *(found.pop(0) if wanted else None for wanted in ctx.wanted)


def _apply(operation: Operation, values: list[Any]) -> Sequence[torch.Tensor]:
    tensors = list(map(_tensor, values, operation.inputs))
    operation.choose_type([each.element_size() for each in tensors if each.is_floating_point()])
    wanted = [tensor.requires_grad and torch.is_grad_enabled() for tensor in tensors]
    return tuple(_Operation.apply(operation, wanted, *map(_floats, tensors)))


_functions = Functions(_apply)
evaluate = _functions.evaluate
solve = _functions.solve
stiffness_product = _functions.stiffness_product
strain_energy = _functions.strain_energy
potential_energy = _functions.potential_energy
homogenize = _functions.homogenize
propagate = _functions.propagate
