"""`on_mesh`, `to_mesh` and `meshwright.jit`, against the same functions on one of XLA's devices."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose

import meshwright
from meshwright import on_mesh, to_mesh

DEVICES = np.array(jax.devices())
A, B = Mesh(DEVICES[:2], ("x",)), Mesh(DEVICES[2:], ("y",))
LONE, REST = Mesh(DEVICES[:1], ("x",)), Mesh(DEVICES[:0:-1], ("y",))
ALL = Mesh(DEVICES.reshape(2, 2), ("stage", "x"))
X, V, W = np.random.default_rng(0).normal(0, 0.4, (3, 6, 6)).astype(np.float32)


def on(mesh, *axes):
    return NamedSharding(mesh, P(*axes))


def put(array, mesh, *axes):
    return jax.device_put(array, on(mesh, *axes))


def assert_agrees(actual, function, *args):
    """Placement means nothing to other platforms."""
    expected = jax.jit(function)(*jax.device_put(jax.device_get(args), jax.devices("cpu")[0]))
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        # Terms cancel, so rounding errors go by the largest element.
        assert_allclose(ours, theirs, rtol=0, atol=5e-6 * np.abs(theirs).max())


def layer(w, x):
    return jnp.tanh(x @ w)


def two_stages(v, w, x, first=A, second=B):
    hidden = to_mesh(on_mesh(first, layer)(v, x), on(second, "y"))
    return on_mesh(second, layer)(w, hidden)


def round_trip(v, w, x):
    return to_mesh(two_stages(v, w, x), on(A, None, "x"))


def scanned(v, w, x):
    def step(h, scale):
        h = round_trip(v, w, h) * scale
        return h, on_mesh(B, jnp.sum)(to_mesh(h, B))

    last, sums = lax.scan(step, x, jnp.arange(1.0, 4.0))
    return last + to_mesh(sums.sum(), A)


def branching(v, w, x):
    x = to_mesh(x, A)
    return lax.cond(x.sum() > 0, round_trip, lambda v, w, x: on_mesh(A, layer)(v, x), v, w, x)


def looping(v, w, x):
    def body(state):
        return lax.cond(state[0].max() > 0.5, round_trip, branching, v, w, state[0]), state[1] * 2

    return lax.while_loop(lambda state: state[1] < 9, body, (x, to_mesh(1 + x[0, 0] ** 2, B)))[0]


def tied(v, w, x):
    return two_stages(v, w, x) * to_mesh(v, B)


def gradient(function):
    return jax.grad(lambda *args: (function(*args) ** 2).sum(), argnums=(0, 1, 2))


def batched(function):
    return lambda v, w, x: jax.vmap(function, (None, None, 1))(v, w, jnp.stack([x, -x, 2 * x], 1))


PROGRAMS = {
    "two stages": two_stages,
    "round trip": round_trip,
    "grad": gradient(two_stages),
    "grad of a weight on both meshes": gradient(tied),
    "grad of grad": gradient(lambda *args: gradient(two_stages)(*args)[0]),
    "grad of checkpoint": gradient(jax.checkpoint(round_trip)),
    "jvp": lambda *args: jax.jvp(two_stages, args, args),
    "vmap": batched(two_stages),
    "scan": scanned,
    "grad of scan": gradient(scanned),
    "cond": branching,
    "grad of cond": gradient(branching),
    "vmap of grad of cond": batched(gradient(branching)),
    "while": looping,
    "vmap of while": batched(looping),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_arrays_on_their_own_meshes(name):
    args = put(V, A, None, "x"), put(W, B, "y"), X
    assert_agrees(meshwright.jit(PROGRAMS[name])(*args), PROGRAMS[name], *args)


@pytest.mark.parametrize("name", ["grad", "grad of scan", "while"])
@pytest.mark.parametrize("sharding", [None, on(ALL, "stage", "x")], ids=["one device", "all"])
def test_under_jax_jit(name, sharding):
    args = jax.device_put((V, W, X), sharding)
    assert_agrees(jax.jit(PROGRAMS[name])(*args), PROGRAMS[name], *args)


@pytest.mark.parametrize("name", ["two stages", "grad", "vmap"])
def test_without_jit(name):
    assert_agrees(PROGRAMS[name](*jax.device_put((V, W, X))), PROGRAMS[name], V, W, X)


@pytest.mark.parametrize("meshes", [(LONE, REST), (A, REST)], ids=["unequal", "overlapping"])
def test_other_meshes(meshes):
    function = gradient(lambda *args: two_stages(*args, *meshes))
    args = put(V, meshes[0], "x"), put(W, meshes[1], "y"), X
    step = meshwright.jit(function, donate_argnums=1)
    results = step(*args)
    assert args[1].is_deleted()
    assert [each.sharding.mesh for each in results[:2]] == list(meshes)
    assert_agrees(results, function, V, W, X)


def test_a_device_holds_only_the_arrays_of_its_mesh():
    v, w = put(V, A, None, "x"), put(W, B, "y")
    update = meshwright.jit(
        lambda v, w, x: jax.tree.map(jnp.subtract, (v, w), gradient(two_stages)(v, w, x)[:2])
    )
    new_v, new_w = update(v, w, X)
    assert (new_v.sharding, new_w.sharding) == (v.sharding, w.sharding)
    assert [shard.data.shape for shard in new_w.addressable_shards] == [(3, 6)] * 2
    report = meshwright.explain(update, v, w, X)
    assert [(each.name, each.mesh) for each in report.arguments] == [("v", 0), ("w", 1), ("x", 0)]
    assert report.meshes[1].memory.argument_bytes == W.nbytes // 2
    assert [(each.sender, each.receiver) for each in report.transfers] == [(1, 0), (0, 1)]


def test_options_of_jit():
    @meshwright.jit(static_argnames="power", out_shardings={"y": on(B, None, "y"), "key": None})
    def function(x, power, key):
        return {"y": x ** len(power), "key": jax.random.fold_in(key, 1)}

    key = jax.random.key(3)
    for power in ("aa", "aaa"):
        results = function(put(X, A, "x"), power, key=key)
        assert results["y"].sharding == on(B, None, "y")
        assert_allclose(results["y"], X ** len(power), rtol=1e-6)
    assert jax.device_put(results["key"], DEVICES[0]) == jax.random.fold_in(key, 1)


def test_explicit_axes():
    meshes = [
        jax.make_mesh((2,), (name,), devices=half)
        for name, half in zip("xy", DEVICES.reshape(2, 2), strict=True)
    ]
    function = gradient(lambda *args: two_stages(*args, *meshes))
    args = put(V, meshes[0], None, "x"), put(W, meshes[1], "y"), X
    results = meshwright.jit(function)(*args)
    assert jax.typeof(results[0]) == jax.typeof(args[0])
    assert_agrees(results, function, *args)


def test_functions_that_name_no_mesh():
    assert meshwright.jit(lambda: ())() == ()
    assert meshwright.jit(lambda n: (n + 1, None))(2) == (3, None)
    assert meshwright.jit(jnp.negative)(put(X, ALL, "x")).sharding == on(ALL, "x")


def test_a_norm_over_all_gradients_sends_only_scalars():
    def clipped(v, w, x):
        gradients = gradient(two_stages)(v, w, x)[:2]
        norm = jnp.sqrt(sum((each**2).sum() for each in gradients))
        return v - gradients[0] / norm, w - gradients[1] / norm

    args = put(V, A), put(W, B), X
    assert_agrees(meshwright.jit(clipped)(*args), clipped, *args)
    shapes = [each.shape for each in meshwright.explain(clipped, *args).transfers]
    assert sorted(shapes) == ["f32[6,6]", "f32[6,6]", "f32[]", "f32[]"]


def test_in_shardings():
    function = meshwright.jit(two_stages, in_shardings=(on(A, "x"), B, None))
    assert_agrees(function(V, put(W, A), X), two_stages, V, W, X)
    arguments = meshwright.explain(function, V, put(W, A), X).arguments
    assert [(each.mesh, each.shard) for each in arguments[:2]] == [(0, "f32[3,6]"), (1, "f32[6,6]")]


def test_grad_of_jit():
    args = put(V, A), put(W, B), X
    assert_agrees(gradient(meshwright.jit(two_stages))(*args), gradient(two_stages), *args)


def test_explain_knows_where_the_arguments_are():
    assert len(meshwright.explain(two_stages, put(V, A), put(W, B), X).transfers) == 1
    assert meshwright.explain(on_mesh(B, jnp.sin), put(X, B)).transfers == []
    assert len(meshwright.explain(on_mesh(A, jnp.sin), put(X, B)).transfers) == 2


def test_an_argument_on_all_devices_goes_where_it_is_used():
    args = put(V, A), put(W, B), put(X, ALL, "stage")
    assert_agrees(meshwright.jit(two_stages)(*args), two_stages, *args)


@pytest.mark.parametrize("jit", [jax.jit, meshwright.jit])
def test_manual_code_and_constraints_on_a_mesh(jit):
    a, b = (A.abstract_mesh, B.abstract_mesh) if jit is jax.jit else (A, B)

    def total(x):
        x = lax.with_sharding_constraint(x, on(b, None, "y"))
        scaled = lambda part: lax.psum(part * (1 + lax.axis_index("y")), "y")  # noqa: E731
        return jax.shard_map(scaled, mesh=b, in_specs=P("y"), out_specs=P())(x)

    def function(x):
        x = on_mesh(A, lambda x: lax.with_sharding_constraint(x, on(a, "x")))(x)
        return on_mesh(B, total)(to_mesh(x, B))

    x = put(X, ALL) if jit is jax.jit else put(X, A)
    assert_allclose(jit(function)(x), X[:3] + 2 * X[3:], rtol=1e-6)


@pytest.mark.parametrize("jit", [jax.jit, meshwright.jit])
def test_operands_on_two_meshes_name_both_lines(jit):
    line = inspect.currentframe().f_lineno

    def function(x):
        a = on_mesh(A, jnp.sin)(x)
        b = on_mesh(B, jnp.cos)(x)
        return a + b

    with pytest.raises(jax.errors.JaxRuntimeError, match="two meshes") as raised:
        jit(function)(X)
    assert all(f"mesh_cases.py:{line + offset}:" in str(raised.value) for offset in (3, 4, 5))
    assert "bug" not in str(raised.value)


def test_mistakes():
    def explain(function, *args):
        return meshwright.explain(meshwright.jit(function), *args)

    with pytest.raises(ValueError, match=r"as argument 0 is.*as argument 1 is"):
        explain(jnp.add, put(X, A), put(X, B))
    with pytest.raises(ValueError, match="runs on the mesh x=2 on devices 0,1, but a value"):
        explain(on_mesh(A, lambda x: on_mesh(B, jnp.sin)(to_mesh(x, B))), X)
    with pytest.raises(ValueError, match="has 3 dimensions"):
        to_mesh(X, on(A, None, None, "x"))
    with pytest.raises(ValueError, match="evenly divide"):
        meshwright.jit(lambda x: x[:5], out_shardings=on(B, "y"))(X)
    with pytest.raises(TypeError, match="expected a Mesh"):
        to_mesh(X, P("x"))


def test_a_constant_is_made_again_and_not_sent():
    def function(x):
        ramp = on_mesh(A, lambda: jnp.arange(6.0) * 2)()
        return to_mesh(x, B) + to_mesh(ramp, on(B, "y"))

    assert meshwright.explain(meshwright.jit(function), X).transfers == []
    assert_agrees(meshwright.jit(function)(X), function, X)


def test_a_receiver_gets_only_its_shard():
    move = meshwright.jit(lambda x: to_mesh(x, on(B, None, "y")))
    report = meshwright.explain(move, put(X, A, "x"))
    (transfer,) = report.transfers
    assert (transfer.sent_layout, transfer.received_layout) == ((("x",), ()), ((), ("y",)))
    assert (transfer.bytes, report.collectives) == (X.nbytes // 2, [])
    assert transfer.source.file == __file__


@pytest.mark.parametrize("trips", [0, 3])
def test_a_loop_sends_its_predicate_once_a_test(trips):
    def function(count, x):
        def body(state):
            return state[0] - 1, on_mesh(B, jnp.sin)(state[1])

        return lax.while_loop(lambda state: state[0] > 0, body, (count, x))[1]

    args = put(np.int32(trips), A), put(X, B)
    report = meshwright.explain(meshwright.jit(function), *args)
    assert [(each.shape, each.reason) for each in report.transfers] == [
        ("bool[]", "it ends a loop")
    ]
    assert "while {receive from 0} do {" in report.meshes[1].order
    with meshwright.profile() as profile:
        result = meshwright.jit(function)(*args)
    assert_agrees(result, function, *args)
    receives = sum(kernel.calls for kernel in profile.kernels if kernel.kind == "receive")
    assert receives == (trips + 1) * B.size


def test_the_command_line(tmp_path):
    def command(*words):
        tool = Path(sys.executable).with_name("meshwright")
        return subprocess.run([tool, *words], cwd=tmp_path, check=True, capture_output=True).stdout

    (tmp_path / "loop.mlir").write_text(jax.jit(looping).lower(V, W, X).as_text())
    np.savez(tmp_path / "inputs.npz", V, W, X)
    command("compile", "loop.mlir", "-o", "loop.mwx")
    command("run", "loop.mwx", "inputs.npz", "-o", "y.npy", "--verify")
    assert_agrees(np.load(tmp_path / "y.npy"), looping, V, W, X)
    report = json.loads(command("explain", "loop.mlir", "--json"))
    assert sorted(each["devices"] for each in report["meshes"]) == [[0], [0, 1], [2, 3]]
