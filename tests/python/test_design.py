import fieldgrad as fg
import numpy as np
import pytest

BEAM = {
    "physics": "elasticity",
    "plane": "stress",
    "grid": {"cells": [30, 14], "spacing": 1},
    "material": {"E": 1, "nu": 0.3},
    "fix": {"on": "xmin", "ux": 0, "uy": 0},
    "load": {"on": {"where": "x == 30 && y == 7"}, "force": [0, -1]},
}


def test_the_compliance_is_that_of_the_density(tmp_path):
    hole = np.zeros((14, 30), bool)
    hole[5:9, 8:12] = True
    best = fg.optimize(BEAM, design={"volume": 0.5, "empty": hole}, device="cpu")
    assert best.density.mean() == pytest.approx(0.5, rel=1e-4)
    assert not best.density[hole].any()
    material = {"E": 1e-6 + (1 - 1e-6) * best.density**3, "nu": 0.3}
    solved = fg.solve(BEAM, material=material, device="cpu")
    assert best.compliance == pytest.approx(2 * solved.strain_energy, rel=1e-5)
    assert best.write_stl(tmp_path / "beam.stl") == pytest.approx(0.5 * 30 * 14, rel=0.05)
    best.write_vti(tmp_path / "beam.vti")
    best.draw(tmp_path / "beam.png")
    assert {file.suffix for file in tmp_path.iterdir()} == {".stl", ".vti", ".png"}


def test_an_interrupted_run_goes_on(tmp_path):
    def stop(step, _compliance):
        if step == 7:
            raise KeyboardInterrupt

    keys = {"design": {"volume": 0.5}, "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        fg.optimize(BEAM, progress=stop, checkpoint=tmp_path / "state", **keys)
    with pytest.warns(fg.Note, match="Resumed"):
        resumed = fg.optimize(BEAM, checkpoint=tmp_path / "state", **keys)
    assert np.array_equal(resumed.density, fg.optimize(BEAM, **keys).density)


def test_a_bad_volume_is_refused():
    with pytest.raises(fg.InputError, match="between 0 and 1"):
        fg.optimize(BEAM, design={"volume": 1.5})
