"""Writes counts.npy: 60 histories of Lotka and Volterra's prey and predators, with 1% of noise."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def per_day(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    prey, predators = counts.T
    return np.stack([prey * (0.008 - 4e-5 * predators), predators * (2e-7 * prey - 0.006)], axis=1)


chance = np.random.default_rng(0)
y = chance.uniform([15_000, 100], [50_000, 300], (60, 2))
days = []
for _ in range(1200):
    days.append(y)
    y = y + per_day(y + per_day(y) / 2)
states = np.stack(days[::30], axis=1)
np.save(Path(__file__).parent / "counts.npy", states * chance.normal(1, 0.01, states.shape))
