import mmap

import fieldgrad as fg
import fieldgrad.numpy as fgn
import numpy as np
import pytest
from samples import OPERATIONS, conductor, listed, near_one, plate

E = "material[0].E"


def forms(array):
    """Its values as users hold them."""
    yield np.asfortranarray(array)
    yield np.repeat(array, 2, axis=0)[::2]
    yield array[::-1].copy()[::-1]
    yield np.frombuffer(b"." + array.tobytes(), offset=1).reshape(array.shape)
    yield np.ma.array(array)
    for dtype in ("u1", "i8", ">i2", "f2", "f4", ">f8", np.longdouble):
        yield array.astype(dtype)


def test_any_layout_and_type_gives_the_same():
    network, moduli = fg.VoxelNetwork(plate()), np.arange(1.0, 13).reshape(3, 4)
    values = np.arange(40.0).reshape(4, 5, 2) % 7
    solution, forces = fgn.solve(network, {E: moduli}), fgn.stiffness_product(network, values)
    for modulus, own in zip(forms(moduli), forms(values), strict=True):
        task = fg.solve(plate(material={"E": modulus, "nu": 0.3}))
        np.testing.assert_allclose(task.displacement, solution, atol=1e-10)
        np.testing.assert_allclose(fgn.solve(network, {E: modulus}), solution, rtol=1e-6)
        np.testing.assert_allclose(fgn.stiffness_product(network, own), forces, atol=1e-5)
    broadcast = np.broadcast_to(2.0, (3, 4))
    np.testing.assert_allclose(fgn.solve(network, {E: broadcast}), fgn.solve(network), atol=1e-10)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_operation_writes_to_its_inputs(name, tmp_path):
    function, arrays = OPERATIONS[name]
    protected = []
    for n, array in enumerate(arrays):
        array.tofile(tmp_path / str(n))
        with open(tmp_path / str(n), "rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        protected.append(np.frombuffer(pages).reshape(array.shape))
    for ours, expected in zip(
        listed(function(fgn, *protected)), listed(function(fgn, *arrays)), strict=True
    ):
        np.testing.assert_array_equal(ours, expected)


def test_results_are_views_of_components_and_never_of_the_callers_arrays():
    network = fg.VoxelNetwork(plate())
    u = fgn.solve(network)
    assert u.shape == network.shape_of("nodal_values") == (4, 5, 2)
    assert u[..., 1].flags.c_contiguous and u.flags.writeable
    (same,) = fgn.evaluate(network, ["displacement"], {"nodal_values": u})
    assert not np.shares_memory(same, u)
    np.testing.assert_array_equal(same, u)


def test_later_changes_of_the_callers_arrays_reach_no_result_or_network():
    image, k = np.arange(12, dtype=np.uint8).reshape(3, 4) % 2, near_one(3, 4)
    problem = conductor(
        grid={"image": image, "spacing": 1},
        material=[{"label": 0, "conductivity": k}, {"label": 1, "conductivity": 5}],
    )
    early, late, network = fg.solve(problem), fg.solve(problem), fg.VoxelNetwork(problem)
    flux, statistics = early.heat_flux, early.statistics
    image[:], k[:] = 0, 7
    np.testing.assert_array_equal(late.heat_flux, flux)
    assert late.statistics == statistics
    np.testing.assert_allclose(fgn.solve(network), early.temperature, atol=1e-10)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({E: np.ones((4, 3))}, r"shape \(4, 3\).*\(3, 4\)"),
        ({"nodal_loads": np.ones((2, 4, 5))}, r"shape \(2, 4, 5\).*\(4, 5, 2\)"),
        ({"nodal_loads": 1}, r"shape \(\).*\(4, 5, 2\)"),
        ({E: np.ones((3, 4), complex)}, "complex128"),
        ({E: np.ma.masked_less(near_one(3, 4), 1)}, "nan"),
        ({E: "1 + x"}, "real numbers"),
        ({"E": 1}, "material"),
        ({"fix[0].ux": np.nan}, r"fix\[0\].ux holds NaN"),
    ],
)
def test_wrong_inputs_are_named(inputs, message):
    with pytest.raises(ValueError, match=message):
        fgn.solve(fg.VoxelNetwork(plate()), inputs)


def test_wrong_outputs_are_named():
    with pytest.raises(fg.UsageError, match=r'no output "temperature"; it has displacement'):
        fgn.evaluate(fg.VoxelNetwork(plate()), ["temperature"])
