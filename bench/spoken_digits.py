"""The analog RNN beside linear classifiers, on recordings of the Free Spoken Digit Dataset.

usage: spoken_digits.py FOLDER [--test]

Takes 5-19 are validated in three folds. With --test, they are trained on and takes 0-4 are scored.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import fieldgrad as fg
import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
Method = Callable[[Mask, Mask], int]

FILES = sorted(Path(sys.argv[1]).glob("*.wav"))
TAKES = np.array([int(file.stem.split("_")[2]) for file in FILES])
LABELS = np.unique([file.stem.split("_")[0] for file in FILES], return_inverse=True)[1]
FOLDS = [
    ((fold != TAKES // 5) & np.isin(TAKES // 5, (1, 2, 3)), fold == TAKES // 5)
    for fold in (1, 2, 3)
]


def analog(train: Mask, test: Mask) -> int:
    def files(mask: Mask) -> list[Path]:
        return [FILES[n] for n in np.flatnonzero(mask)]

    result = fg.train(recordings={"train": files(train), "test": files(test)})
    assert result.test is not None
    print(f"  {result.figures['timings']['solve']:.1f} s, confusion {result.test['confusion']}")
    return int(np.trace(result.test["confusion"]))


def band_shares(file: Path, bands: int) -> Numbers:
    samples = np.asarray(fg.read_wav(file)["samples"], float)
    power = np.abs(np.fft.rfft(samples - samples.mean(), 1 << 15)[1:]) ** 2
    return np.array(power.reshape(bands, -1).sum(axis=1) / power.sum())


def logistic(features: Numbers, ridge: float) -> Method:
    def right(train: Mask, test: Mask) -> int:
        x = (features - features[train].mean(axis=0)) / features[train].std(axis=0)
        x = np.column_stack([x, np.ones(len(x))])
        known, wanted = x[train], np.eye(LABELS.max() + 1)[LABELS[train]]
        # Newton's steps with Boehning's bound on the Hessian.
        inverse = np.linalg.inv(known.T @ known / 2 + ridge * np.eye(x.shape[1]))
        weights = np.zeros((x.shape[1], wanted.shape[1]))
        for _ in range(3000):
            scores = known @ weights
            shares = np.exp(scores - scores.max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            weights -= inverse @ (known.T @ (shares - wanted) + ridge * weights)
        return int(((x[test] @ weights).argmax(axis=1) == LABELS[test]).sum())

    return right


def validated(method: Method) -> float:
    return sum(method(*fold) for fold in FOLDS) / sum(int(test.sum()) for _, test in FOLDS)


def linear(transform: Callable[[Numbers], Numbers]) -> Method:
    """With the bands and the ridge that validate best."""
    tables = [np.array([band_shares(file, bands) for file in FILES]) for bands in (8, 16, 32, 64)]
    ridges = (0.01, 0.1, 1, 10)
    return max((logistic(transform(x), ridge) for x in tables for ridge in ridges), key=validated)


for name, method in {
    "analog RNN": analog,
    "linear, on band energies": linear(np.asarray),
    "linear, on their logarithms": linear(np.log),
}.items():
    print(f"{name}: {validated(method):.1%} in validation")
    if "--test" in sys.argv:
        tested = TAKES < 5
        print(f"{name}: {method(~tested & (TAKES < 20), tested)} of {tested.sum()} test takes")
