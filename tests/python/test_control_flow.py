import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.ode import odeint

import meshwright
from agreement import arrays, check_xla, for_types


def collatz_steps(start):
    def step(state):
        n, count = state
        return lax.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1), count + 1

    return lax.while_loop(lambda state: state[0] > 1, step, (start, 0))[1]


def test_a_loop_whose_length_depends_on_the_data():
    assert [int(jax.jit(collatz_steps)(n)) for n in (1, 6, 27)] == [0, 8, 111]
    assert jax.vmap(collatz_steps)(jnp.array([1, 6, 27])).tolist() == [0, 8, 111]


def test_switch_clamps_its_index():
    choose = jax.jit(lambda i, x: lax.switch(i, [lambda x: x, jnp.negative, jnp.flip], x))
    results = [choose(i, np.array([1, 2])).tolist() for i in (-5, 0, 1, 2, 99)]
    assert results == [[1, 2], [1, 2], [-1, -2], [2, 1], [2, 1]]


@pytest.mark.parametrize("size", [3, 300])
def test_loops_whose_state_could_be_overwritten_too_early(size):
    def repeat(step):
        return lambda a, b, n: lax.fori_loop(0, n, lambda i, state: step(i, *state), (a, b))

    cases = {
        "swap": repeat(lambda i, a, b: (b, a)),
        "fibonacci": repeat(lambda i, a, b: (b, a + b)),
        "duplicate": repeat(lambda i, a, b: (a + b,) * 2),
        "transpose": repeat(lambda i, a, b: (a.T + b, b)),
        "shift": repeat(lambda i, a, b: (a.at[1:].set(a[:-1]), jnp.roll(b, 1, 1) + b)),
        "row_from_row": repeat(lambda i, a, b: (a.at[i % 3].set(a[0, ::-1] + 1), b + a)),
        "square": repeat(lambda i, a, b: (a @ a + b, b)),
        "centre": repeat(lambda i, a, b: (a - a.max(0), b - b.sum())),
        "branch": repeat(lambda i, a, b: lax.cond(i % 2, lambda: (b, a), lambda: (a, b + a.T))),
        "nested": repeat(lambda i, a, b: (lax.fori_loop(0, i, lambda j, c: c + a * j, b), a)),
        "never": lambda a, b, n: lax.fori_loop(n, 0, lambda i, c: c + b, a),
    }
    check_xla(cases, *arrays("int64", (size, size), (size, size)), 5)


@for_types("float32", "float64")
def test_gradients_through_control_flow(dtype):
    def recurrent(weights, xs, **options):
        def cell(h, x):
            h = jnp.tanh(h @ weights / 8 + x)
            return h, h.sum()

        return lax.scan(cell, xs[0], xs, **options)[1].var()

    def branching(weights, xs):
        return lax.cond(xs[0, 0, 0] > 0, lambda: jnp.sin(xs @ weights), lambda: xs).sum()

    cases = {
        "scan": jax.value_and_grad(recurrent, (0, 1)),
        "reverse_unrolled": jax.grad(lambda w, xs: recurrent(w, xs, reverse=True, unroll=2)),
        "checkpoint": jax.grad(jax.checkpoint(recurrent)),
        "forward_mode": lambda w, xs: jax.jvp(recurrent, (w, xs), (w, xs)),
        "cond": jax.grad(branching),
        "per_example": lambda w, xs: jax.vmap(jax.grad(recurrent), (None, 1))(w, xs),
        "hessian": lambda w, xs: jax.hessian(lambda v: jax.nn.logsumexp(w @ v))(xs[0, 0]),
    }
    check_xla(cases, *arrays(dtype, (17, 17), (7, 4, 17)), ulps=64, normwise=True, widened=True)


def test_an_adaptive_solver_finds_the_known_solution():
    times = np.linspace(0, 10, 21)
    path = odeint(lambda y, t: jnp.array([y[1], -y[0]]), jnp.array([0.0, 1.0]), times)
    np.testing.assert_allclose(path[:, 0], np.sin(times), atol=1e-6)


def test_random_numbers_are_those_of_xla():
    def draw(sample, *arguments):
        return lambda seed: sample(jax.random.key(seed), *arguments)

    exact = {
        "bits": draw(jax.random.bits, (1001,)),
        "split": lambda seed: jax.random.key_data(jax.random.split(jax.random.key(seed), 5)),
        "uniform": draw(jax.random.uniform, (33, 7), np.float32),
        "randint": draw(jax.random.randint, (100,), -5, 1000),
        "permutation": draw(jax.random.permutation, 100),
    }
    check_xla(exact, 42)
    check_xla({"normal": draw(jax.random.normal, (1001,), np.float32)}, 42, ulps=32, normwise=True)


def test_a_wide_recurrent_gradient_multiplies_once_after_its_loop():
    def loss(w, xs):
        return lax.scan(lambda h, x: (jnp.tanh(h @ w / 10 + x), None), xs[0], xs)[0].sum()

    arguments = arrays(np.float64, (96, 96), (6, 3, 96))
    kernels = meshwright.explain(jax.grad(loss), *arguments).kernels
    assert [each.executions for each in kernels if "f64[96,96]" in each.results] == [1]
    check_xla({"gradient": jax.grad(loss)}, *arguments, ulps=64, normwise=True)
