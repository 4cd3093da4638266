"""Sharded JAX programs give one device's results, with the collectives that they should have."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import meshwright

GRID = Mesh(np.array(jax.devices()).reshape(2, 2), ("x", "y"))
LINE = Mesh(np.array(jax.devices()), ("x",))


def array(shape, *spec, mesh=GRID, high=None):
    rng = np.random.default_rng(sum(shape))
    values = rng.integers(-2, high, shape, np.int32) if high else rng.normal(size=shape)
    return jax.device_put(jnp.asarray(values), NamedSharding(mesh, P(*spec)))


def constrain(value, *spec, mesh=GRID):
    return lax.with_sharding_constraint(value, NamedSharding(mesh, P(*spec)))


def check(function, *arguments):
    """Compares with XLA on one device, and returns the collectives."""
    host = jax.tree.map(np.asarray, arguments)
    with pytest.MonkeyPatch.context() as patch, jax.default_device(jax.devices("cpu")[0]):
        patch.setattr(lax, "with_sharding_constraint", lambda value, _: value)
        expected = jax.jit(lambda *values: function(*values))(*host)
    actual = jax.jit(function)(*arguments)
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5 * np.nanmax(np.abs(wanted)), rtol=0)
    return meshwright.explain(function, *arguments).collectives


def convolve(image, kernel, stride=1):
    layouts = ("NWC", "WIO", "NWC")
    return lax.conv_general_dilated(image, kernel, (stride,), "SAME", dimension_numbers=layouts)


def disagreeing_consumers(a):
    value = jnp.exp(a)
    return constrain(value, "x"), constrain(value, "y")


def stencil(u):
    padded = jnp.pad(u, ((1, 1), (0, 0)))
    return padded[2:] + padded[:-2]


def accumulate(a, b):
    return lax.scan(lambda total, ab: (total + ab[0] @ ab[1], None), jnp.zeros((8, 8)), (a, b))[0]


SQUARE = (32, 32)
CASES = {
    "disagreeing consumers": (disagreeing_consumers, [(SQUARE,)], []),
    "slice and gather": (lambda a: constrain(a, None, "y"), [(SQUARE, "x")], ["all-gather"]),
    "move an axis": (lambda a: constrain(a, None, "x"), [(SQUARE, "x")], ["all-to-all"]),
    "swap axes": (lambda a: constrain(a, "y", "x"), [(SQUARE, "x", "y")], ["collective-permute"]),
    "contraction": (jnp.dot, [(SQUARE, None, "x"), (SQUARE, "x")], ["all-reduce"]),
    "sharded contraction": (
        lambda a, b: constrain(a @ b, "x"),
        [(SQUARE, None, "x"), (SQUARE, "x")],
        ["reduce-scatter"],
    ),
    "added contractions": (
        lambda a, b: a @ b + jnp.sin(a) @ b,
        [(SQUARE, None, "x"), (SQUARE, "x")],
        ["all-reduce"],
    ),
    "accumulated contractions": (
        accumulate,
        [((5, 8, 32), None, None, "x"), ((5, 32, 8), None, "x")],
        ["all-reduce"],
    ),
    "sub-axes": (lambda a: jnp.sin(a.reshape(2, 4)).reshape(8), [((8,), ("x", "y"))], []),
    "convolution": (convolve, [((2, 64, 4), None, "x"), ((3, 4, 4),)], ["halo-exchange"]),
    "padded stencil": (stencil, [((64, 8), ("x", "y"))], ["halo-exchange"]),
    "batched sort": (jnp.sort, [(SQUARE, ("x", "y"))], []),
    "sort along shards": (jnp.sort, [(SQUARE, None, "x")], ["all-to-all"]),
    "batched fft": (jnp.fft.rfft, [(SQUARE, "x")], []),
    "fft along shards": (jnp.fft.rfft2, [((64, 64), ("x", "y"))], ["all-to-all"] * 2),
    "cumulative sum": (lambda a: jnp.cumsum(a, 0), [((256, 8), "x")], ["all-gather"]),
    "top k": (lambda a: lax.top_k(a, 3), [((4, 512), None, "x")], ["all-gather"]),
    "uneven rows": (lambda a: constrain(a[:5], ("x", "y")).max(0), [((8, 64),)], ["all-reduce"]),
}


@pytest.mark.parametrize("name", CASES)
def test_collectives(name):
    function, arguments, kinds = CASES[name]
    collectives = check(function, *(array(*argument) for argument in arguments))
    assert [each.kind for each in collectives] == kinds
    assert not any(each.fallback for each in collectives)
    assert all(each.executions == 1 for each in collectives)


def test_a_spatial_gradient_moves_only_halos_and_the_kernel():
    gradient = jax.grad(lambda image, kernel: (convolve(image, kernel, 2) ** 2).sum(), (0, 1))
    image = array((2, 256, 4), None, ("x", "y"))
    assert sum(each.bytes for each in check(gradient, image, array((3, 4, 4)))) < image.nbytes / 8


def test_a_sharded_table_stays_where_it_is():
    gradient = jax.value_and_grad(lambda table, rows: jnp.sin(table[rows]).sum())
    table = array((1024, 8), ("x", "y"))
    assert sum(each.bytes for each in check(gradient, table, array((16,), high=1024))) <= 1024


def test_a_lookup_keeps_every_bit():
    bits = np.array([0x80000000, 1, 0x7FA00001, 0xFF800000] * 64, np.uint32)
    table = jax.device_put(bits.view(np.float32), NamedSharding(LINE, P("x")))
    rows = np.array([0, 65, 130, 255])
    found = jax.jit(lambda table, rows: table[rows])(table, rows)
    np.testing.assert_array_equal(np.asarray(found).view(np.uint32), bits[rows])


def test_picking_a_label_in_each_row_needs_one_collective():
    def loss(logits, labels):
        return jax.nn.log_softmax(logits)[jnp.arange(len(labels)), labels]

    assert len(check(loss, array((6, 12), "x", "y"), array((6,), "x", high=12))) == 1


@pytest.mark.parametrize("operation", [jnp.sort, jnp.fft.fft])
def test_replication_is_flagged(operation):
    (collective,) = check(operation, array((64,), "x"))
    assert collective.fallback


def test_fully_sharded_weights_are_gathered_and_their_gradients_scattered():
    def step(weights, batch):
        gradient = jax.grad(lambda w: jnp.tanh(jnp.tanh(batch @ w[0]) @ w[1]).sum())(weights)
        return [w - g for w, g in zip(weights, gradient, strict=True)]

    weights = [array(SQUARE, "x", mesh=LINE) / 8] * 2
    collectives = check(step, weights, array((512, 32), "x", mesh=LINE))
    assert {each.kind for each in collectives} == {"all-gather", "reduce-scatter"}
    assert sum(each.bytes for each in collectives) == 4 * weights[0].nbytes * 3 // 4


@pytest.mark.parametrize("generator", ["threefry2x32", "rbg"])
@pytest.mark.parametrize("spec", [("x", "y"), (None, ("y", "x"))])
def test_random_numbers_do_not_depend_on_the_mesh(generator, spec):
    def draw(seed):
        return jax.random.bits(jax.random.key(seed, impl=generator), (12, 40))

    sharded = jax.jit(draw, out_shardings=NamedSharding(GRID, P(*spec)))
    np.testing.assert_array_equal(sharded(7), jax.jit(draw)(7))
    if generator == "threefry2x32":
        assert not meshwright.explain(sharded, 7).collectives


def test_no_device_holds_the_whole_while_axes_move():
    mesh = jax.sharding.AbstractMesh((4, 2), ("x", "y"), (AxisType.Auto,) * 2)
    cube = jax.ShapeDtypeStruct(
        (16, 16, 16), jnp.float32, sharding=NamedSharding(mesh, P("y", None, "x"))
    )
    report = meshwright.explain(lambda a: constrain(a, None, ("x", "y"), mesh=mesh), cube)
    assert len(report.collectives) == 1
    assert report.peak_bytes == 2 * 16**3 * 4 // 8


@pytest.mark.parametrize(
    ("spec", "function"),
    [
        (P("x"), lambda a: jnp.einsum("ab->b", a, out_sharding=P(None, unreduced={"x"}))),
        (P("x", "y"), lambda a: jax.reshard(a, P(None, "y", unreduced={"x"}))),
        (P("y", "x"), lambda a: jax.reshard(a, P(unreduced={"x", "y"}))),
    ],
)
def test_shards_become_terms_without_communication(spec, function):
    mesh = jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
    data = np.arange(24).reshape(4, 6)
    with jax.set_mesh(mesh):
        a = jax.device_put(data, spec)
        assert not meshwright.explain(function, a).collectives
        total = jax.reshard(jax.jit(function)(a), P())
    np.testing.assert_array_equal(total, data if total.ndim == 2 else data.sum(0))


def test_small_systems_along_explicit_and_manual_axes():
    data = np.arange(1.0, 9)[:, None, None] * np.eye(3) + 1
    with jax.set_mesh(jax.make_mesh((4,), ("x",), axis_types=(AxisType.Explicit,))):
        for function in (jnp.linalg.slogdet, jax.shard_map(jnp.linalg.slogdet, out_specs=P("x"))):
            _, logarithms = jax.jit(function)(jax.device_put(data, P("x")))
            np.testing.assert_allclose(logarithms, np.linalg.slogdet(data)[1], rtol=1e-5)


def test_explicit_axes():
    mesh = jax.make_mesh((2, 2), ("x", "y"), axis_types=(AxisType.Explicit,) * 2)
    a, b = array(SQUARE, "x", "y", mesh=mesh), array(SQUARE, "y", mesh=mesh)

    def function(a, b):
        terms = jnp.dot(a, b, out_sharding=P("x", unreduced={"y"}))
        return jnp.tanh(jax.reshard(terms + terms, P("x", "y")) / 16)

    with jax.set_mesh(mesh):
        result = jax.jit(function)(a, b)
        assert [each.kind for each in meshwright.explain(function, a, b).collectives] == [
            "reduce-scatter"
        ]
    np.testing.assert_allclose(result, np.tanh(np.asarray(a) @ np.asarray(b) / 8), atol=1e-5)


def test_the_other_axes_of_a_manual_region_still_propagate():
    a = array(SQUARE, "x", "y")
    centre = jax.shard_map(
        lambda block: block - lax.pmean(block.mean(), "x"),
        mesh=GRID,
        in_specs=P("x"),
        out_specs=P("x"),
        axis_names={"x"},
    )
    result = jax.jit(centre)(a)
    assert result.sharding.spec == P("x", "y")
    np.testing.assert_allclose(result, np.asarray(a) - np.asarray(a).mean(), atol=1e-6)


def test_shard_alike():
    shard_alike = pytest.importorskip("jax.experimental.shard_alike").shard_alike
    a = array(SQUARE, "y", "x")
    result = jax.jit(lambda a: shard_alike(a, jnp.ones(SQUARE))[1])(a)
    assert result.sharding.spec == P("y", "x")
