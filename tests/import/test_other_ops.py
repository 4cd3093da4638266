"""Ops that JAX does not emit for the CPU, each against its definition."""

import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from importer import serialize
from jax import lax

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def tensor(array):
    element = {"f": "f32", "i": "i32", "b": "i1"}[array.dtype.kind]
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"


def program(op, arguments, results):
    """`op` is written without its types, and calls its operands %0, %1 and so on."""
    inputs, outputs = (", ".join(map(tensor, arrays)) for arrays in (arguments, results))
    named = ", ".join(f"%{i}: {tensor(a)}" for i, a in enumerate(arguments))
    return f"""func.func @main({named}) -> ({outputs}) {{
      %r:{len(results)} = {op} : ({inputs}) -> ({outputs})
      return {", ".join(f"%r#{i}" for i in range(len(results)))} : {outputs}
    }}"""


def assert_gives(importer, source, arguments, results):
    for actual, expected in zip(importer.run(source, *arguments), results, strict=True):
        actual = np.frombuffer(actual, expected.dtype).reshape(expected.shape)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


X, Y, M, V, W = floats(2, 3, 4), floats(2, 3, 4), floats(4, 3), floats(3), floats(3)
INDEX = np.int32([[2, 0], [1, 1]])
NORM = "{epsilon = 0.25 : f32, feature_index = 1 : i64}"
MEAN, VARIANCE = X.mean((0, 2)), X.var((0, 2))


def normalize(x, scale, offset):
    centered = x - x.mean((0, 2), keepdims=True)
    return (
        centered / (x.var((0, 2), keepdims=True) + 0.25) ** 0.5 * scale[:, None] + offset[:, None]
    )


def norm_gradients():
    return jax.vjp(normalize, X, V, W)[1](jnp.asarray(Y))


OPS = {
    "stablehlo.broadcast %0, sizes = [2]": ([V], lambda: [np.stack([V, V])]),
    "stablehlo.dot %0, %1, precision = [HIGHEST, DEFAULT]": ([M, V], lambda: [M @ V]),
    'stablehlo.einsum %0, %1, config = "abc,cd->da"': (
        [X, M],
        lambda: [np.einsum("abc,cd->da", X, M)],
    ),
    'stablehlo.unary_einsum %0, config = "abc->ca"': ([X], lambda: [X.sum(1).T]),
    '"stablehlo.torch_index_select"(%0, %1) {dim = 1 : i64, batch_dims = 1 : i64}': (
        [X, INDEX],
        lambda: [np.take_along_axis(X, INDEX[..., None], 1)],
    ),
    f'"stablehlo.batch_norm_inference"(%0, %1, %2, %3, %4) {NORM}': (
        [X, V, W, MEAN, VARIANCE],
        lambda: [normalize(X, V, W)],
    ),
    f'"stablehlo.batch_norm_training"(%0, %1, %2) {NORM}': (
        [X, V, W],
        lambda: [normalize(X, V, W), MEAN, VARIANCE],
    ),
    f'"stablehlo.batch_norm_grad"(%0, %1, %2, %3, %4) {NORM}': (
        [X, V, MEAN, VARIANCE, Y],
        norm_gradients,
    ),
    "stablehlo.dynamic_pad %0, %1, %2, %3, %4": (
        [M, np.float32(7), np.int32([2, -1]), np.int32([0, 1]), np.int32([1, 2])],
        lambda: [lax.pad(M, np.float32(7), [(2, 0, 1), (-1, 1, 2)])],
    ),
    """ "stablehlo.dynamic_gather"(%0, %1, %2) {dimension_numbers = #stablehlo.gather<
        offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>
    }""": ([M, INDEX[0], np.int32([1, 2])], lambda: [M[INDEX[0], :2]]),
    """ "stablehlo.dynamic_conv"(%0, %1, %2) {
        dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
        window_strides = array<i64: 3>, lhs_dilation = array<i64: 2>,
        batch_group_count = 1 : i64, feature_group_count = 1 : i64
    }""": (
        [X, Y, np.int32([[3, 2]])],
        lambda: [lax.conv_general_dilated(X, Y, (3,), [(3, 2)], lhs_dilation=(2,))],
    ),
    "chlo.broadcast_subtract %0, %1": ([X[..., :1], M.T], lambda: [X[..., :1] - M.T]),
    "chlo.broadcast_add %0, %1 {broadcast_dimensions = array<i64: 1>}": (
        [X, V],
        lambda: [X + V[:, None]],
    ),
    "chlo.broadcast_compare %0, %1 {comparison_direction = #chlo<comparison_direction LT>}": (
        [M, V],
        lambda: [M < V],
    ),
    "stablehlo.custom_call @mhlo.topk(%0) {mhlo.attributes = {k = 2 : i64, largest = false}}": (
        [M],
        lambda: [np.sort(M)[:, :2], np.argsort(M)[:, :2].astype(np.int32)],
    ),
    """chlo.scan (%0) inits (%1) dimension=0 attributes {is_reverse = true} {
    ^bb0(%x: tensor<3xf32>, %carry: tensor<3xf32>):
      %sum = stablehlo.add %x, %carry : tensor<3xf32>
      stablehlo.return %sum, %sum : tensor<3xf32>, tensor<3xf32>
    }""": ([M, V], lambda: [M[::-1].cumsum(0)[::-1] + V, M.sum(0) + V]),
    """sdy.manual_computation(%0) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{}]>]
        manual_axes={"x"} (%x: tensor<3xf32>) {
      %y = sdy.all_gather [{"x"}] %x out_sharding=<@mesh, [{}]> : tensor<3xf32>
      sdy.sharding_group %y group_id=1 : tensor<3xf32>
      %z = sdy.sharding_constraint %y <@mesh, [{"x":(1)2, ?}p0]> : tensor<3xf32>
      %n = stablehlo.negate %z : tensor<3xf32>
      sdy.return %n : tensor<3xf32>
    }""": ([V], lambda: [-V]),
}


