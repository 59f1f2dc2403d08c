"""Times the strain energy of linear tetrahedra and both of its gradients under jax.jit.

usage: jax_energy.py FOLDER, which holds nodes.npy, values.npy and cells.npy. It prints JSON.
Of the two ways to write it, the quicker counts.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

MU, LAMBDA = 1000 / 2.6, 300 / 0.52


def by_matrices(u: Any, x: Any, cells: Any) -> Any:
    edges, changes = (field[cells[:, 1:]] - field[cells[:, :1]] for field in (x, u))
    normals = jnp.cross(edges[:, [1, 2, 0]], edges[:, [2, 0, 1]])
    determinant = (edges[:, 0] * normals[:, 0]).sum(1)
    gradient = (changes[..., None] * normals[:, :, None]).sum(1) / determinant[:, None, None]
    strain = (gradient + gradient.transpose(0, 2, 1)) / 2
    density = MU * (strain**2).sum((1, 2)) + LAMBDA / 2 * jnp.trace(strain, axis1=1, axis2=2) ** 2
    return (density * determinant).sum() / 6


def by_components(u: Any, x: Any, cells: Any) -> Any:
    axes = range(3)
    e, d = (
        [[field[cells[:, a + 1], i] - field[cells[:, 0], i] for i in axes] for a in axes]
        for field in (x, u)
    )
    n = [
        [e[a - 2][i - 2] * e[a - 1][i - 1] - e[a - 2][i - 1] * e[a - 1][i - 2] for i in axes]
        for a in axes
    ]
    determinant = sum(e[0][i] * n[0][i] for i in axes)
    g = [[sum(d[a][i] * n[a][j] for a in axes) for j in axes] for i in axes]
    square = sum((g[i][j] + g[j][i]) ** 2 for i in axes for j in axes)
    trace = sum(g[i][i] for i in axes)
    return jnp.sum((MU / 4 * square + LAMBDA / 2 * trace**2) / determinant) / 6


def measure(energy: Callable[..., Any], arrays: list[Any]) -> dict[str, float]:
    compiled = jax.jit(jax.value_and_grad(energy, (0, 1)))
    answer, (of_values, of_positions) = jax.block_until_ready(compiled(*arrays))
    times: list[float] = []
    while len(times) < 3 or sum(times) < 2:
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arrays))
        times.append(time.perf_counter() - start)
    return {
        "seconds": statistics.median(times),
        "answer": float(answer),
        "of_values": float((of_values**2).sum()),
        "of_positions": float((of_positions**2).sum()),
    }


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    folder = Path(sys.argv[1])
    given = [jnp.asarray(np.load(folder / f"{name}.npy")) for name in ("values", "nodes", "cells")]
    both = [measure(energy, given) for energy in (by_matrices, by_components)]
    print(json.dumps(min(both, key=lambda figures: figures["seconds"])))
