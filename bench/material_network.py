"""Measures what docs/performance.md reports of material networks.

    material_network.py [NAME | IMAGE.npy ...]

For each microstructure it trains on default settings. It then times the network beside a
homogenisation and beside the same tree in PyTorch, and checks a plastic cycle on a full field.
"""

import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import fieldgrad as fg
import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[Any]
PAIRS = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]
METAL: dict[str, Any] = {
    "E": 70e3,
    "nu": 0.33,
    "plasticity": {"yield_stress": 100, "hardening": 2000},
}
CERAMIC = {"E": 380e3, "nu": 0.22}
CYCLE = [{"strain": {"xx": 0.01}, "steps": 5}, {"strain": {"xx": -0.01}, "steps": 5}]


def balls(cells: int, dimension: int, count: int, fraction: float) -> Array:
    """Periodic, at random places, and apart by a tenth of their diameter."""
    radius = (fraction / count / (np.pi if dimension == 2 else 4 * np.pi / 3)) ** (1 / dimension)
    random = np.random.default_rng(11)
    centres = [np.full(dimension, 0.5)]
    while len(centres) < count:
        trial = random.random(dimension)
        if np.linalg.norm((trial - centres + 0.5) % 1 - 0.5, axis=-1).min() > 2.2 * radius:
            centres.append(trial)
    points = np.moveaxis(np.indices((cells,) * dimension) + 0.5, 0, -1)[..., None, :] / cells
    return np.array(np.linalg.norm((points - centres + 0.5) % 1 - 0.5, axis=-1).min(-1) < radius)


def blobs(cells: int, dimension: int, width: float, fraction: float) -> Array:
    noise = np.fft.fftn(np.random.default_rng(12).normal(size=(cells,) * dimension))
    waves = np.array(np.meshgrid(*[np.fft.fftfreq(cells)] * dimension))
    field = np.fft.ifftn(noise * np.exp(-2 * (np.pi * width) ** 2 * (waves**2).sum(0))).real
    return np.array(field > np.quantile(field, 1 - fraction))


# Odd sizes suit the Fourier solver. The second phase of "pores" is void.
IMAGES: dict[str, Callable[[], Array]] = {
    "sphere": lambda: balls(23, 3, 1, 0.25),
    "pores": lambda: balls(23, 3, 3, 0.2),
    "blobs": lambda: blobs(23, 3, 2.5, 0.35),
    "fibres": lambda: np.repeat(balls(63, 2, 8, 0.35)[None], 3, axis=0),
    "discs": lambda: balls(95, 2, 12, 0.35),
    "islands": lambda: blobs(95, 2, 4, 0.4),
}


def seconds(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, number=number, repeat=3)) / number


def jump_maps(normals: Array) -> Array:
    """From a to sym(a n') in Mandel's form."""
    maps = np.zeros((*normals.shape[:-1], 6, 3))
    for m, (i, j) in enumerate(PAIRS):
        maps[..., m, i] = normals[..., j] * (1 if i == j else 0.5**0.5)
        maps[..., m, j] = normals[..., i] * (1 if i == j else 0.5**0.5)
    return maps


def full_field(image: Array, second: dict[str, Any], strains: Array) -> Array:
    """The stress xx of METAL around an elastic phase, for each strain xx and no other stress.

    This is Fourier-Galerkin with Newton and conjugate gradients, and uses nothing of fieldgrad.
    """
    flat = image.ndim == 2
    image = image[None] if flat else image
    young, nu = (np.where(image, second[k], METAL[k])[..., None] for k in ("E", "nu"))
    bulk, shear = young / (3 - 6 * nu), young / (2 + 2 * nu)
    limit, hardening = np.where(image, np.inf, 100)[..., None], 2000
    one = np.array([1.0, 1, 1, 0, 0, 0])
    frequencies = [*map(np.fft.fftfreq, image.shape[:2]), np.fft.rfftfreq(image.shape[2])]
    maps = jump_maps(np.stack(np.meshgrid(*frequencies, indexing="ij")[::-1], -1))
    projector = maps @ np.linalg.pinv(maps)
    projector[0, 0, 0] = np.diag([0, 1, 0, 0, 0, 1] if flat else [0, 1, 1, 1, 1, 1])

    def project(field: Array) -> Array:
        waves = np.fft.rfftn(field, axes=(0, 1, 2)).view(float).reshape(*maps.shape[:3], 6, 2)
        return np.fft.irfftn((projector @ waves).view(complex)[..., 0], image.shape, (0, 1, 2))

    strain, plastic = np.zeros((2, *image.shape, 6))
    total = np.zeros_like(bulk)

    def respond(at: Array) -> tuple[Array, Array, Array, Array]:
        volume = (at @ one)[..., None]
        trial = 2 * shear * (at - volume * one / 3 - plastic)
        size = np.linalg.norm(trial, axis=-1, keepdims=True) + 1e-30
        flow = np.maximum(1.5**0.5 * size - limit - hardening * total, 0) / (3 * shear + hardening)
        share = 6**0.5 * shear * flow / size
        return bulk * volume * one + (1 - share) * trial, trial / size, flow, share

    stresses = []
    for mean in strains:
        strain[..., 0] += mean - strain[..., 0].mean()
        for _ in range(50):
            stress, along, flow, share = respond(strain)
            residual = -project(stress)
            if np.linalg.norm(residual) < 1e-3 * np.linalg.norm(stress):
                break
            secant = 2 * shear * (1 - share)
            soft = 2 * shear * (flow > 0) * (3 * shear / (3 * shear + hardening) - share) * along
            direction, square = residual, np.vdot(residual, residual)
            step, enough = np.zeros_like(strain), 1e-2 * square
            while square > enough:
                product = project(
                    secant * direction
                    + (bulk - secant / 3) * (direction @ one)[..., None] * one
                    - soft * np.einsum("...i,...i", along, direction)[..., None]
                )
                length = square / np.vdot(direction, product)
                step += length * direction
                residual = residual - length * product
                last, square = square, np.vdot(residual, residual)
                direction = residual + square / last * direction
            while np.vdot(respond(strain + step)[0] + stress / 2, step) > 0:
                step /= 2
            strain += step
        else:
            raise RuntimeError("the full field has not converged")
        plastic += 1.5**0.5 * flow * along
        total += flow
        stresses.append(stress[..., 0].mean())
    return np.array(stresses)


