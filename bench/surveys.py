"""The wave workloads, for fieldgrad and for Deepwave.

usage: surveys.py NAME forward|gradient, which times Deepwave on the CPU's size and prints JSON.
"""

import json
import math
import resource
import statistics
import sys
import time
from dataclasses import dataclass
from typing import Any

SPACING, FREQUENCY, DELAY = 4.0, 25.0, 0.04
DENSITY = 2000.0
UNIT = 1e11  # A force that keeps Deepwave's elastic gradient within float.
SPEEDUP = 2
MEMORY_SAVING = 10


@dataclass(frozen=True)
class Survey:
    points: tuple[int, ...]  # With depth last.
    order: int
    full: tuple[int, int]  # Shots and steps.
    reduced: tuple[int, int]  # On a CPU, so that Deepwave's gradient fits in 16 GB.
    h100_peer: tuple[float, float, float]  # Seconds forward and with the gradient, and its bytes.
    h100_target: tuple[float, float] | None = None
    elastic: bool = False

    @property
    def step(self) -> float:
        return 3.70e-4 if len(self.points) == 2 else 3.02e-4

    def sources(self, shots: int) -> list[list[int]]:
        middle = [count // 2 for count in self.points[1:-1]]
        return [[(2 * n + 1) * self.points[0] // (2 * shots), *middle, 5] for n in range(shots)]

    def receivers(self) -> list[list[int]]:
        middle = [count // 2 for count in self.points[1:-1]]
        return [[x, *middle, 3] for x in range(0, self.points[0], max(self.points[0] // 300, 1))]

    def problem(self, shots: int, steps: int, memory: float = 0) -> str:
        # Deepwave's vertical forces and receivers lie half a spacing down.
        sources, receivers = (
            [[SPACING * i for i in (*point[:-1], point[-1] + self.elastic / 2)] for point in points]
            for points in (self.sources(shots), self.receivers())
        )
        depth = f"{'xyz'[len(self.points) - 1]} / {SPACING * (self.points[-1] - 1)}"
        speed = f"(1500 + 3000 * {depth})"
        physics, material, aims = "acoustic", f'velocity = "{speed}"', ""
        if self.elastic:
            physics, aims = "elastic-wave", "force = [0, 1]\ndirection = [0, 1]"
            material = f'vp = "{speed}", vs = "{speed} / 2", density = {DENSITY}'
        return f"""physics = "{physics}"
grid = {{points = {list(self.points)}, spacing = {SPACING}}}
material = [{{{material}}}]
shot = [{{sources = {sources}, receivers = {receivers}, separate = true}}]
[wave]
order = {self.order}
step = {self.step}
samples = {steps}
wavelet = {{ricker = {FREQUENCY}, delay = {DELAY}}}
memory = {memory}
{aims}
"""


GIB = 2.0**30
SURVEYS = {
    "W1": Survey((2301, 751), 4, (8, 2000), (2, 600), (0.311, 1.128, 56 * GIB)),
    "W2": Survey((600, 250), 4, (32, 2000), (4, 2000), (0.183, 0.546, 45.6 * GIB)),
    "W3": Survey((256, 128), 4, (4, 2000), (4, 2000), (0.0278, 0.0556, 1.6 * GIB)),
    "W4": Survey((256, 256, 256), 8, (1, 300), (1, 110), (0.277, 0.829, 34 * GIB), (0.09, 0.28)),
    "W5": Survey((600, 250), 4, (16, 1000), (4, 1000), (0.177, 0.471, 34 * GIB), elastic=True),
}


def deepwave_figures(survey: Survey, gradient: bool) -> dict[str, float]:
    import deepwave
    import torch

    # Without this, some of its threads crawl through denormal numbers.
    torch.set_flush_denormal(True)
    shots, steps = survey.reduced
    shape = survey.points[::-1]
    column = torch.linspace(1500, 4500, shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    velocity = column.expand(shape).contiguous().requires_grad_(gradient)
    sources = torch.tensor(survey.sources(shots)).flip(1)[:, None]
    receivers = torch.tensor(survey.receivers()).flip(1).repeat(shots, 1, 1)
    common = {"accuracy": survey.order, "pml_freq": FREQUENCY}
    medium = [velocity]
    if survey.elastic:
        for values in (velocity / 2, torch.full(shape, DENSITY)):
            medium.append(values.detach().requires_grad_(gradient))

    def acoustic() -> Any:
        wavelet = deepwave.wavelets.ricker(FREQUENCY, steps, survey.step, DELAY)
        amplitudes = wavelet.repeat(shots, 1, 1) / SPACING ** len(shape)
        return deepwave.scalar(
            velocity, SPACING, survey.step, amplitudes, sources, receivers, **common
        )[-1]

    def elastic() -> Any:
        # It records velocities, which for the wavelet's integral are the wavelet's displacements.
        late = torch.arange(steps) * survey.step - DELAY
        integral = late * torch.exp(-((math.pi * FREQUENCY * late) ** 2))
        return (
            deepwave.elastic(
                *deepwave.common.vpvsrho_to_lambmubuoyancy(*medium),
                SPACING,
                survey.step,
                source_amplitudes_y=UNIT * integral.repeat(shots, 1, 1) / SPACING ** len(shape),
                source_locations_y=sources,
                receiver_locations_y=receivers,
                **common,
            )[-2]
            / UNIT
        )

    times: list[float] = []
    while len(times) < 2 or (sum(times) < 5 and len(times) < 15):
        start = time.perf_counter()
        traces = elastic() if survey.elastic else acoustic()
        energy = traces.double().square().sum()
        scale = UNIT**2 if survey.elastic else 1
        answer = energy
        if gradient:
            answer = torch.autograd.grad(scale * energy, medium)[0].double().norm() / scale
        times.append(time.perf_counter() - start)
        del traces, energy
    return {
        "seconds": statistics.median_low(times[1:]),
        "answer": float(answer),
        "history_bytes": (12 if survey.elastic else 4)
        * shots
        * steps
        * math.prod(count + 40 for count in shape),
        "resident_bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    }


if __name__ == "__main__":
    print(json.dumps(deepwave_figures(SURVEYS[sys.argv[1]], sys.argv[2] == "gradient")))
