import pathlib
import pickle
from typing import Any

import fieldgrad as fg
import numpy as np
import pytest

IMAGE = np.array([[0, 0], [1, 1], [1, 1], [1, 1]])
SOLIDS: list[dict[str, Any]] = [{"E": 10, "nu": 0.2}, {"E": 1, "nu": 0.35}]
LAYERS: dict[str, Any] = {
    "physics": "elasticity",
    "plane": "stress",
    "grid": {"image": IMAGE, "spacing": 1},
    "material": [{"label": n, **solid} for n, solid in enumerate(SOLIDS)],
}


@pytest.fixture(scope="module")
def network() -> fg.MaterialNetwork:
    learned = fg.train_material_network(LAYERS, training={"samples": 8}, device="cpu")
    assert learned.figures["stated"]["mean_error"] < 1e-4
    return learned.model


def test_it_gives_the_stiffness_that_homogenize_does(network: fg.MaterialNetwork) -> None:
    expected = fg.homogenize(LAYERS, device="cpu").effective
    np.testing.assert_allclose(network.stiffness(material=SOLIDS), expected, atol=1e-6)


def test_layers_yield_one_after_the_other(network: fg.MaterialNetwork) -> None:
    metals = [{**solid, "plasticity": {"yield_stress": 0.01}} for solid in SOLIDS]
    path = network.follow(material=metals, path={"strain": {"xx": 0.02}, "steps": 40})
    strain = np.linspace(0, 0.02, 41)
    expected = 0.25 * np.minimum(10 * strain, 0.01) + 0.75 * np.minimum(strain, 0.01)
    np.testing.assert_allclose(path.strain[:, 0], strain, atol=1e-15)
    np.testing.assert_allclose(path.stress[:, 0], expected, atol=1e-12)
    np.testing.assert_allclose(path.plastic_strain[-1], [0.019, 0.01], atol=1e-12)


def test_arrays_and_their_gradients(network: fg.MaterialNetwork) -> None:
    pairs = np.array([[2 * np.eye(3), 6 * np.eye(3)]])
    np.testing.assert_allclose(network(pairs)[0], np.diag([5, 4, 4]), atol=1e-14)
    of_weights, of_pairs = network.gradients(pairs, [np.diag([1, 0, 0])])
    np.testing.assert_allclose(of_weights, [[-4, 0, 0]], atol=1e-14)
    np.testing.assert_allclose(of_pairs[0, :, 0, 0], [0.25, 0.75])
    with pytest.raises(fg.UsageError, match="samples, 2, 3, 3"):
        network(pairs[0])


def test_it_survives_a_file_and_a_pickle(
    network: fg.MaterialNetwork, tmp_path: pathlib.Path
) -> None:
    network.save(file := tmp_path / "model.safetensors")
    for copy in (fg.MaterialNetwork.load(file), pickle.loads(pickle.dumps(network))):
        assert (copy.stiffness(material=SOLIDS) == network.stiffness(material=SOLIDS)).all()
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    with pytest.raises(fg.InputError, match="damaged"):
        fg.MaterialNetwork.load(file)


def test_mistakes_name_their_keys(network: fg.MaterialNetwork) -> None:
    with pytest.raises(fg.InputError, match=r"material\[1\].E"):
        network.stiffness(material=[SOLIDS[0], {"E": -1, "nu": 0.3}])
    with pytest.raises(fg.InputError, match="path is missing"):
        network.follow(material=SOLIDS)