def in_torch(network: fg.MaterialNetwork) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
    """The same tree, with all laminates of one height in one batch."""
    parts = network.parts
    size = len(network.components)
    engineering = jump_maps(np.eye(3)) * np.array([1, 1, 1, 2**0.5, 2**0.5, 2**0.5])[:, None]
    unit = torch.tensor(engineering if size == 6 else engineering[:2, [0, 1, 5], :2])
    heights = [0, 0]
    for first, second in parts:
        heights.append(1 + max(heights[first], heights[second]))
    levels = [np.flatnonzero(np.equal(heights[2:], n)) for n in range(1, heights[-1] + 1)]

    def forward(weights: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        found = dict(enumerate(pairs.unbind(1)))
        for level in levels:
            first, second = (torch.stack([found[k] for k in side]) for side in parts[level].T)
            c, normals = weights[level, 0, None, None, None], weights[level, 1:]
            maps = torch.einsum("kd,dmi->kmi", normals, unit)[:, None]
            parallel = (normals == 0).all(1)[:, None, None, None] * torch.eye(len(unit))
            gaps = maps.mT @ (first - second)
            acoustic = maps.mT @ ((1 - c) * first + c * second) @ maps + parallel
            relief = gaps.mT @ torch.linalg.solve(acoustic, gaps)
            mixed = c * first + (1 - c) * second - c * (1 - c) * relief
            found.update(zip(level + 2, mixed.unbind(), strict=True))
        return found[len(parts) + 1]

    return forward


def compare_steps(network: fg.MaterialNetwork) -> None:
    size = len(network.components)
    roots = np.random.default_rng(0).normal(size=(350, 2, size, size))
    pairs = roots @ roots.swapaxes(2, 3) + np.eye(size)
    forward, weights = in_torch(network), torch.tensor(network.weights, requires_grad=True)

    def ours() -> Array:
        return network.gradients(pairs, network(pairs))[0]

    def theirs() -> Array:
        loss = forward(weights, torch.from_numpy(pairs)).square().sum() / 2
        return torch.autograd.grad(loss, weights)[0].numpy()

    difference = np.linalg.norm(ours() - theirs()) / np.linalg.norm(ours())
    print(
        f"  loss and gradient for 350 pairs: {1e3 * seconds(ours, 3):.2f} ms, and "
        f"{1e3 * seconds(theirs, 1):.0f} ms in PyTorch; they differ by {difference:.0e}"
    )


def measure(name: str) -> None:
    image = IMAGES[name]() if name in IMAGES else np.load(name)
    second: dict[str, Any] = {"void": True} if name == "pores" else CERAMIC
    elastic = [{"E": METAL["E"], "nu": METAL["nu"]}, second]
    problem = {
        "physics": "elasticity",
        "plane": "strain" if image.ndim == 2 else None,
        "grid": {"image": image, "spacing": 1},
        "material": [{"label": n, **own} for n, own in enumerate(elastic)],
    }
    learned = fg.train_material_network(problem, device="cpu")
    network, figures = learned.model, learned.figures
    test, timings = figures["test"], figures["timings"]
    print(
        f"{name} {image.shape}: {figures['leaves']} leaves; {timings['samples']:.1f} s of samples, "
        f"{timings['train']:.1f} s for {figures['iterations']} iterations\n"
        f"  test error {test['mean_error']:.2%}, at most {test['max_error']:.2%}, for the worst "
        f"strain {test['mean_worst_strain_error']:.2%}; "
        f"stated {figures['stated']['mean_error']:.2%}"
    )
    print(
        f"  a stiffness: {1e6 * seconds(lambda: network.stiffness(material=elastic), 100):.0f} us, "
        f"and {1e3 * seconds(lambda: fg.homogenize(problem, device='cpu'), 1):.1f} ms to homogenise"
    )
    compare_steps(network)

    start = time.perf_counter()
    path = network.follow(material=[METAL, second], path=CYCLE)
    middle = time.perf_counter()
    # Fourier's method needs some stiffness in pores.
    inside = {"E": 35, "nu": 0} if name == "pores" else second
    exact = full_field(image, inside, path.strain[1:, 0])
    error = (path.stress[1:, 0] - exact) / np.abs(exact).max()
    print(
        f"  a plastic cycle: {1e3 * (middle - start):.1f} ms, and "
        f"{time.perf_counter() - middle:.1f} s as a full field; the stress is off by "
        f"{error[4]:+.1%} of its peak at 1% strain, and at most {np.abs(error).max():.1%}; "
        f"that tree's test error is {figures['plastic_tree_test']['mean_error']:.2%}"
    )


if __name__ == "__main__":
    for each in sys.argv[1:] or IMAGES:
        measure(each)
