import pickle

import fieldgrad as fg
import numpy as np
import pytest


def block(conductivity):
    return {
        "physics": "heat",
        "grid": {"cells": [12, 9, 7], "spacing": 0.1},
        "material": [{"conductivity": 1}, {"where": "x > 0.5", "conductivity": conductivity}],
        "fix": {"on": ["xmin", "zmax"], "temperature": 0},
        "load": {"source": "1 + y"},
    }


def test_a_solution_matches_the_full_grid():
    full = fg.solve(block(4), device="cpu")
    found = fg.solve(block(4), basis={"tolerance": 1e-4}, output={"probes": [[0.3, 0.2, 0.1]]})
    assert found.converged
    assert found.modes == found.model.modes
    assert found.potential_energy == pytest.approx(full.potential_energy, rel=1e-7)
    np.testing.assert_allclose(found.temperature, full.temperature, atol=1e-4)
    np.testing.assert_allclose(found.model.sample(y=0.2), full.temperature[:, 2], atol=1e-4)
    assert found.probes["temperature"][0] == pytest.approx(full.temperature[1, 2, 3], rel=1e-3)
    flux = found.model.at([0.35, 0.25, 0.15], field="heat_flux")
    np.testing.assert_allclose(flux, full.heat_flux[1, 2, 3], atol=1e-3)


def test_too_few_modes_are_noted():
    with pytest.warns(fg.Note, match="Not converged"):
        assert not fg.solve(block(4), basis={"modes": 1}).converged
    with pytest.raises(fg.ConvergenceError):
        fg.solve(block(4), basis={"modes": 1, "tolerance": 1e-3})


def test_a_saved_model_gives_values_and_derivatives(tmp_path):
    found = fg.solve(block("k"), basis={"tolerance": 1e-3}, parameters={"k": [1, 5]})
    found.model.save(tmp_path / "block.safetensors")
    found.draw(tmp_path / "block.png", "heat_flux")
    model = fg.SeparatedModel.load(tmp_path / "block.safetensors")
    point = [1.2, 0.9, 0]
    below, exact, above = (
        fg.solve(block(k), device="cpu").temperature[0, -1, -1] for k in (2.99, 3, 3.01)
    )
    assert model.at(point, {"k": 3}) == pytest.approx(exact, rel=1e-3)
    assert model.derivative(point, {"k": 3})["k"] == pytest.approx((above - below) / 0.02, rel=1e-2)
    assert pickle.loads(pickle.dumps(found)).model.at(point, {"k": 3}) == model.at(point, {"k": 3})
    with pytest.raises(fg.InputError, match="outside the model's range"):
        model.at(point, {"k": 6})
    with pytest.raises(fg.UsageError, match="keys"):
        model.at(point)
    with pytest.raises(fg.UsageError, match="has no stress"):
        model.at(point, {"k": 3}, "stress")
