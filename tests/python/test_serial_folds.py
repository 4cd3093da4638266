"""Reductions and scatters whose bodies hold more than scalar arithmetic."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from agreement import arrays, assert_agree, check_numpy, run_on, widen

MULTIPLES = np.random.default_rng(0).integers(1, 9, (3, 4, 5), np.int32) * np.int32(6)


def via_a_vector(a, b):
    """`3 * a + b`, whose result shows the order of the elements."""
    return jnp.sort(jnp.stack([a * 3, b])).sum(dtype=a.dtype)


def directly(a, b):
    return a * 3 + b


def check_like_scalar_body(operation, *arguments):
    results = run_on("meshwright", {"fold": lambda *a: operation(via_a_vector, *a)}, arguments)
    wanted = run_on("cpu", {"fold": lambda *a: operation(directly, *a)}, arguments)
    assert_agree(results, wanted, ulps=0, normwise=False)


@pytest.mark.parametrize("axes", [(1,), (0, 2), (0, 1, 2), ()], ids=str)
def test_reduction_with_a_loop(axes):
    result = jax.jit(lambda x: lax.reduce(x, np.int32(0), jnp.gcd, axes))(MULTIPLES)
    np.testing.assert_array_equal(result, np.gcd.reduce(MULTIPLES, axes))


def test_reduction_of_several_arrays():
    def combine(a, b):
        return jax.nn.logsumexp(jnp.stack([a[0], b[0]])), a[1] + b[1]

    x, z = arrays("float32", (3, 7)) + arrays("complex64", (3, 7))
    inits = (np.float32(-np.inf), np.complex64(0))
    logs, sums = lax.reduce((x, z), inits, combine, (1,))
    np.testing.assert_allclose(logs, np.log(np.exp(widen(x)).sum(1)), rtol=1e-5)
    np.testing.assert_allclose(sums, widen(z).sum(1), rtol=1e-5)


@pytest.mark.parametrize(
    "window",
    [
        ((2, 1, 3), (1, 2, 2), "VALID"),
        ((1, 1, 5), (1, 1, 1), ((0, 0), (0, 0), (4, 0))),
        ((1, 2, 2), (1, 1, 2), ((0, 0), (1, 0), (0, 0)), (1, 1, 1), (1, 2, 3)),
    ],
    ids=["strided", "cumulative", "dilated"],
)
def test_windows(window):
    def operation(body, x):
        return lax.reduce_window(x, np.int32(0), body, *window)

    check_like_scalar_body(operation, MULTIPLES)


def test_windows_skip_holes():
    def case(xp, x):
        if xp is np:
            return np.stack([x[0], x[1], x[1], x[2]])
        return lax.reduce_window(x, np.int32(0), jnp.gcd, (2, 1, 1), (1, 1, 1), "VALID", (2, 1, 1))

    check_numpy({"holes": case}, MULTIPLES)


def test_applying_a_table_at_indices():
    def look_up(value):
        return jnp.arange(100, dtype=value.dtype)[::-1][value] // 2

    rows = np.array([2, 0, 2, 7])
    result = jax.jit(lambda x, i: x.at[i, 1:3].apply(look_up, mode="drop"))(MULTIPLES, rows)
    wanted = MULTIPLES.copy()
    for row in rows[:-1]:
        wanted[row, 1:3] = (99 - wanted[row, 1:3]) // 2
    np.testing.assert_array_equal(result, wanted)
