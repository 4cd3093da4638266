import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from agreement import (
    ALL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    REAL,
    arrays,
    by_name,
    check_numpy,
    check_xla,
    for_types,
)

# Several vectors of any width, and a remainder.
SHAPE = (3, 67)
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.5, -0.5, np.inf, -np.inf, np.nan]


def pairs(values, dtype):
    return [grid.ravel().astype(dtype) for grid in np.meshgrid(values, values)]


@for_types(*REAL)
def test_arithmetic_and_comparisons(dtype):
    a, b = arrays(dtype, SHAPE, SHAPE)
    b[0] = a[0]
    cases = by_name("add subtract multiply maximum minimum equal not_equal less greater_equal")
    cases |= {
        "negative": lambda xp, a, b: -a,
        "abs": lambda xp, a, b: abs(a),
        "sign": lambda xp, a, b: xp.sign(a),
        "where": lambda xp, a, b: xp.where(a > b, a, b[0]),
        "clip": lambda xp, a, b: xp.clip(a, 1, 2),
    }
    check_numpy(cases, a, b)


@for_types(*INTEGERS, "bool")
def test_bitwise(dtype):
    cases = by_name("bitwise_and bitwise_or bitwise_xor maximum not_equal logical_and")
    check_numpy(cases | {"invert": lambda xp, a, b: ~a}, *arrays(dtype, SHAPE, SHAPE))


