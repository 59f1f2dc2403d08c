"""The cost of calling each operation from NumPy, PyTorch and JAX, beside its time in C++.

usage: frameworks.py [NAME ...], with the package and both frameworks installed.
"""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fieldgrad as fg
import fieldgrad.jax
import fieldgrad.numpy
import fieldgrad.torch
import jax
import numpy as np
import torch

PROGRAM = Path(__file__).parents[1] / "build" / "fieldgrad_bench"
FACTOR, ALLOWANCE = 1.1, 2e-4
ROUNDS = 3
MODULUS = "material[0].E"

SOLID = 'physics = "elasticity"\nmaterial = {E = 1, nu = 0.3}\n'
HELD = 'fix = {on = "xmin", ux = 0, uy = 0, uz = 0}\nload = {on = "xmax", pressure = 1}\n'
GRID = "grid = {{cells = [{0}, {0}, {0}], spacing = 1}}\n"
MESH = 'mesh = {{shape = "box", cells = [{0}, {0}, {0}], size = [1, 1, 1]}}\n'
SURVEY = """physics = "acoustic"
grid = {{points = [{0}, {0}], spacing = 10}}
material = {{velocity = 2000}}
wave = {{step = 0.002, samples = {1}, wavelet = {{ricker = 10}}, fastest = 2200}}
shot = {{sources = [[0, 0], [50, 0]], receivers = [[70, 0], [0, 70]], separate = true}}
"""
# The output, and the tiny and the large size.
OPERATIONS = {
    "solve": ("nodal_values", 4, 64),
    "product": ("internal_forces", 4, 96),
    "homogenize": ("effective", 4, 32),
    "energy": ("strain_energy", 2, 48),
    "propagate": ("traces", 8, 400),
}


def problem_of(name: str, size: int) -> tuple[str, type[fg.Network]]:
    if name == "propagate":
        return SURVEY.format(size, 4 * size), fg.WaveNetwork
    if name == "homogenize":
        return 'task = "homogenize"\n' + SOLID + GRID.format(size), fg.UnitCell
    if name == "energy":
        return SOLID + HELD + MESH.format(size), fg.MeshNetwork
    return SOLID + HELD + GRID.format(size), fg.VoxelNetwork


def inputs_of(name: str, network: fg.Network) -> dict[str, Any]:
    random = np.random.default_rng(0)
    if name == "propagate":
        return {"velocity": random.uniform(1900, 2100, network.node_shape).astype(np.float32)}
    inputs = {MODULUS: random.uniform(1, 2, network.cell_shape)}
    if name in ("product", "energy"):
        inputs["nodal_values"] = np.moveaxis(random.random((3, *network.node_shape)), 0, -1)
    return inputs


def least_seconds(work: Callable[[], object]) -> float:
    """As `least_seconds` in measure.hpp."""
    work()
    least, calls, began = math.inf, 0, time.perf_counter()
    while calls < 3 or time.perf_counter() - began < 0.4:
        start = time.perf_counter()
        work()
        least, calls = min(least, time.perf_counter() - start), calls + 1
    return least


def callers(
    network: fg.Network, in_jax: fg.Network, output: str, inputs: dict[str, Any], gradient: bool
) -> Iterator[tuple[str, Callable[[], object]]]:
    tensors = {key: torch.from_numpy(each).requires_grad_(gradient) for key, each in inputs.items()}
    arrays = {
        key: jax.numpy.asarray(np.moveaxis(each, -1, 0) if key == "nodal_values" else each)
        for key, each in inputs.items()
    }

    def in_torch() -> object:
        (result,) = fieldgrad.torch.evaluate(network, [output], tensors)
        return gradient and torch.autograd.grad(result, list(tensors.values()), result.detach())

    def forward(given: dict[str, jax.Array]) -> jax.Array:
        return fieldgrad.jax.evaluate(in_jax, [output], given)[0]

    def backward(given: dict[str, jax.Array]) -> Any:
        result, pull = jax.vjp(forward, given)
        return pull(result)

    compiled = jax.jit(backward if gradient else forward)
    if not gradient:
        yield "NumPy", lambda: fieldgrad.numpy.evaluate(network, [output], inputs)
    yield "PyTorch", in_torch
    yield "JAX", lambda: jax.tree.leaves(compiled(arrays))[0].block_until_ready()


def compare(name: str, size: int, folder: Path) -> None:
    (text, kind), output = problem_of(name, size), OPERATIONS[name][0]
    file = folder / "problem.toml"
    file.write_text(text)
    network, in_jax = (kind(file, device="cpu", components_first=first) for first in (False, True))
    inputs = inputs_of(name, network)
    for key, array in inputs.items():
        np.save(folder / f"{key}.npy", array)
    for gradient in (False, True):
        command = [
            str(PROGRAM),
            "--device",
            "cpu",
            "call",
            str(file),
            output,
            *["--gradient"] * gradient,
        ]
        works, own = dict(callers(network, in_jax, output, inputs, gradient)), math.inf
        times = dict.fromkeys(works, math.inf)
        for _ in range(ROUNDS):
            own = min(own, json.loads(subprocess.check_output(command))["seconds"])
            times = {key: min(times[key], least_seconds(work)) for key, work in works.items()}
        cells = [
            f"{1e3 * times[key]:.3g}{' MISSED' * (times[key] > FACTOR * own + ALLOWANCE)}"
            if key in times
            else ""
            for key in ("NumPy", "PyTorch", "JAX")
        ]
        title = f"{name}, {size}{', with gradient' * gradient}"
        print(f"| {title} | {1e3 * own:.3g} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    print(f"Milliseconds on the CPU. The target is {FACTOR} times C++, plus {1e3 * ALLOWANCE}.\n")
    print("| Call | C++ | NumPy | PyTorch | JAX, under jit |\n| --- | --- | --- | --- | --- |")
    for chosen in sys.argv[1:] or OPERATIONS:
        for extent in OPERATIONS[chosen][1:]:
            with tempfile.TemporaryDirectory() as scratch:
                compare(chosen, extent, Path(scratch))
