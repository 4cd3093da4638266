"""`fma`, `exp2` and `log2`, which newer versions of JAX emit as ops of their own."""

import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

import meshwright
from agreement import for_types

pytestmark = pytest.mark.skipif(not hasattr(lax, "fma"), reason="this JAX has none of these ops")


def rounded_once(a, b, c):
    exact = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c))
    guess = a.dtype.type(float(exact))
    # The guess comes first, and so wins a tie: it was then rounded only once.
    neighbours = [guess, *(np.nextafter(guess, a.dtype.type(end)) for end in (-np.inf, np.inf))]
    return min(neighbours, key=lambda each: abs(Fraction(float(each)) - exact))


@for_types("float32", "float64")
def test_fma_rounds_once(dtype):
    rng, info = np.random.default_rng(0), np.finfo(dtype)

    def scattered(most):
        return np.ldexp(rng.standard_normal(300), rng.integers(-most, most, 300)).astype(dtype)

    a, b = scattered(info.maxexp // 4), scattered(info.maxexp // 4)
    # Products that lie halfway between two floats, so that any addend decides.
    odd = (1 + info.eps * rng.integers(0, 99, 300)).astype(dtype)
    for x, y, z in [
        (a, b, -(a * b)),
        (a, b, a * b * scattered(info.nmant + 3)),
        (a, b, scattered(info.maxexp - 9)),
        (odd, np.full_like(odd, 1.5), np.sign(a) * info.tiny),
    ]:
        assert_array_equal(lax.fma(x, y, z), [*map(rounded_once, x, y, z)])


@for_types("float32", "float64")
def test_fma_at_the_extremes(dtype):
    most, inf = np.finfo(dtype).max, math.inf
    a, b, c, expected = np.array(
        [
            (most, 2, -most, most),
            (most, most, -inf, -inf),
            (most, most, 1, inf),
            (inf, 0, 1, math.nan),
            (inf, 2, -inf, math.nan),
            (0, most, 3, 3),
            (-0.0, 1, -0.0, -0.0),
            (2, 3, -6, 0),
            (2, 3, 0, 6),
        ],
        dtype,
    ).T
    result = np.asarray(lax.fma(a, b, c))
    assert_array_equal(result, expected)
    assert np.signbit(result[6:8]).tolist() == [True, False]


def test_fmuladd_is_a_product_and_a_sum():
    x = np.linspace(1, 2, 100)
    assert_allclose(lax.fmuladd(x, x, x), x * x + x, rtol=1e-15)
    (kernel,) = meshwright.explain(lax.fmuladd, x, x, x).kernels
    assert len(kernel.ops) == 2


@for_types("float16", "float32", "float64")
def test_base_two(dtype):
    info = np.finfo(dtype)
    whole = np.arange(info.minexp, info.maxexp)
    powers = np.ldexp(1.0, whole).astype(dtype)
    assert_array_equal(jnp.exp2(whole.astype(dtype)), powers)
    assert_array_equal(jnp.log2(powers), whole)

    x = np.linspace(info.minexp + 1, info.maxexp - 1, 2001).astype(dtype)
    assert_array_max_ulp(jnp.exp2(x), np.exp2(x.astype(np.longdouble)).astype(dtype), 2)
    y = np.concatenate([np.exp2(x), np.linspace(0.5, 2, 999).astype(dtype)])
    assert_array_max_ulp(jnp.log2(y), np.log2(y.astype(np.longdouble)).astype(dtype), 3)

    ends = np.array([-np.inf, -9999, 0, 9999, np.inf, np.nan], dtype)
    assert_array_equal(jnp.exp2(ends), [0, 0, 1, np.inf, np.inf, np.nan])
    assert_array_equal(jnp.log2(ends[[1, 2, 4, 5]]), [np.nan, -np.inf, np.inf, np.nan])


def test_base_two_of_complex_numbers():
    z = np.array([1 + 2j, -3 + 0.5j])
    assert_allclose(jax.jit(lambda z: (jnp.exp2(z), jnp.log2(z)))(z), [2**z, np.log2(z)], 1e-14)
