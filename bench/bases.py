"""Time against error for linear elements, C-HiDeNN and separated solutions, on the unit cube.

usage: bases.py [PROGRAM]
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
SPEEDUP = 10
SIDES = '["xmin", "xmax", "ymin", "ymax", "zmin", "zmax"]'
# The field of a point source outside the cube. It has no load, whose formula would take time.
SMOOTH = f"""material = {{conductivity = 1}}
fix = {{on = {SIDES}, temperature = "1 / sqrt((x + 0.2)^2 + (y + 0.1)^2 + (z + 0.3)^2)"}}
"""
INSIDE = "abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25 && abs(z - 0.5) < 0.25"
INCLUSION = f"""material = [{{conductivity = 1}}, {{where = "{INSIDE}", conductivity = 10}}]
fix = {{on = {SIDES}, temperature = 0}}
load = {{source = 1}}
"""
PROBES = np.array(list(itertools.product(np.arange(1, 8) / 8, repeat=3)))
LINEAR = [(cells, "") for cells in (32, 64, 128, 256)]
OTHERS = [
    (32, "order = 2"),
    *((cells, "order = 3") for cells in (16, 24, 32)),
    (16, "order = 5"),
    (256, "tolerance = 1e-2"),
    (256, "tolerance = 1e-3"),
    (32, "order = 3, tolerance = 1e-3"),
]


def run(program: str, problem: str, cells: int, basis: str) -> dict[str, Any]:
    """result.json, with its `seconds` and its temperatures at the probes as `found`."""
    separated = "tolerance" in basis
    output = f"probes = {PROBES.tolist()}" if separated else 'fields = "temperature"'
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "problem.toml").write_text(
            f'physics = "heat"\ngrid = {{cells = {[cells] * 3}, spacing = {1 / cells}}}\n{problem}'
            f'output = {{{output}, formats = ["npy"]}}\n'
            + ("" if separated else "solver = {tolerance = 1e-8}\n")
            + (f"basis = {{{basis}}}\n" if basis else "")
        )
        command = [program, "run", str(folder / "problem.toml"), "--output", str(folder / "out")]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        result: dict[str, Any] = json.loads((folder / "out/result.json").read_text())
        if separated:
            result["found"] = np.ravel(result["probes"]["temperature"])
        else:
            x, y, z = np.rint(PROBES * cells).astype(int).T
            result["found"] = np.load(folder / "out/temperature.npy")[z, y, x]
    result["seconds"] = sum(result["timings"].get(key, 0) for key in ("model", "setup", "solve"))
    return result


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else str(HERE.parent / "build" / "fieldgrad")
    rows = LINEAR + OTHERS
    smooth, holding = ([run(program, each, *row) for row in rows] for each in (SMOOTH, INCLUSION))

    exact = 1 / np.linalg.norm(np.add(PROBES, [0.2, 0.1, 0.3]), axis=1)
    errors = [np.linalg.norm(each["found"] - exact) / np.linalg.norm(exact) for each in smooth]
    # Aitken's extrapolation from the three finest grids of linear elements.
    a, b, c = (each["potential_energy"] for each in holding[1 : len(LINEAR)])
    energy = c - (c - b) ** 2 / (c - 2 * b + a)
    print("| Cells | `[basis]` | Smooth | Error | Inclusion | Error |\n" + "| --- " * 6 + "|")
    for (cells, basis), one, error, other in zip(rows, smooth, errors, holding, strict=True):
        print(
            f"| {cells}^3 | {basis} | {one['seconds']:.2g} s | {error:.1e} "
            f"| {other['seconds']:.2g} s | {abs(other['potential_energy'] / energy - 1):.1e} |"
        )

    finest = len(LINEAR) - 1
    quickest = min(
        each["seconds"]
        for (_, basis), each, error in zip(rows, smooth, errors, strict=True)
        if basis and "tolerance" not in basis and error <= errors[finest]
    )
    ratio = smooth[finest]["seconds"] / quickest
    verdict = "met" if ratio >= SPEEDUP else "MISSED"
    print(f"\nC-HiDeNN reaches the error of 256^3 {ratio:.0f} times as fast; {SPEEDUP}x: {verdict}")


if __name__ == "__main__":
    main()
