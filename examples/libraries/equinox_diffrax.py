"""Fits a neural ODE, written in Equinox, to damped oscillations through Diffrax's adaptive solver.

JAX_PLATFORMS=meshwright python examples/libraries/equinox_diffrax.py
"""

import argparse
from typing import Any

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

TIMES = np.linspace(0, 4, 20, dtype=np.float32)
BATCH = 32
OPTIMIZER = optax.adam(3e-3)


def solve(field: eqx.nn.MLP, start: jax.Array) -> Any:
    return diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, y, _: field(y)),
        diffrax.Tsit5(),
        t0=float(TIMES[0]),
        t1=float(TIMES[-1]),
        dt0=0.1,
        y0=start,
        saveat=diffrax.SaveAt(ts=jnp.asarray(TIMES)),
        stepsize_controller=diffrax.PIDController(rtol=1e-4, atol=1e-6),
    ).ys


def squared_error(field: eqx.nn.MLP, paths: jax.Array) -> jax.Array:
    return jnp.mean((jax.vmap(lambda path: solve(field, path[0]))(paths) - paths) ** 2)


@eqx.filter_jit
def train(field: eqx.nn.MLP, state: Any, paths: jax.Array) -> tuple[eqx.nn.MLP, Any, jax.Array]:
    loss, gradients = eqx.filter_value_and_grad(squared_error)(field, paths)
    updates, state = OPTIMIZER.update(gradients, state)
    return eqx.apply_updates(field, updates), state, loss


def run(steps: int) -> list[jax.Array]:
    """The loss at each step."""
    starts = np.random.default_rng(0).standard_normal((BATCH, 2)) @ [1, 1j]
    spirals = starts[:, None] * np.exp((-0.3 + 1j) * TIMES)
    paths = jnp.asarray(np.stack([spirals.real, spirals.imag], -1), jnp.float32)
    field = eqx.nn.MLP(2, 2, 64, 2, jnp.tanh, key=jax.random.key(0))
    state = OPTIMIZER.init(eqx.filter(field, eqx.is_array))
    losses = []
    for _ in range(steps):
        field, state, loss = train(field, state, paths)
        losses.append(loss)
    return losses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100)
    losses = run(parser.parse_args().steps)
    print(f"first loss: {losses[0]:.4f}\nlast loss: {losses[-1]:.4f}")
