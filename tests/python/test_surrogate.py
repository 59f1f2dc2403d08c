import pickle

import fieldgrad
import numpy as np
import pytest

BAR = {
    "physics": "elasticity",
    "parameters": {"E": [0.1, 0.7], "length": (1, 2), "w": {"range": [1, 2], "per": "node"}},
    "mesh": {"shape": "box", "cells": [4], "size": [1], "map": ["length * x"]},
    "material": {"E": "E"},
    "fix": {"on": "xmin", "ux": 0},
    "load": {"body": ["w"]},
    "training": {"samples": 300, "test_samples": 20, "steps": 300},
}


@pytest.fixture(scope="module")
def trained():
    return fieldgrad.train_surrogate(BAR)


def test_predictions_broadcast_and_follow_the_closed_form(trained):
    model = trained.model
    moduli, lengths = np.float32([[0.1], [0.7]]), np.array([1, 1.5, 2])
    u = model.predict({"E": moduli}, length=lengths, w=1.5)["displacement"]
    assert u.shape == (2, 3, 5, 1)
    np.testing.assert_allclose(u[..., -1, 0], 1.5 * lengths**2 / (2 * moduli), rtol=3e-3)
    assert model.nodes(E=0.2, length=2, w=np.ones(5))[-1, 0] == 2
    assert model.errors["displacement"].smape == trained.figures["smape"]["displacement"] < 0.01
    assert model.parameters["w"] == (1, 2, (5,))


def test_a_model_comes_back_from_its_file(trained, tmp_path):
    values = {"E": 0.3, "length": 1.2, "w": np.linspace(1, 2, 5)}
    trained.model.save(tmp_path / "bar.safetensors")
    loaded = fieldgrad.Surrogate.load(tmp_path / "bar.safetensors")
    np.testing.assert_equal(loaded.predict(values), trained.model.predict(values))
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(loaded)).predict(values), loaded.predict(values)
    )
    loaded.write(tmp_path / "bar.vtu", values)
    assert b"displacement" in (tmp_path / "bar.vtu").read_bytes()
    trained.write(tmp_path / "pictures")
    assert (tmp_path / "pictures/worst_error.png").stat().st_size > 0


def test_bad_input_is_named(trained):
    model = trained.model
    with pytest.raises(fieldgrad.InputError, match="outside the trained range"):
        model.predict(E=1, length=1, w=1)
    assert np.isfinite(model.predict(E=1, length=1, w=1, extrapolate=True)["displacement"]).all()
    with pytest.raises(fieldgrad.UsageError, match="length is missing"):
        model.predict(E=0.5, w=1)
    with pytest.raises(fieldgrad.UsageError, match=r"must end in \(5,\)"):
        model.predict(E=0.5, length=1, w=np.ones(4))
    with pytest.raises(fieldgrad.UsageError, match="train_surrogate"):
        fieldgrad.train(BAR)


def test_a_training_that_diverges_keeps_its_best_model():
    with pytest.raises(fieldgrad.ConvergenceError, match="diverged") as caught:
        fieldgrad.train_surrogate(BAR, training={**BAR["training"], "rate": 1e5})
    assert caught.value.last_converged.model.errors["displacement"].smape < 0.1
