"""Times the steps of a 3D cantilever's design, beside torch-fem on the CPU. Prints JSON.

usage: design.py PROGRAM [--device cpu|cuda] [--cells X Y Z] [--no-peer]

fieldgrad's time is that of 100 steps and the final solve, over 100. torch-fem's is for one
assembly, solve and sensitivity, on the designs after 10 and 100 steps, with no filter or update.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

STEPS = 100
FLOOR = 1e-6
# Relative. It is the error that fieldgrad's steps aim for.
AGREEMENT = 1e-5


def run(arguments: argparse.Namespace, steps: int) -> tuple[dict[str, Any], Any]:
    with tempfile.TemporaryDirectory() as name:
        problem = Path(name) / "problem.toml"
        problem.write_text(f"""task = "optimize"
physics = "elasticity"
grid = {{cells = {arguments.cells}, spacing = 1}}
material = [{{E = 1, nu = 0.3}}]
fix = [{{on = "xmin", ux = 0, uy = 0, uz = 0}}]
load = [{{on = {{where = "x == {arguments.cells[0]} && z == 0"}}, force = [0, 0, -1]}}]
design = {{volume = 0.2, floor = {FLOOR}}}
optimizer = {{iterations = {steps}}}
output = {{formats = ["npy"]}}
""")
        command = [arguments.program, "run", problem, "--device", arguments.device]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        results = problem.parent / "results"
        return json.loads((results / "result.json").read_text()), np.load(results / "density.npy")


def peer(density: Any, expected: float) -> dict[str, float]:
    """Seconds for each preconditioner, at the loosest tolerance that gives the same compliance."""
    import torch
    from torchfem import Solid
    from torchfem.materials import IsotropicElasticity3D
    from torchfem.mesh import cube_hexa
    from torchfem.sparse import ConvergenceError, sparse_solve

    torch.set_default_dtype(torch.float64)
    cells = density.shape[::-1]
    nodes, elements = cube_hexa(*(count + 1 for count in cells), *map(float, cells))
    nodes = nodes.round()
    beam = Solid(nodes, elements, IsotropicElasticity3D(1.0, 0.3))
    x, y, z = nodes[elements].mean(dim=1).long().T
    factors = FLOOR + (1 - FLOOR) * torch.from_numpy(density)[z, y, x] ** 3
    held = (nodes[:, 0] == 0).repeat_interleave(3).nonzero().ravel()
    forces = torch.zeros_like(nodes)
    edge = (nodes[:, 0] == cells[0]) & (nodes[:, 2] == 0)
    forces[edge, 2] = -(1 - 0.5 * (nodes[edge, 1] % cells[1] == 0)) / cells[1]
    full, motions = beam.k0(), beam.near_null_space()

    def step(preconditioner: str, tolerance: float) -> float:
        """Its own `solve` would integrate the elements again, which takes longer."""
        matrix = beam.assemble_matrix(factors[:, None, None] * full, held)
        u = sparse_solve(matrix, forces.ravel(), motions, tolerance, None, "cg", preconditioner)[0]
        local = u.reshape(-1, 3)[elements].flatten(1)
        return float(factors @ ((local @ full[0]) * local).sum(dim=1))

    seconds = {}
    for preconditioner in ("amg", "jacobi"):
        for tolerance in (1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 1e-4, 1e-5):
            start = time.perf_counter()
            try:
                error = abs(step(preconditioner, tolerance) / expected - 1)
            except ConvergenceError:
                break
            if error < AGREEMENT:
                seconds[f"{preconditioner}, {tolerance:g}"] = time.perf_counter() - start
                break
    if not seconds:
        raise SystemExit("torch-fem gives another compliance")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cells", type=int, nargs=3, default=[64, 32, 32])
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()

    result, density = run(arguments, STEPS)
    step = result["timings"]["solve"] / result["iterations"]
    figures = {
        "device": result["device"],
        "step_seconds": step,
        "total_seconds": result["timings"]["total"],
        "mean_iterations": statistics.mean(result["solver_iterations"]),
        "most_iterations": max(result["solver_iterations"]),
        "peak_bytes": result["peak_bytes"],
    }
    if not arguments.no_peer:
        designs = [run(arguments, 10), (result, density)]
        figures["torch-fem"] = [peer(field, own["compliance"]) for own, field in designs]
        figures["speedup"] = min(min(times.values()) for times in figures["torch-fem"]) / step
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