@for_types(*INTEGERS)
def test_integer_corner_cases(dtype):
    """Includes division by zero, the overflowing quotient, and shifts by too much."""
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 7, limits.bits - 1, limits.bits, 100, limits.max, limits.min]
    values += [-1, -7] if limits.min < 0 else []
    binary = [lax.div, lax.rem, jnp.floor_divide, jnp.mod]
    binary += [lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
    cases = {function.__name__: function for function in binary} | {
        "clz": lambda a, b: lax.clz(a),
        "population_count": lambda a, b: lax.population_count(a),
        "cube": lambda a, b: a**3,
        "by_constants": lambda a, b: (a // 7, a % 8, a // 0, a % 0),
    }
    check_xla(cases, *pairs(np.array(values, dtype), dtype))


@for_types(*FLOATS)
def test_rounding_and_classification(dtype):
    x = np.concatenate([np.arange(-12, 12) / 4, SPECIAL]).astype(dtype)
    check_numpy(by_name("floor ceil trunc rint isnan isinf isfinite signbit"), x)


@for_types(*FLOATS)
def test_real_functions(dtype):
    x = np.concatenate([arrays("float64", 200)[0] * 2, SPECIAL]).astype(dtype)
    names = "exp exp2 expm1 log log2 log1p sqrt cbrt sin cos tan tanh reciprocal"
    check_numpy(by_name(names + " arcsin arccos arctan sinh cosh arcsinh"), x, ulps=8)


@for_types(*FLOATS)
def test_binary_functions_at_special_values(dtype):
    names = "add multiply divide maximum minimum less not_equal copysign fmod power arctan2"
    check_numpy(by_name(names), *pairs(SPECIAL, dtype), ulps=4)


@for_types(*FLOATS)
def test_activations_and_special_functions(dtype):
    special = jax.scipy.special
    functions = [jax.nn.sigmoid, jax.nn.gelu, jax.nn.softplus, jax.nn.elu, special.erf, lax.erfc]
    cases = {str(index): function for index, function in enumerate(functions)} | {
        "rsqrt": lambda x: lax.rsqrt(abs(x) + 1),
        "erf_inv": lambda x: lax.erf_inv(lax.clamp(-x.dtype.type(0.75), x, x.dtype.type(0.75))),
        "lgamma": lambda x: lax.lgamma(abs(x) + 4),
    }
    check_xla(cases, *arrays(dtype, SHAPE), ulps=16, normwise=True, widened=True)


@for_types(*COMPLEX)
def test_complex_functions(dtype):
    a, b = arrays(dtype, SHAPE, SHAPE)
    names = "abs angle real imag conj negative sign exp expm1 log log1p sqrt sin cos tan tanh"
    check_numpy(by_name(names), a, ulps=16, normwise=True)
    check_numpy(by_name("add subtract multiply divide power equal"), a, b, ulps=16, normwise=True)


def with_infinite_angles(dtype):
    parts = [-np.inf, -1e30, 0, 1, np.inf]
    return np.array([complex(re, im) for re in parts for im in (-np.inf, np.inf)], dtype)


@for_types(*COMPLEX)
def test_complex_functions_of_infinite_angles(dtype):
    functions = {"expm1": lax.expm1, "tanh": lax.tanh}
    functions["tan"] = lambda z: lax.tan(lax.complex(z.imag, z.real))
    cases = {name: lambda z, f=f: (f(z).real, f(z).imag) for name, f in functions.items()}
    check_xla(cases, with_infinite_angles(dtype))


@for_types(*COMPLEX)
@pytest.mark.parametrize("function", [lax.sinh, lax.cosh])
def test_hyperbolic_functions_of_infinite_angles(dtype, function):
    z = with_infinite_angles(dtype)
    result = np.asarray(function(z))
    np.testing.assert_array_equal(abs(result.real), np.where(np.isinf(z.real), np.inf, np.nan))
    assert np.isnan(result.imag).all()


@for_types("float64", *COMPLEX)
def test_hyperbolic_functions_keep_their_digits(dtype):
    (x,) = arrays(dtype, 20)
    check_numpy(by_name("sinh cosh"), np.concatenate([x * 1e-10, x, x * 30]), ulps=4)


def test_a_sink_changes_nothing():
    def case(x):
        lax.dce_sink(x + 1, prevent_mlir_dce=True)
        return x * 2

    check_xla({"sink": case}, *arrays("float32", 5))


@for_types(*ALL)
def test_conversions(dtype):
    values = [0, 1, 0.3, 2.5, 3.5, 127, 200, 1000.7, 70000, 2**31, 1e19, np.inf, np.nan]
    with np.errstate(all="ignore"):
        x = np.array([*values, *np.negative(values)]).astype(dtype)
    targets = COMPLEX if dtype.kind == "c" else ALL
    check_xla({target: lambda x, target=target: x.astype(target) for target in targets}, x)


def test_narrow_types():
    names = ["float8_e4m3fn", "float8_e5m2", "int4", "uint4"]
    cases = {name: lambda x, name=name: x.astype(name) + x[::-1].astype(name) for name in names}
    check_xla(cases, np.linspace(0, 7, 40, dtype=np.float32))


def test_bit_patterns():
    cases = {
        "same_width": lambda x: x.view(np.uint32),
        "narrower": lambda x: x.view(np.uint8),
        "wider": lambda x: x.view(np.int64),
        "nextafter": lambda x: jnp.nextafter(x, 0),
        "frexp": jnp.frexp,
        "reduce_precision": lambda x: lax.reduce_precision(x, 5, 4),
    }
    check_xla(cases, *arrays("float32", (5, 18)))


@for_types(*FLOATS)
def test_constants_keep_their_denormals(dtype):
    least = np.array(jnp.finfo(dtype).smallest_subnormal)
    assert np.asarray(jnp.spacing(np.zeros((), dtype))).tobytes() == least.tobytes()
    assert np.asarray(jax.jit(lambda: lax.neg(least))()).tobytes() == (-least).tobytes()


def test_denormals_are_flushed_only_inside_programs():
    smallest = np.full(1 << 20, np.finfo(np.float32).tiny)
    halve = jax.jit(lambda x, y: x * y)
    for x in (smallest, smallest[:1], smallest[:1]):
        assert not np.asarray(halve(x, np.float32(0.5))).any()
    assert (smallest * np.float32(0.5)).all()
