import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def python(folder, *words):
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def figures_of(example, folder):
    output = python(folder, ROOT / "examples" / "python" / f"{example}.py")
    return [float(number) for number in re.findall(r"\d+\.?\d*", output)]


def test_the_scan_is_softer_than_its_solid_fraction(tmp_path):
    porosity, modulus, *_ = figures_of("scan", tmp_path)
    assert porosity == pytest.approx(0.53, abs=0.01)
    assert 0.2 < modulus / (110e3 * (1 - porosity)) < 0.5


def test_training_finds_the_modulus(tmp_path):
    assert figures_of("train", tmp_path)[0] < 10


def test_the_robust_inversion_finds_the_anomaly(tmp_path):
    assert figures_of("invert", tmp_path)[0] < 20


def test_adapting_lowers_the_error(tmp_path):
    before, after = figures_of("adapt", tmp_path)
    assert after < 0.7 * before
    assert (tmp_path / "adapted.msh").read_text().startswith("$MeshFormat")


@pytest.mark.parametrize("order", ["torch, fieldgrad as fg", "fieldgrad as fg, torch"])
def test_pytorch_works_beside_it_in_either_order(order, tmp_path):
    script = f"""import {order}, fieldgrad.torch as fgt
grid = dict(cells=[200, 200], spacing=1)
cell = fg.UnitCell(physics="heat", grid=grid, material=dict(conductivity=1))
k = torch.ones(200, 200, requires_grad=True)
fgt.homogenize(cell, {{"material[0].conductivity": k @ k / 200}})[0, 0].backward()
print(float(k.grad.sum()))"""
    assert float(python(tmp_path, "-c", script)) == pytest.approx(2, rel=1e-4)


def test_a_forked_child_can_solve(tmp_path):
    script = """import multiprocessing, fieldgrad as fg
def cube(k):
    grid = dict(cells=[50] * 3, spacing=1)
    return fg.homogenize(physics="heat", grid=grid, material=dict(conductivity=k), device="cpu")
cube(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(each.effective[0, 0] for each in pool.map_async(cube, [2, 3]).get(100)))"""
    assert float(python(tmp_path, "-c", script)) == pytest.approx(5)


def test_the_interpreter_outlives_a_lack_of_memory(tmp_path):
    script = """import resource, fieldgrad as fg
def cube(n):
    grid, material = dict(cells=[n] * 3, spacing=1), dict(conductivity="1 + (x < 2)")
    return fg.homogenize(physics="heat", grid=grid, material=material, device="cpu")
cube(40)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000, -1))
try:
    cube(200)
except fg.ResourceError:
    print(cube(4).effective[1, 1])"""
    assert float(python(tmp_path, "-c", script)) == pytest.approx(1.5)
