"""Programs just large enough for the rewrites that cut loops and save copies and fills."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from agreement import arrays, check_numpy, check_xla, for_types, run_on


@for_types("int8", "float32")
@pytest.mark.parametrize("shape", [(37, 45), (3, 40003), (40003, 3)])
def test_cut_loops(dtype, shape):
    def along(axis):
        margins = [(2, 37) if d == axis else (0, 0) for d in range(2)]
        return {
            f"join {axis}": lambda xp, x, y: xp.concatenate([x, -y, x], axis),
            f"roll {axis}": lambda xp, x, y: xp.maximum(xp.roll(x, 1, axis), xp.roll(y, -2, axis)),
            f"mirror {axis}": lambda xp, x, y: xp.flip(xp.pad(x, margins), axis),
            f"reduce {axis}": lambda xp, x, y: xp.concatenate([y, x], axis).max(1),
        }

    check_numpy(along(0) | along(1), *arrays(dtype, shape, shape))


def smooth(u):
    return u.at[1:-1, 1:-1].set(u[:-2, 1:-1] + u[2:, 1:-1] - u[1:-1, :-2] ^ u[1:-1, 2:])


def leap(state):
    before, now = state
    return now, jnp.roll(now, 1, 0) + jnp.roll(now, -1, 1) - before


@pytest.mark.parametrize("trips", [2, 5])
def test_stencils_alternate_buffers(trips):
    def cases(name, count):
        return {
            f"smooth {name}": lambda u, v, n: lax.fori_loop(0, count(n), lambda _, u: smooth(u), u),
            f"leap {name}": lambda u, v, n: lax.fori_loop(
                0, count(n), lambda _, s: leap(s), (u, v)
            ),
        }

    both = cases("known", lambda _: trips) | cases("unknown", lambda n: n)
    check_xla(both, *arrays("int32", (41, 39), (41, 39)), np.int32(trips))


def test_small_updates():
    def conditional(i, x):
        return jnp.where(x[i, 0] > 0, x.at[i].set(x[i - 1] * 2), x)

    def swap(i, x):
        return x.at[i].set(x[i // 2]).at[i // 2].set(x[i])

    def fill_while_positive(row):
        def step(state):
            return state[0] + 1, state[1].at[state[0]].add(1)

        return lax.while_loop(lambda s: (s[0] < 8) & (s[1][s[0]] > -1), step, (0, row))

    def total(x):
        return lax.fori_loop(0, 20, lambda i, s: s + x[i] * x[i // 2], x[0]).sum()

    cases = {
        "conditional": lambda x: lax.fori_loop(1, 25, conditional, x),
        "swap": lambda x: lax.fori_loop(1, 25, swap, x),
        "batched": jax.vmap(fill_while_positive),
        "gradient": jax.grad(total),
        "stacked": lambda x: lax.scan(lambda s, row: (s + row, s), x[0], x, reverse=True),
    }
    check_xla(cases, *arrays("float32", (25, 9)), ulps=4, normwise=True)


@pytest.mark.parametrize("shape", [(1, 1), (4, 4), (2, 2, 2)])
def test_small_systems_in_loops(shape):
    def solve(left, lower, transpose, unit, a, b):
        return lax.linalg.triangular_solve(
            a,
            b if left else b.mT,
            left_side=left,
            lower=lower,
            transpose_a=transpose,
            unit_diagonal=unit,
        )

    steps = {
        str(o): functools.partial(solve, *o) for o in itertools.product((False, True), repeat=4)
    }
    steps["factor"] = lambda a, b: jnp.linalg.cholesky(a @ a.mT)
    steps["no factor"] = lambda a, b: jnp.linalg.cholesky((a @ a.mT).at[..., 0, 0].set(0))

    def looped(step):
        return lambda *rows: lax.map(lambda row: step(*row), rows)

    a, b = arrays("float64", (3, *shape), (3, *shape[:-1], 3))
    cases = {name: looped(step) for name, step in steps.items()}
    check_xla(cases, a + 4 * np.eye(shape[-1]), b, ulps=32, normwise=True)


@for_types("int8", "uint8", "int16")
def test_integer_products_are_exact(dtype):
    x, y = arrays(dtype, (17, 2100), (2100, 18))
    # The largest sums, and an odd one that a float would round.
    limits = np.iinfo(dtype)
    x[:2] = y[:, :2] = limits.min or limits.max
    x[1, 0] = y[0, 1] = 1
    cases = {
        "wide": functools.partial(jnp.matmul, preferred_element_type=np.int32),
        "wrapping": jnp.matmul,
    }
    results, exact = run_on("meshwright", cases, (x, y)), x.astype(np.int64) @ y
    np.testing.assert_array_equal(results["wide"], exact.astype(np.int32))
    np.testing.assert_array_equal(results["wrapping"], exact.astype(dtype))


@for_types("int32", "float32")
def test_scatters_are_shared_among_workers(dtype):
    table, rows = arrays(dtype, (3, 50), (3, 600, 40))
    at = np.random.default_rng(0).integers(-60, 60, (600, 40))
    cases = {
        "add": lambda table, at, rows: table.at[:, at].add(rows),
        "max": lambda table, at, rows: table.T.at[at].max(jnp.moveaxis(rows, 0, 2)),
    }
    check_xla(cases, table, at, rows, ulps=32, normwise=True)


def test_kernels_read_slices_in_place():
    def layer(x, weights):
        return jnp.tanh(x @ weights / 8), None

    def total(x, stack):
        return lax.scan(layer, x, stack)[0].sum()

    def window(stack, start):
        return lax.dynamic_slice_in_dim(
            stack.reshape(-1, 61), start, 61, allow_negative_indices=False
        )

    cases = {
        "layers": lambda x, stack, at: jax.value_and_grad(total, (0, 1))(x, stack),
        "computed": lambda x, stack, at: lax.scan(layer, x, -stack, reverse=True)[0],
        "fixed": lambda x, stack, at: x @ stack[3],
        "clamped": lambda x, stack, at: (x @ window(stack, 100 * at), x @ window(stack, -at)),
        "sorted": lambda x, stack, at: jnp.sort(window(stack, at)),
    }
    x, stack = arrays("float32", (9, 61), (5, 61, 61))
    check_xla(cases, x, stack, np.int32(7), ulps=32, normwise=True, widened=True)
