import fieldgrad as fg
import numpy as np
import pytest

TIMES = np.linspace(0, 2, 11)
BRIEF = {"training": {"epochs": 1000}, "device": "cpu"}


def logistic(starts):
    """Each state has its own rate as a second component."""
    size, rate = starts[:, None, 0], starts[:, None, 1]
    growth = size * np.exp(rate * TIMES)
    return np.stack([growth / (1 - size + growth), rate + 0 * TIMES], axis=-1)


DATA = {
    "states": logistic(np.random.default_rng(0).uniform([0.1, 0.5], [0.9, 2], (40, 2))),
    "times": TIMES,
}


@pytest.fixture(scope="module")
def learned():
    return fg.train_neural_ode(trajectories=DATA, **BRIEF)


def test_new_starts_are_followed_and_constants_stay(learned):
    starts = np.array([[0.3, 1.0], [0.5, 1.7]])
    states = learned.model.predict(starts)
    np.testing.assert_allclose(states[..., 0], logistic(starts)[..., 0], atol=0.01)
    assert (states[..., 1] == starts[:, 1:]).all()
    assert learned.model.predict([0.3, 1], [5, 6]).shape == (2, 2)
    assert "physics" not in learned.figures


def test_the_test_error_is_that_of_the_saved_model(learned, tmp_path):
    learned.model.save(tmp_path / "model.safetensors")
    model = fg.NeuralOde.load(tmp_path / "model.safetensors", device="cpu")
    test = learned.figures["test"]
    held = DATA["states"][test["trajectories"]]
    unseen = test["trajectories"] + learned.figures["validation"]["trajectories"]
    spread = np.delete(DATA["states"], unseen, axis=0).std(axis=(0, 1))
    miss = (model.predict(held[:, 0], extrapolate=True) - held)[:, 1:] / spread
    assert test["error"] == pytest.approx(np.sqrt(np.mean(miss**2)))
    learned.write(tmp_path)
    assert np.load(tmp_path / "predicted.npy").shape == held.shape


def test_bad_starts_and_times_are_refused(learned):
    for starts, times, text in [
        ([3, 1], None, "extrapolate"),
        ([[0.3, 1, 0]], None, "shape"),
        ([np.nan, 1], None, "finite"),
        ([0.3, 1], [1, 0], "rise"),
    ]:
        with pytest.raises(fg.InputError, match=text):
            learned.model.predict(starts, times)


def test_divergence_keeps_a_model():
    with pytest.raises(fg.ConvergenceError, match="diverged") as caught:
        fg.train_neural_ode(trajectories=DATA, training={"rate": 1e6}, device="cpu")
    assert np.isfinite(caught.value.last_converged.model.predict([0.3, 1])).all()


def test_progress_can_stop_it():
    def stop(epoch, _):
        if epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fg.train_neural_ode(trajectories=DATA, progress=stop, **BRIEF)
