import fieldgrad as fg
import fieldgrad.numpy as fgn
import fieldgrad.torch as fgt
import numpy as np
import pytest
import torch
from samples import OPERATIONS, listed, near_one, plate

E = "material[0].E"
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_passes_gradcheck_and_equals_numpys(name, device):
    function, arrays = OPERATIONS[name]
    tensors = [torch.tensor(array, requires_grad=True, device=device) for array in arrays]
    assert torch.autograd.gradcheck(lambda *given: function(fgt, *given), tensors)
    for ours, expected in zip(
        listed(function(fgt, *tensors)), listed(function(fgn, *arrays)), strict=True
    ):
        np.testing.assert_allclose(ours.detach().cpu(), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("given", "returned"),
    [(torch.float32,) * 2, (torch.bfloat16, torch.float32), (torch.int32, torch.float64)],
)
def test_results_and_gradients_follow_the_inputs_type(given, returned):
    network = fg.VoxelNetwork(plate())
    modulus = torch.arange(1, 13).reshape(4, 3).T.to(given).requires_grad_(given.is_floating_point)
    exact = modulus.detach().double().contiguous().requires_grad_()
    found, expected = fgt.solve(network, {E: modulus}), fgt.solve(network, {E: exact})
    assert found.dtype == returned
    torch.testing.assert_close(found, expected.to(returned))
    if given.is_floating_point:
        (found.sum() + expected.sum()).backward()
        torch.testing.assert_close(modulus.grad, exact.grad.to(given))


def test_changes_in_place_are_seen_by_the_next_call_and_refused_before_a_backward_pass():
    network = fg.VoxelNetwork(plate(), warm_start=True)
    modulus = torch.ones(3, 4, dtype=torch.float64, requires_grad=True)
    first = fgt.solve(network, {E: modulus})
    with torch.no_grad():
        modulus *= 2
    second = fgt.solve(network, {E: modulus})
    torch.testing.assert_close(first, 2 * second)
    second *= 2
    for spoilt in (first, second):
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            spoilt.sum().backward()


def test_mixed_devices_and_second_derivatives_raise():
    network = fg.VoxelNetwork(plate())
    with pytest.raises(fg.UsageError, match=r"E is on meta, but nodal_values is on cpu"):
        fgt.stiffness_product(network, torch.ones(4, 5, 2), {E: torch.ones(3, 4, device="meta")})
    modulus = torch.tensor(near_one(3, 4), requires_grad=True)
    for second in (torch.autograd.functional.hessian, torch.autograd.functional.jvp):
        with pytest.raises(NotImplementedError, match="differentiate twice"):
            second(lambda e: fgt.solve(network, {E: e}).sum(), modulus.mean())


def test_one_entry_serves_as_a_number_and_an_unused_input_has_no_gradient():
    network, modulus = fg.VoxelNetwork(plate()), torch.ones(1, requires_grad=True)
    fgt.evaluate(network, ["free_values"], {E: modulus})[0].sum().backward()
    assert modulus.grad == 0
    total = fgt.solve(network, {E: modulus}).sum()
    total.backward()
    torch.testing.assert_close(modulus.grad[0], -total)
    with pytest.raises(fg.UsageError, match="among the inputs"):
        fg.solve(plate(material={"E": modulus, "nu": 0.3}))


def test_elastic_waves_and_stencils_have_gradients():
    keys = {
        "grid": {"points": [13, 9], "spacing": 1},
        "wave": {"step": 0.3, "samples": 60, "wavelet": {"ricker": 0.1}, "precision": "double"},
    }
    shot = {"sources": [3, 4], "receivers": [[9, 5], [6, 1]]}
    material = {"vp": 3, "vs": 1.8, "density": 2}
    elastic = {"physics": "elastic-wave", "material": material, "shot": shot | {"force": [0, 1]}}
    solid = fg.WaveNetwork(keys | elastic)
    fluid = fg.WaveNetwork(keys, material={"velocity": 2}, shot=shot)
    assert set(solid.medium) == set(material)
    np.testing.assert_array_equal(fgn.propagate(solid), fg.simulate(keys | elastic).traces)
    assert solid.shape_of("traces") == (1, 2, 60, 2)
    for network, name, value in (
        (solid, "vs", solid.medium["vs"]),
        (solid, "density", solid.medium["density"]),
        (fluid, "stencil", np.array([1.3, -0.08])),
    ):
        assert torch.autograd.gradcheck(
            lambda x, network=network, name=name: fgt.propagate(network, **{name: x}),
            torch.tensor(value, requires_grad=True),
            fast_mode=True,
        )


def test_a_basis_has_gradients_for_its_planes():
    network = fg.VoxelNetwork(plate(), basis={"order": 2}, solver={"tolerance": 1e-12})
    nodes = fg.solve(plate(), basis={"order": 2}).grid
    x = torch.arange(nodes["cells"][0] + 1, dtype=torch.float64) * nodes["spacing"][0]
    assert torch.autograd.gradcheck(
        lambda x: fgt.evaluate(network, ["potential_energy"], {"positions.x": x})[0],
        x.requires_grad_(),
    )
    with pytest.raises(fg.UsageError, match="call solve"):
        fg.VoxelNetwork(plate(solver=None), basis={"modes": 2})
