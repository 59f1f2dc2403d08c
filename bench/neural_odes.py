"""One training step of a neural ODE on the CPU, beside torchdiffeq, diffrax and a plain JAX scan.

All get the same weights and data in float32, and must give the same gradient. Each time is the
least of several, for the loss, its gradient and Adam's update; compilation is left out. The scan
is shown at the quicker of keeping and recomputing its stages.

usage: neural_odes.py [--program PROGRAM] [--alone] [CASE...]
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A training step, which returns the gradient.
Step = Callable[[], Any]
FILTER = 5
RTOL, ATOL = 1e-5, 1e-6
END = 4.0


@dataclass(frozen=True)
class Case:
    """RK4 takes one step from each time to the next."""

    state: tuple[int, ...]
    width: int
    intervals: int
    adaptive: bool = False

    def arrays(self) -> tuple[list[Array], Array, Array, Array]:
        """The layers' weights and biases, the start, the target and the times."""
        chance = np.random.default_rng(0)
        first, inner = ((FILTER,), (1,)) if len(self.state) == 3 else ((), ())
        wide, narrow = self.width, self.state[1]
        layers = []
        for shape in [(wide, narrow, *first), (wide, wide, *inner), (narrow, wide, *inner)]:
            layers.append(chance.normal(size=shape) / np.sqrt(np.prod(shape[1:])))
            layers.append(0.1 * chance.normal(size=shape[0]))
        target = chance.normal(size=(self.intervals + 1, *self.state)).astype(np.float32)
        times = np.linspace(0, END, self.intervals + 1)
        return [each.astype(np.float32) for each in layers], target[0], target, times


CASES = {
    "small": Case((64, 2), 64, 32),
    "wide": Case((256, 16), 256, 32),
    "field": Case((16, 1, 128), 32, 32),
    "adaptive": Case((64, 2), 64, 32, adaptive=True),
}


def ours(program: str, case: Case, steps: int) -> dict[str, Any]:
    layers, start, target, times = case.arrays()
    weights = np.concatenate([each.ravel() for each in layers])
    arrays = {"weights": weights, "start": start, "target": target, "times": times}
    with tempfile.TemporaryDirectory() as folder:
        for name, array in arrays.items():
            np.save(f"{folder}/{name}.npy", array)
        command = [
            program,
            folder,
            str(case.width),
            str(0 if case.adaptive else END / steps),
            "cpu",
        ]
        result: dict[str, Any] = json.loads(subprocess.check_output(command))
        return result | {"gradient": np.load(f"{folder}/gradient.npy")}


