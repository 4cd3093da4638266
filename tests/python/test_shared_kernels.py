"""A program that generates no code of its own has not been through LLVM."""

import gc

import jax
import jax.numpy as jnp
import numpy as np
import pytest

EAGER_OPS = {
    "add": lambda np_, x: x + x[::-1],
    "scale": lambda np_, x: 2.5 * x,
    "tanh": lambda np_, x: np_.tanh(x),
    "row": lambda np_, x: x - x[0],
    "column": lambda np_, x: x * x[:, :1],
    "where": lambda np_, x: np_.where(x > 0, x, 0),
    "convert": lambda np_, x: (20 * x).astype(np.int8),
    "transpose": lambda np_, x: x.T,
    "slice": lambda np_, x: x[1:, ::2],
    "fill": lambda np_, x: np_.full(x.shape, 3.0),
    "arange": lambda np_, x: np_.arange(x.size),
    "sum": lambda np_, x: x.sum(),
    "mean": lambda np_, x: x.mean(axis=0),
    "max": lambda np_, x: x.max(axis=1),
    "any": lambda np_, x: (x > 2.5).any(axis=0),
}


def code_bytes(compiled):
    return compiled.memory_analysis().generated_code_size_in_bytes


@pytest.mark.parametrize("name", EAGER_OPS)
def test_an_op_on_a_new_shape_needs_no_new_code(name):
    programs = []
    for shape in [(5, 7), (6, 300), (67, 9), (64, 64), (700, 6)]:
        x = np.random.default_rng(0).normal(size=shape)
        programs.append(jax.jit(lambda x: EAGER_OPS[name](jnp, x)).lower(x).compile())
        np.testing.assert_allclose(programs[-1](x), EAGER_OPS[name](np, x), rtol=1e-12)
    assert [code_bytes(program) for program in programs[1:]] == [0] * 4


def test_large_flat_arrays_need_no_new_code_either():
    programs = []
    for size in (100_001, 250_000):
        x = np.linspace(-1, 1, size)
        programs.append(jax.jit(lambda x: x * x - 1).lower(x).compile())
        np.testing.assert_allclose(programs[-1](x), x * x - 1, atol=1e-15)
    assert code_bytes(programs[1]) == 0


def test_a_window_moves_and_is_clamped():
    x = np.arange(40.0).reshape(8, 5)
    for start, first in [(3, 3), (7, 6)]:
        window = jax.lax.dynamic_slice_in_dim(x, np.int32(start), 2, allow_negative_indices=False)
        np.testing.assert_array_equal(window, x[first : first + 2])


def test_a_borrowed_kernel_outlives_the_program_that_made_it():
    x = np.linspace(0, 1, 123 * 457).reshape(123, 457)

    def compile_afresh():
        return jax.jit(lambda x: jnp.cumsum(jnp.sinh(x), axis=1)).lower(x).compile()

    lender, borrower = compile_afresh(), compile_afresh()
    assert code_bytes(borrower) == 0 < code_bytes(lender)
    del lender
    jax.clear_caches()
    gc.collect()
    np.testing.assert_allclose(borrower(x), np.cumsum(np.sinh(x), axis=1), rtol=1e-12)
