from functools import partial

import fieldgrad as fg
import fieldgrad.jax as fgj
import fieldgrad.numpy as fgn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from samples import OPERATIONS, listed, near_one, plate

E = "material[0].E"
network = fg.VoxelNetwork(plate())


def loss(modulus):
    return jnp.sum(fgj.solve(network, {E: modulus}) ** 2)


@pytest.mark.parametrize("wrap", [partial, jax.jit])
@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_passes_check_grads_and_equals_numpys(name, wrap):
    function, arrays = OPERATIONS[name]
    own = wrap(partial(function, fgj))
    check_grads(own, arrays, order=1, modes=["rev"])
    for ours, expected in zip(listed(own(*arrays)), listed(function(fgn, *arrays)), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-10)


def test_gradients_hold_under_vmap_scan_checkpoint_and_repeated_pullbacks():
    moduli = jnp.asarray(near_one(11, 3, 4))
    expected = np.stack([jax.grad(loss)(each) for each in moduli])

    def scanned(each):
        return lambda many: jax.lax.scan(lambda total, one: (total + each(one), None), 0.0, many)[0]

    for total in (
        lambda many: jax.vmap(loss)(many).sum(),
        scanned(loss),
        scanned(jax.checkpoint(loss)),
    ):
        np.testing.assert_allclose(jax.jit(jax.grad(total))(moduli), expected, rtol=1e-12)
    pull = jax.vjp(loss, moduli[0])[1]
    for run in (pull, pull, jax.jit(pull)):
        np.testing.assert_allclose(run(1.0)[0], expected[0], rtol=1e-12)
    np.testing.assert_allclose(jax.jacrev(loss)(moduli[0]), expected[0], rtol=1e-12)


def test_components_may_come_first():
    first, u = fg.VoxelNetwork(plate(), components_first=True), near_one(4, 5, 2)
    product = jax.jit(partial(fgj.stiffness_product, first))
    expected = np.moveaxis(fgn.stiffness_product(network, u), -1, 0)
    np.testing.assert_array_equal(product(np.moveaxis(u, -1, 0)), expected)
    check_grads(product, [expected], order=1, modes=["rev"])


def test_without_x64_all_is_float32():
    expected = jax.grad(loss)(near_one(3, 4))
    with jax.enable_x64(False):
        found = jax.jit(jax.grad(loss))(jnp.asarray(near_one(3, 4)))
        assert found.dtype == fgj.solve(network).dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_errors_come_through_and_later_calls_work():
    with pytest.raises(fg.UsageError, match=r"\(4, 3\).*\(3, 4\)"):
        jax.grad(loss)(jnp.ones((4, 3)))
    with pytest.raises(Exception, match="must be"):
        jax.jit(loss)(-jnp.ones((3, 4))).block_until_ready()
    assert jax.jit(loss)(jnp.ones((3, 4), int)) == pytest.approx(4 * loss(2))
