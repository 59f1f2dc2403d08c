"""Times one peer on one workload, and prints JSON. usage: peers.py NAME [IMAGE]

Times run from arrays in memory to the answer, after a small solve that loads every module.
"""

import json
import resource
import sys
import time
from collections.abc import Callable

import numpy as np


def torch_fem(size: int, gradient: bool = False) -> float:
    """The reaction of a clamped and stretched cube, with the peer's default AMG.

    Or the norm of the gradient of its squared displacements, for each element's modulus.
    """
    import torch
    from torchfem import Solid
    from torchfem.materials import IsotropicElasticity3D
    from torchfem.mesh import cube_hexa

    torch.set_default_dtype(torch.float64)
    nodes, elements = cube_hexa(size + 1, size + 1, size + 1)
    modulus = torch.full((len(elements),) if gradient else (), 1000.0, requires_grad=gradient)
    cube = Solid(nodes, elements, IsotropicElasticity3D(modulus, torch.full_like(modulus, 0.3)))
    pulled = nodes[:, 0] == 1.0
    cube.constraints[nodes[:, 0] == 0.0, :] = True
    cube.constraints[pulled, 0] = True
    cube.displacements[pulled, 0] = 0.1
    varied = modulus if gradient else None
    u, forces = cube.solve(method="cg", stol=1e-7, rtol=1e-6, differentiable_parameters=varied)[:2]
    if not gradient:
        return float(forces[pulled, 0].sum())
    return float(torch.autograd.grad(u.square().sum(), modulus)[0].norm())


def scikit_fem(size: int) -> float:
    """The same, with smoothed aggregation that knows the rigid motions."""
    import pyamg
    import skfem
    from skfem.models.elasticity import lame_parameters, linear_elasticity

    mesh = skfem.MeshHex.init_tensor(*[np.linspace(0, 1, size + 1)] * 3)
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=3)
    stiffness = linear_elasticity(*lame_parameters(1000.0, 0.3)).assemble(basis)
    dofs, points = basis.nodal_dofs, mesh.p
    pulled = dofs[0, points[0] == 1]
    u = np.zeros(basis.N)
    u[pulled] = 0.1
    motions = np.zeros((basis.N, 6))
    for c in range(3):
        motions[dofs[c], c] = 1
        motions[dofs[(c + 1) % 3], 3 + c] = -points[(c + 2) % 3]
        motions[dofs[(c + 2) % 3], 3 + c] = points[(c + 1) % 3]
    held = np.concatenate([dofs[:, points[0] == 0].ravel(), pulled])
    matrix, load = skfem.enforce(stiffness, -(stiffness @ u), D=held)
    solver = pyamg.smoothed_aggregation_solver(matrix.tobsr(blocksize=(3, 3)), B=motions)
    u += solver.solve(load, tol=1e-7, accel="cg")
    return float((stiffness @ u)[pulled].sum())


def taufactor(size: int) -> float:
    """The heat flow through an image's pores, by finite volumes, with the peer's defaults."""
    import taufactor

    pores = (np.load(sys.argv[2])[:size, :size, :size] == 0).astype(np.uint8)
    solver = taufactor.Solver(pores, device="cpu")
    solver.solve(verbose=False)
    return float(np.ravel(solver.D_eff)[0]) * len(pores)


PEERS: dict[str, tuple[Callable[[int], float], int, int]] = {
    "torch-fem": (torch_fem, 8, 64),
    "torch-fem/gradient": (lambda size: torch_fem(size, gradient=True), 8, 64),
    "scikit-fem": (scikit_fem, 8, 64),
    "TauFactor": (taufactor, 32, sys.maxsize),
}

if __name__ == "__main__":
    work, small, full = PEERS[sys.argv[1]]
    work(small)
    start = time.perf_counter()
    answer = work(full)
    seconds = time.perf_counter() - start
    resident = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"seconds": seconds, "answer": answer, "resident_bytes": resident}))
