"""Inverts waves in JAX with a loss of its own: a robust one, which ignores spikes in the data."""

import fieldgrad as fg
import fieldgrad.jax as fgj
import jax
import jax.numpy as jnp
import numpy as np

angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
ring = 300 + 280 * np.column_stack([np.cos(angles), np.sin(angles)])
survey = fg.WaveNetwork(
    grid={"points": [61, 61], "spacing": 10},
    material={"velocity": 2000},
    wave={"step": 0.002, "samples": 250, "wavelet": {"ricker": 14}, "fastest": 2500},
    shot={"sources": ring[::4], "receivers": ring, "separate": True},
)
y, x = 10 * np.mgrid[:61, :61]
truth = 2000 + 150 * np.exp(-((x - 340) ** 2 + (y - 270) ** 2) / 70**2)
spikes = np.random.default_rng(0).random(survey.shape_of("traces")) < 0.01
measured = fgj.propagate(survey, truth) + spikes


def loss(velocity: jax.Array) -> jax.Array:
    return jnp.log1p(((fgj.propagate(survey, velocity) - measured) / 0.02) ** 2).sum()


@jax.jit
def step(velocity: jax.Array, momentum: jax.Array) -> tuple[jax.Array, jax.Array]:
    momentum = 0.85 * momentum + jax.grad(loss)(velocity)
    return jnp.clip(velocity - 150 * momentum, 1500, 2500), momentum


velocity, momentum = jnp.asarray(survey.velocity), jnp.zeros(truth.shape)
for _ in range(60):
    velocity, momentum = step(velocity, momentum)
left = np.linalg.norm(velocity - truth) / np.linalg.norm(2000 - truth)
print(f"{left:.1%} of the start's error is left")
