"""Measures surrogates: the five examples, and a training step beside PyTorch's.

usage: surrogates.py [examples] [steps] [--device cuda]
"""

import argparse
import time
import timeit
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import fieldgrad as fg
import numpy as np
import torch

EXAMPLES = Path(__file__).parent.parent / "examples"
# The published SMAPE in percent, over all nodes and over the free ones. The target is half.
PUBLISHED: dict[str, dict[str, tuple[float, float | None]]] = {
    "wire": {"displacement": (6.9, None)},
    "dam": {"temperature": (7.1, None)},
    "cantilever": {"stress_xx": (4.3, None), "displacement_x": (9.9, 2.78)},
    "beam": {"stress_xx": (3.73, None), "stress_yy": (3.94, None), "displacement_y": (2.48, None)},
    "notch": {"von_mises": (1.21, None), "displacement_y": (7.16, 4.43)},
}
MOST_SECONDS, MOST_MICROSECONDS = 60, 20
# Layers, channels of a convolution, and batch.
NETWORKS = [([64] * 3, 0, 128), ([256] * 3, 0, 256), ([1024] * 2, 0, 256), ([64] * 3, 4, 128)]
# The cantilever's nodes, the parameters that its network sees, and its values that vary.
NODES, SEEN, OUTPUTS = 135, 2, 924


def verdict(holds: bool) -> str:
    return "" if holds else "  MISSED"


def measure_example(name: str, device: str) -> None:
    start = time.perf_counter()
    model = fg.train_surrogate(EXAMPLES / f"surrogate-{name}/problem.toml", device=device).model
    seconds = time.perf_counter() - start
    random = np.random.default_rng(0)
    table = {
        k: random.uniform(p.low, p.high, (4000, *p.shape)) for k, p in model.parameters.items()
    }
    each = 1e6 * min(timeit.repeat(lambda: model.predict(table), number=1, repeat=9)) / 4000
    in_time = seconds <= MOST_SECONDS and each <= MOST_MICROSECONDS
    print(f"{name}: {seconds:.1f} s, then {each:.2f} us a sample{verdict(in_time)}")
    for field, (whole, free) in PUBLISHED[name].items():
        own, own_free = 100 * model.errors[field].smape, 100 * model.errors[field].smape_free
        halved = own <= whole / 2 and own_free <= (free or whole) / 2
        print(f"  {field}: SMAPE {own:.2g}%, of free values {own_free:.2g}%{verdict(halved)}")


def our_step(layers: list[int], channels: int, batch: int, device: str) -> float:
    """The median between two validations, each of which is counted too."""
    times: list[float] = []
    network: Any = {"kind": "convolutional", "channels": channels} if channels else {}
    steps = 400 if max(layers) > 256 else 1200
    fg.train_surrogate(
        EXAMPLES / "surrogate-cantilever/problem.toml",
        device=device,
        progress=lambda *_: times.append(time.perf_counter()),
        network={"layers": layers, **network},
        training={"samples": 512, "test_samples": 1, "steps": steps, "batch": batch, "rate": 1e-3},
    )
    return float(np.median(np.diff(times))) * len(times) / steps


def torch_step(layers: list[int], channels: int, batch: int, device: str) -> float:
    """The same network and batches with the MSE alone, and the quicker of two kinds of Adam."""
    nn = torch.nn
    parts: list[torch.nn.Module] = []
    if channels:
        parts = [nn.Conv1d(2 + SEEN, channels, 3, padding=1), nn.SiLU(), nn.Flatten()]
    for inputs, outputs in pairwise([channels * NODES or SEEN, *layers]):
        parts += [nn.Linear(inputs, outputs), nn.SiLU()]
    network = nn.Sequential(*parts, nn.Linear(layers[-1], OUTPUTS)).to(device)
    x = torch.randn((512, 2 + SEEN, NODES) if channels else (512, SEEN), device=device)
    y = torch.randn(512, OUTPUTS, device=device)
    rows = torch.randperm(512, device=device)[:batch]

    def steps(adam: torch.optim.Adam) -> float:
        start = time.perf_counter()
        for _ in range(10):
            adam.zero_grad()
            loss = nn.functional.mse_loss(network(x[rows]), y[rows])
            torch.autograd.backward(loss)
            adam.step()
        loss.item()
        return (time.perf_counter() - start) / 10

    adams = [torch.optim.Adam(network.parameters(), fused=fused) for fused in (False, True)]
    return min(float(np.median([steps(adam) for _ in range(11)])) for adam in adams)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["examples", "steps"])
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", fg.Note)
    for name in PUBLISHED if "examples" in arguments.parts else ():
        measure_example(name, arguments.device)
    for network in NETWORKS if "steps" in arguments.parts else ():
        ours, peer = (step(*network, arguments.device) for step in (our_step, torch_step))
        wanted = 1 if arguments.device == "cpu" else 2
        print(
            f"{network}: {1e3 * ours:.3g} ms, PyTorch {torch.__version__} {1e3 * peer:.3g} ms, "
            f"ratio {peer / ours:.2f}{verdict(peer >= wanted * ours)}"
        )


if __name__ == "__main__":
    main()
