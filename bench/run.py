"""Checks each workload's answer, then prints its time beside its baseline's."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import surveys
import workloads
from workloads import Workload

HERE = Path(__file__).resolve().parent
COLUMNS = (
    "Workload",
    "Iterations",
    "Bytes/voxel",
    "Time",
    "Baseline",
    "Ratio",
    "Of copy",
    "Target",
)

Figures = dict[str, Any]


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def seconds(value: float) -> str:
    return f"{1e3 * value:.3g} ms" if value < 1 else f"{value:.3g} s"


def row(*cells: object) -> None:
    widths = (12, 10, 11, 24, 32, 6, 7, 16)
    print(
        "|", " | ".join(f"{c!s:{w}}" for c, w in zip(cells, widths, strict=True)), "|", flush=True
    )


def require(name: str, got: float, expected: float, within: float) -> None:
    if not abs(got - expected) <= within * (abs(expected) or 1):
        sys.exit(f"{name} is wrong: {got!r}, but {expected!r} is expected")


def traffic(work: Workload, iterations: float) -> float:
    """The bytes that the iterations must move if every pass reads and writes its arrays once."""
    c = work.components
    outer = 28 * c + 28 * c + 12 * c + 8  # Direction, residual and product.
    cycle = 8 * c + 4 + 3 * (12 * c + 8) + 16 * c + 8 + 13 * c + 4  # With both transfers.
    return iterations * work.size**3 * (outer + cycle * 1.3)  # The coarse levels add 30%.


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch
        copy = self.measure("copy")
        self.cuda: bool = copy["cuda"]
        self.bandwidth: float = copy["bytes_per_second"]
        self.done: dict[str, Figures] = {}
        print(f"{copy['device']}; copies at {self.bandwidth / 1e9:.0f} GB/s, reads and writes\n")

    def measure(self, *words: object) -> Figures:
        program = [self.arguments.program, "--device", self.arguments.device]
        return dict(json.loads(subprocess.check_output([*program, *map(str, words)])))

    def product(self, precision: str, size: int, sparse: bool) -> None:
        flags = ["--float"] * (precision == "float") + ["--sparse"] * sparse
        ours = self.measure("product", size, *flags)
        require("K1", ours["error"], 0, 1e-6 if precision == "float" else 1e-14)
        rate = ours["unknowns"] / ours["seconds"] / 1e9
        baseline = ratio = target = ""
        if sparse:
            speedup = ours["sparse_seconds"] / ours["seconds"]
            baseline, ratio = f"Eigen CSR {seconds(ours['sparse_seconds'])}", f"{speedup:.0f}"
            target = verdict(f"{workloads.SPARSE_SPEEDUP}x", speedup >= workloads.SPARSE_SPEEDUP)
        elif self.cuda:
            usual, wanted = workloads.H100_PRODUCT[precision]
            baseline, ratio = f"element matrix {usual} Gdof/s, H100", f"{rate / usual:.1f}"
            target = verdict(f"{wanted} Gdof/s", rate >= wanted)
        share = ours["bytes"] / ours["seconds"] / self.bandwidth
        name = f"K1/{precision}" if size == 256 else f"K1/{size}"
        row(
            name,
            "",
            "",
            f"{seconds(ours['seconds'])}, {rate:.3g} Gdof/s",
            baseline,
            ratio,
            f"{share:.0%}",
            target,
        )

    def write(self, work: Workload) -> Path:
        grid = f"cells = [{work.size}, {work.size}, {work.size}]"
        if work.image:
            image = self.scratch / f"{work.image}{work.size}.npy"
            if not image.exists():
                np.save(
                    image,
                    self.electrode() if work.image == "electrode" else workloads.spheres(work.size),
                )
            grid = f'image = "{image.name}"'
        spacing = 1 if work.image == "electrode" else 1 / work.size
        problem = self.scratch / "problem.toml"
        problem.write_text(f"{work.problem}grid = {{{grid}, spacing = {spacing}}}\n")
        return problem

    def electrode(self) -> Any:
        file = self.arguments.electrode
        if file.suffix == ".npy":
            return np.load(file) > 0
        import tifffile

        return tifffile.imread(file) > 0

    def run_peer(self, name: str) -> Figures:
        command = [sys.executable, str(HERE / "peers.py"), name, f"{self.scratch}/electrode256.npy"]
        return dict(json.loads(subprocess.check_output(command).splitlines()[-1]))

    def peer(self, name: str, work: Workload, problem: Path) -> float:
        if name == "Jacobi":
            theirs = self.measure("jacobi", problem, work.answer)
        else:
            theirs = self.run_peer(name)
        # TauFactor has another discretisation, in which cells that share only an edge do not touch.
        require(name, theirs["answer"], work.answer or 0, 0.2 if name == "TauFactor" else 1e-5)
        return float(theirs["seconds"])

    def job(self, work: Workload) -> None:
        problem = self.write(work)
        ours = self.done[work.name] = self.measure("job", problem)
        if work.answer is not None:
            require(work.name, ours["answer"], work.answer, work.within)
        time, target = ours["seconds"], ""
        baselines = []
        if self.cuda and work.h100_peer:
            baselines = [(f"{work.h100_peer[0]}, H100", work.h100_peer[1])]
        if self.cuda and work.h100_target:
            target = verdict(seconds(work.h100_target), time <= work.h100_target)
        if not self.cuda and not self.arguments.no_peers:
            baselines = [(name, self.peer(name, work, problem)) for name in work.cpu_peers]
            rivals = [theirs for name, theirs in baselines if name != "TauFactor"]
            if work.cpu_speedup:
                target = verdict(f"{work.cpu_speedup}x", min(rivals) >= work.cpu_speedup * time)
        cells = [
            (f"{name} {seconds(theirs)}", f"{theirs / time:.1f}") for name, theirs in baselines
        ] or [("", "")]
        share = traffic(work, ours["iterations"]) / time / self.bandwidth
        per_voxel = round(ours["peak_bytes"] / work.size**3)
        row(
            work.name,
            int(ours["iterations"]),
            per_voxel,
            seconds(time),
            *cells[0],
            f"{share:.0%}",
            target,
        )
        for other in cells[1:]:
            row("", "", "", "", *other, "", "")

    def gradient(self, work: Workload) -> None:
        problem = self.write(work)
        ours = self.measure("gradient", problem)
        require(f"{work.name}'s gradient along its moduli", ours["error"], 0, 1e-5)
        time, solve = ours["seconds"], self.measure("job", problem)["seconds"]
        most = workloads.MOST_SOLVES_PER_GRADIENT
        rows = [
            (
                f"our solve {seconds(solve)}",
                solve / time,
                verdict(f"{most} solves", time <= most * solve),
            )
        ]
        if self.cuda:
            wanted, peer = workloads.H100_GRADIENT[work.name]
            baseline = f"torch-fem, H100 {seconds(peer)}" if peer else ""
            rows.append((baseline, (peer or 0) / time, verdict(seconds(wanted), time <= wanted)))
        elif work.name == "S1" and not self.arguments.no_peers:
            theirs = self.run_peer("torch-fem/gradient")
            require("torch-fem's gradient", theirs["answer"], ours["answer"], 1e-4)
            mine, its = (f"{one['resident_bytes'] / 1e9:.3g} GB" for one in (ours, theirs))
            for name, key, target in (
                (f"torch-fem {seconds(theirs['seconds'])}", "seconds", workloads.GRADIENT_SPEEDUP),
                (f"its {its}, our {mine}", "resident_bytes", workloads.GRADIENT_MEMORY_SAVING),
            ):
                gain = theirs[key] / ours[key]
                rows.append((name, gain, verdict(f"{target}x", gain >= target)))
        per_voxel = round(ours["peak_bytes"] / work.size**3)
        first = (f"{work.name}/grad", int(ours["iterations"]), per_voxel, seconds(time))
        for n, (baseline, ratio, outcome) in enumerate(rows):
            row(
                *(first if n == 0 else [""] * 4),
                baseline,
                f"{ratio:.3g}" * (ratio > 0),
                "",
                outcome,
            )

    def energy(self, size: int) -> None:
        ours = self.measure("energy", size, self.scratch)
        time, cells = ours["seconds"], ["", "", "", ""]
        if self.cuda:
            name, peer = "JAX, H100", workloads.H100_JAX_ENERGY[size]
        elif not self.arguments.no_peers:
            command = [sys.executable, str(HERE / "jax_energy.py"), str(self.scratch)]
            theirs = json.loads(subprocess.check_output(command))
            for key in ("answer", "of_values", "of_positions"):
                require(f"H1's {key}", ours[key], theirs[key], 1e-9)
            name, peer = "JAX", theirs["seconds"]
        if self.cuda or not self.arguments.no_peers:
            target = verdict(
                f"{workloads.ENERGY_SPEEDUP}x", peer >= workloads.ENERGY_SPEEDUP * time
            )
            cells = [f"{name} {seconds(peer)}", f"{peer / time:.1f}", "", target]
        row(f"H1/{6 * size**3}", "", "", seconds(time), *cells)

    def waves(self, name: str) -> None:
        survey, problem = surveys.SURVEYS[name], self.scratch / "problem.toml"
        shots, steps = survey.full if self.cuda else survey.reduced
        theirs: Figures = {}
        for kind in ("forward", "grad", "tenth"):
            backward, label, speedup = kind != "forward", "Deepwave", surveys.SPEEDUP
            if self.cuda:
                label += ", H100"
                theirs = {"seconds": survey.h100_peer[backward]}
                theirs["history_bytes"] = survey.h100_peer[2]
            elif kind != "tenth" and not self.arguments.no_peers:
                command = [sys.executable, str(HERE / "surveys.py"), name]
                output = subprocess.check_output([*command, "gradient" if backward else kind])
                theirs = json.loads(output.splitlines()[-1])
            memory = 0
            if kind == "tenth":
                if not theirs:
                    return
                # Deepwave's time and memory grow with the steps, of which this takes all.
                more, steps = survey.full[1] / steps, survey.full[1]
                memory, speedup = more * theirs["history_bytes"] / surveys.MEMORY_SAVING, 1
                if more > 1:
                    label, theirs = "Deepwave, scaled", {"seconds": more * theirs["seconds"]}
            problem.write_text(survey.problem(shots, steps, memory))
            ours = self.measure("waves", problem, *["--gradient"] * backward)
            time, cells = ours["seconds"], ["", "", "", ""]
            if "answer" in theirs:
                require(f"{name}/{kind}", ours["answer"], theirs["answer"], 0.02)
            if theirs:
                peer = theirs["seconds"]
                target = verdict(f"{speedup}x", peer >= speedup * time)
                if self.cuda and survey.h100_target and kind != "tenth":
                    wanted = survey.h100_target[backward]
                    target = verdict(seconds(wanted), time <= wanted)
                cells = [f"{label} {seconds(peer)}", f"{peer / time:.1f}", "", target]
            held = f"{ours['peak_bytes'] / 1e6:.0f} MB"
            if backward and "resident_bytes" in theirs:
                cells[0] += f", {theirs['resident_bytes'] / 1e9:.2g} GB"
            row(f"{name}/{kind}", "", "", f"{seconds(time)}, {held}", *cells)

    def summarise(self) -> None:
        done = self.done
        print()
        if "S1/32" in done and "S1/128" in done:
            extra = done["S1/128"]["iterations"] - done["S1/32"]["iterations"]
            print(
                verdict(
                    f"{extra:.0f} more iterations at 128^3 than at 32^3",
                    extra <= workloads.MOST_EXTRA_ITERATIONS,
                )
            )
        if "S3" in done:
            held = done["S3"]["peak_bytes"] / 256**3
            print(
                verdict(
                    f"S3 holds {held:.0f} bytes per voxel", held <= workloads.MOST_BYTES_PER_VOXEL
                )
            )
        if "S2" in done and "S2/512" in done:
            growth = done["S2/512"]["seconds"] / done["S2"]["seconds"]
            print(
                verdict(
                    f"S2 takes {growth:.1f} times as long at 512^3", growth <= workloads.MOST_GROWTH
                )
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="such as K1, H1, W2, S2/heat or S1/grad (default: all, but S2/512 only on a GPU)",
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--program", default=HERE.parent / "build" / "fieldgrad_bench")
    parser.add_argument("--electrode", type=Path, help="TauFactor's electrode.tiff, for S4 and E")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        row(*COLUMNS)
        row(*["---"] * len(COLUMNS))
        if not arguments.names or "K1" in arguments.names:
            bench.product("float", 256, sparse=False)
            bench.product("double", 256, sparse=False)
            if not bench.cuda:
                bench.product("double", 64, sparse=True)
        for work in workloads.WORKLOADS:
            wanted = (
                work.name in arguments.names if arguments.names else work.size < 512 or bench.cuda
            )
            if wanted and work.image == "electrode" and not arguments.electrode:
                row(work.name, "", "", "needs --electrode", "", "", "", "")
            elif wanted:
                bench.job(work)
            asked = not arguments.names or f"{work.name}/grad" in arguments.names
            if asked and work.name in workloads.H100_GRADIENT:
                bench.gradient(work)
        if not arguments.names or "H1" in arguments.names:
            for size in workloads.H100_JAX_ENERGY:
                bench.energy(size)
        for name in surveys.SURVEYS:
            if not arguments.names or name in arguments.names:
                bench.waves(name)
        bench.summarise()


if __name__ == "__main__":
    main()
