"""Small programs take turns in one of JAX's MLIR contexts."""

from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from meshwright._jax_internals.reused_contexts import MOST_EQUATIONS, MOST_PROGRAMS

pytestmark = pytest.mark.skipif(jax.__version__ != "0.10.2", reason="JAX reuses them itself")


def lowered(function=jnp.sin):
    return jax.jit(lambda x: function(x)).lower(np.ones(3))


def context_of(program):
    return program.compiler_ir().context


def compiled_context(function=jnp.sin):
    program = lowered(function)
    program.compile()
    return context_of(program)


def test_a_context_serves_a_bounded_number_of_programs():
    contexts = [compiled_context() for _ in range(MOST_PROGRAMS + 1)]
    assert len(set(map(id, contexts))) == 2


def test_programs_that_await_compiling_share_nothing():
    compiled_context()
    programs = [lowered() for _ in range(3)]
    assert len({id(context_of(each)) for each in programs}) == 3


def long_chain(x):
    for _ in range(MOST_EQUATIONS + 1):
        x = jnp.sin(x)
    return x


@pytest.mark.parametrize(
    "function", [long_chain, lambda x: x + np.arange(3.0), jax.jit(lambda x: x + np.arange(3.0))]
)
def test_long_programs_and_constants_stay_out(function):
    before, own, after = compiled_context(), compiled_context(function), compiled_context()
    assert own is not before
    assert own is not after


def test_threads_meet_new_shapes_together():
    def total(size):
        return float((jax.device_put(np.ones(size)) * 2).sum())

    sizes = range(1001, 1101)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, sizes)) == [2.0 * size for size in sizes]