def torch_steps(case: Case) -> Iterator[tuple[str, Step]]:
    import torch
    import torchdiffeq
    from torch.nn import functional

    layers, *others = case.arrays()
    weights = [torch.tensor(each, requires_grad=True) for each in layers]
    start, target, times = (torch.tensor(each, dtype=torch.float32) for each in others)
    adam = torch.optim.Adam(weights, lr=0, fused=True)

    def f(_: Any, y: Any) -> Any:
        layer: Any = functional.linear
        if y.ndim == 3:
            y, layer = functional.pad(y, (FILTER // 2,) * 2, "circular"), functional.conv1d
        return layer(layer(layer(y, *weights[:2]).tanh(), *weights[2:4]).tanh(), *weights[4:])

    def step() -> Any:
        adam.zero_grad()
        method = "dopri5" if case.adaptive else "rk4"
        states = torchdiffeq.odeint(f, start, times, method=method, rtol=RTOL, atol=ATOL)
        (states - target).square().mean().backward()
        adam.step()
        return [each.grad for each in weights]

    yield "torchdiffeq", step


def jax_steps(case: Case) -> Iterator[tuple[str, Step]]:
    import diffrax
    import jax
    import jax.numpy as jnp
    import optax

    layers, start, target, times = case.arrays()
    weights = [jnp.asarray(each) for each in layers]
    h = END / case.intervals

    # XLA's products are quicker than its convolutions here, so the stencil is a last axis.
    def f(_: Any, y: Any, w: Any) -> Any:
        x = y
        if y.ndim == 3:
            x = jnp.stack([jnp.roll(y[:, 0], FILTER // 2 - n, 1) for n in range(FILTER)], -1)
        for n in (0, 2, 4):
            x = x @ w[n].reshape(len(w[n]), -1).T + w[n + 1]
            x = jnp.tanh(x) if n < 4 else x
        return x.reshape(y.shape)

    class Rk4(diffrax.AbstractERK):  # type: ignore[misc]
        tableau = diffrax.ButcherTableau(
            c=np.array([0.5, 0.5, 1]),
            b_sol=np.array([1, 2, 2, 1]) / 6,
            b_error=np.zeros(4),
            a_lower=(np.array([0.5]), np.array([0, 0.5]), np.array([0, 0, 1.0])),
        )
        interpolation_cls = diffrax.ThirdOrderHermitePolynomialInterpolation.from_k

        def order(self, _: Any) -> int:
            return 4

    def with_diffrax(w: Any) -> Any:
        steps: dict[str, Any] = {"solver": Rk4(), "dt0": h, "max_steps": case.intervals}
        if case.adaptive:
            control = diffrax.PIDController(RTOL, ATOL)
            steps = {"solver": diffrax.Dopri5(), "dt0": None, "stepsize_controller": control}
        return diffrax.diffeqsolve(
            diffrax.ODETerm(f),
            t0=0,
            t1=END,
            y0=start,
            args=w,
            saveat=diffrax.SaveAt(ts=times),
            adjoint=diffrax.RecursiveCheckpointAdjoint(checkpoints=64),
            **steps,
        ).ys

    def with_scan(transform: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def solve(w: Any) -> Any:
            def rk4(y: Any, _: Any) -> Any:
                a = f(0, y, w)
                b = f(0, y + h / 2 * a, w)
                c = f(0, y + h / 2 * b, w)
                return (y + h / 6 * (a + 2 * (b + c) + f(0, y + h * c, w)),) * 2

            states = jax.lax.scan(transform(rk4), start, length=case.intervals)[1]
            return jnp.concatenate([start[None], states])

        return solve

    def training(solve: Callable[[Any], Any]) -> Step:
        adam = optax.adam(1e-3)
        state = adam.init(weights)

        @jax.jit
        def step(w: Any, moments: Any) -> Any:
            gradient = jax.grad(lambda w: jnp.mean((solve(w) - target) ** 2))(w)
            updates, moments = adam.update(gradient, moments)
            return gradient, optax.apply_updates(w, updates), moments

        return lambda: jax.block_until_ready(step(weights, state))[0]

    yield "diffrax", training(with_diffrax)
    if not case.adaptive:
        yield "JAX scan", training(with_scan(lambda step: step))
        yield "JAX scan", training(with_scan(jax.checkpoint))


def least_seconds(step: Step) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.4:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(program: str, name: str, alone: bool) -> None:
    case = CASES[name]
    result = ours(program, case, case.intervals)
    print(f"{name}: fieldgrad {1e3 * result['seconds']:.2f} ms on {result['device']}", flush=True)
    best: dict[str, float] = {}
    for peer, step in [] if alone else [*torch_steps(case), *jax_steps(case)]:
        gradient = np.concatenate([np.ravel(each) for each in step()])
        apart = np.linalg.norm(gradient - result["gradient"]) / np.linalg.norm(gradient)
        if not apart < 1e-2:
            raise SystemExit(f"{peer}'s gradient differs by {apart:.1e}")
        best[peer] = min(best.get(peer, np.inf), least_seconds(step))
    for peer, seconds in best.items():
        print(f"  {peer} {1e3 * seconds:.2f} ms, {seconds / result['seconds']:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[1] / "build/fieldgrad_ode_bench"
    parser.add_argument("--program", default=str(built))
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("cases", nargs="*", default=[*CASES, "memory"])
    arguments = parser.parse_args()
    for name in arguments.cases:
        if name != "memory":
            compare(arguments.program, name, arguments.alone)
            continue
        for steps in (100, 1000, 10_000, 30_000):
            peak = ours(arguments.program, Case((64, 2), 64, 1), steps)["peak_bytes"]
            print(f"memory: {steps:,} steps of RK4 take {peak:,} bytes")


if __name__ == "__main__":
    main()
