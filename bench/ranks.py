"""Times one rank and several, with one thread each, from the launch to the files. Prints a table.

usage: ranks.py PROGRAM [NAME...] [--ranks N] [--repeats N] [--launcher COMMAND] [--device cuda]

It fails if their answers differ, or if two ranks run "survey" less than 1.7 times as fast as one.
The model is that of docs/mpi.md.
"""

import argparse
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from surveys import SURVEYS

SPEEDUP = 1.7
AGREEMENT = 1e-6  # Sums over shots in float differ with their order.
OUTPUT = '[output]\nformats = ["npy"]\n'
# The grid, shots and steps. In the first the waves have time to fill most of the grid, and the last
# writes much for its work.
WAVES = {"survey": ("W1", 8, 5000), "gradient": ("W2", 32, 2000), "traces": ("W2", 128, 2000)}
CELL = """task = "homogenize"
physics = "elasticity"
grid = {cells = [160, 160, 160], spacing = 1}
material = [{E = "5.5 + 4.5 * sign(sin(x / 8.5) * sin(y / 8.5) * sin(z / 8.5) - 0.2)", nu = 0.3}]
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    result: dict[str, Any]


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def run(program: list[str], problem: Path, device: str, repeats: int = 1) -> Run:
    """The median one."""
    runs = []
    for _ in range(repeats):
        seconds = timed([*program, "run", str(problem), "--device", device])
        runs.append(Run(seconds, json.loads((problem.parent / "results/result.json").read_text())))
    return sorted(runs, key=lambda one: one.seconds)[repeats // 2]


def prepare(name: str, problem: Path, arguments: argparse.Namespace) -> int:
    """Returns the pieces that there are to share."""
    if name == "homogenize":
        problem.write_text(CELL + OUTPUT)
        return 6
    grid, shots, steps = WAVES[name]
    survey = SURVEYS[grid].problem(shots, steps) + OUTPUT
    problem.write_text(survey)
    if name == "gradient":
        run([arguments.program], problem, arguments.device)
        (problem.parent / "results/traces.npy").rename(problem.parent / "seen.npy")
        start = survey.index('velocity = "')
        unknown = 'velocity = {unknown = "field", start = 2500}'
        survey = survey[:start] + unknown + survey[survey.index("}]", start) :]
        problem.write_text(f'task = "gradient"\n{survey}[measured]\ntraces = "seen.npy"\n')
    return shots


def answer(name: str, problem: Path, last: Run) -> Any:
    if name == "homogenize":
        return np.array(last.result["effective"])
    file = "gradient_velocity.npy" if name == "gradient" else "traces.npy"
    return np.load(problem.parent / "results" / file)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("names", nargs="*", default=[*WAVES, "homogenize"])
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--launcher", default="mpirun")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_intermixed_args()
    team = [*shlex.split(arguments.launcher), "-n", str(arguments.ranks), arguments.program]
    launch = statistics.median(timed([*team, "--version"]) for _ in range(3))

    print(f"A launch takes {launch:.2f} s.")
    print("| Task | Pieces | One rank | Shared | Messages | Moving | Model | Measured | Ratio |")
    print("| --- " * 9 + "|")
    missed = False
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as folder:
            problem = Path(folder) / "problem.toml"
            pieces = prepare(name, problem, arguments)
            one = run([arguments.program], problem, arguments.device, arguments.repeats)
            expected = answer(name, problem, one)
            many = run(team, problem, arguments.device, arguments.repeats)
            apart = np.linalg.norm(answer(name, problem, many) - expected)
        if not apart <= AGREEMENT * np.linalg.norm(expected):
            sys.exit(f"{name}: the answers differ")
        shared, traffic = one.result["timings"]["solve"], many.result["ranks"]
        own = shared * math.ceil(pieces / arguments.ranks) / pieces
        model = launch + one.seconds - shared + own + traffic["moving"]
        ratio = one.seconds / many.seconds
        missed |= name == "survey" and arguments.ranks == 2 and ratio < SPEEDUP
        print(
            f"| {name} | {pieces} | {one.seconds:.2f} s | {shared:.2f} s "
            f"| {traffic['bytes'] / 1e6:.0f} MB | {traffic['moving']:.3f} s | {model:.2f} s "
            f"| {many.seconds:.2f} s | {ratio:.2f} |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