@pytest.mark.parametrize("op", OPS, ids=lambda op: re.search(r"[\w.]+", op)[0])
def test_op(importer, op):
    arguments, compute = OPS[op]
    results = compute()
    text = program(op, arguments, results)
    assert_gives(importer, text.encode(), arguments, results)
    if op.lstrip(' "').startswith("stablehlo") and "unary" not in op:
        assert_gives(importer, serialize(text, "1.0.0"), arguments, results)


@pytest.mark.parametrize("summed", [False, True])
def test_ragged_dot(importer, summed):
    numbers = lax.RaggedDotDimensionNumbers(
        (([0], [0]) if summed else ([1], [1]), ([], [])), [0], [] if summed else [0]
    )
    arguments = [floats(6, 4), floats(6, 2) if summed else floats(3, 4, 2), np.int32([2, 0, 3])]
    function = jax.jit(lambda *arguments: lax.ragged_dot_general(*arguments, numbers))
    text = function.trace(*arguments).lower(lowering_platforms=("tpu",)).as_text()
    assert "chlo.ragged_dot" in text
    assert_gives(importer, text.encode(), arguments, [function(*arguments)])


def draw(importer, distribution, a, b):
    arguments = [a, b, np.int32([20_000])]
    op = f"stablehlo.rng %0, %1, %2, distribution = {distribution}"
    text = program(op, arguments, [np.zeros(20_000, a.dtype)])
    return np.frombuffer(importer.run(serialize(text), *arguments)[0], a.dtype)


def test_rng_has_its_distribution(importer):
    normal = draw(importer, "NORMAL", np.float32(3), np.float32(2))
    np.testing.assert_allclose(np.quantile(normal, [0.1587, 0.5, 0.9772]), [1, 3, 7], atol=0.1)
    uniform = draw(importer, "UNIFORM", np.float32(-1), np.float32(3))
    np.testing.assert_allclose(np.quantile(uniform, [0, 0.25, 1]), [-1, 0, 3], atol=0.05)
    counts = np.bincount(draw(importer, "UNIFORM", np.int32(-2), np.int32(2)) + 2)
    np.testing.assert_allclose(counts, [5000] * 4, rtol=0.05)


ARTIFACTS = sorted(Path(__file__).parents[3].glob("shared/conformance/stablehlo/vhlo/*.bc"))


@pytest.mark.parametrize("path", ARTIFACTS, ids=lambda path: path.name)
def test_public_bytecode_is_read_to_its_end(importer, path):
    assert importer.read(path.read_bytes()).error.startswith("the program has no function named")


@pytest.mark.parametrize(
    ("op", "arguments", "expected"),
    [
        ('"stablehlo.fma"(%0, %1, %2)', [[1 + 2**-23], [1 + 2**-23], [-1 - 2**-22]], [2**-46]),
        ('"stablehlo.exp2"(%0)', [[-126, 3, 127]], [2.0**-126, 8, 2.0**127]),
        ('"stablehlo.log2"(%0)', [[2.0**-126, 8, 2.0**127]], [-126, 3, 127]),
    ],
)
def test_functions_that_are_exact(importer, op, arguments, expected):
    arguments, expected = list(np.float32(arguments)), np.float32(expected)
    assert importer.run(program(op, arguments, [expected]).encode(), *arguments) == [
        expected.tobytes()
    ]
