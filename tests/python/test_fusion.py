"""Programs large enough to be split, tiled and threaded, at sizes that leave remainders."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from agreement import arrays, check_numpy, check_xla, run_on


def attend(q, k, v):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / 4
    visible = jnp.arange(k.shape[1]) <= jnp.arange(q.shape[1])[:, None]
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(visible, scores, -jnp.inf)), v)


def with_gradients(function, arguments):
    def loss(*values):
        return (function(*values) ** 2).sum()

    return {"value": function, "gradients": jax.grad(loss, range(arguments))}


@pytest.mark.parametrize("shape", [(2, 131, 3, 17), (1, 200, 2, 16)])
def test_attention(shape):
    inputs = arrays("float32", shape, shape, shape)
    check_xla(with_gradients(attend, 3), *inputs, ulps=64, normwise=True, widened=True)


@pytest.mark.parametrize(("rows", "width"), [(1009, 67), (4100, 20), (7, 20011)])
def test_residual_block(rows, width):
    def block(x, gain, up, down):
        normal = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) * gain
        return x + jnp.tanh(normal @ up / width) @ down

    inputs = arrays("float32", (rows, width), (width,), (width, 45), (45, width))
    check_xla(with_gradients(block, 4), *inputs, ulps=64, normwise=True, widened=True)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_recurrent_layer_with_its_products_outside_the_loop(reverse):
    def layer(inputs, w, u):
        def step(h, x):
            h = jnp.tanh((x @ w + (u @ x.T).T + h @ u) / 96)
            return h, h

        return lax.scan(step, inputs[0], inputs, reverse=reverse)[1]

    inputs = arrays("float32", (7, 3, 96), (96, 96), (96, 96))
    check_xla(with_gradients(layer, 3), *inputs, ulps=64, normwise=True, widened=True)


def test_loops_update_large_values_in_place_and_in_turn():
    def step(_, state, w):
        a, b, c = state
        mixed = jax.nn.softmax(a @ w) + b
        return mixed, jnp.roll(c, 1, 0) - a.mean(1, keepdims=True), a.at[1:].set(a[:-1] / 2)

    def loop(a, b, w):
        return lax.fori_loop(0, 3, functools.partial(step, w=w), (a, b, a))

    inputs = arrays("float32", (523, 70), (523, 70), (70, 70))
    check_xla({"loop": loop}, *inputs, ulps=256, normwise=True, widened=True)


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_transpositions_and_borders(dtype):
    cases = {
        "matrix": lambda xp, x: x.reshape(201, -1).T,
        "channels": lambda xp, x: x.transpose(2, 0, 1),
        "reflected": lambda xp, x: xp.pad(x, 2, "reflect"),
        "stacked": lambda xp, x: xp.stack([x, x[::-1], x[..., ::-1]], -1),
    }
    check_numpy(cases, *arrays(dtype, (67, 39, 70)))


def test_a_recomputed_value_equals_its_own_maximum():
    def maxima(x, bias):
        y = x * 1.1 + bias
        return (y == y.max(1, keepdims=True)).any(1), (y == y.max(0)).any(0)

    found = run_on("meshwright", {"maxima": maxima}, arrays("float32", (301, 203), ()))
    assert all(each.all() for each in found["maxima"])


def test_a_long_sum_in_the_middle_keeps_its_digits():
    tenths = np.full((2, 2_000_000, 2), 0.1, np.float32)
    check_numpy({"sum": lambda xp, x: x.sum(1)}, tenths, ulps=1024)
