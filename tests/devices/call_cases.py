"""Callbacks and LAPACK in programs for several devices."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import io_callback
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal

import meshwright

DEVICES = np.array(jax.devices())
MESH = Mesh(DEVICES, ("x",))
WHOLE = np.arange(24, dtype=np.float32).reshape(8, 3)


def by_rows(array):
    return jax.device_put(array, NamedSharding(MESH, P("x")))


def only_on(device):
    return jax.device_put(0, DEVICES[device]).sharding


def per_shard(function, mesh=MESH):
    return jax.shard_map(function, mesh=mesh, in_specs=P("x"), out_specs=P("x"))


class Spy(list):
    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def note(self, *arrays):
        self.append([np.asarray(each).tolist() for each in arrays])

    def reverse_rows(self, array):
        self.note(array)
        return np.asarray(array)[::-1]


@pytest.mark.parametrize("device", [None, 2])
@pytest.mark.parametrize("call", [jax.pure_callback, io_callback])
def test_a_callback_gets_the_whole_array_once(call, device):
    spy, sharding = Spy(), device and only_on(device)
    program = jax.jit(lambda x: call(spy.reverse_rows, x, x * 2, sharding=sharding) + x)
    assert_array_equal(program(by_rows(WHOLE)), WHOLE[::-1] * 2 + WHOLE)
    assert [*spy] == [[(WHOLE * 2).tolist()]]


def test_effects_in_a_loop_happen_once():
    spy = Spy()

    def step(i, x):
        jax.debug.callback(spy.note, i, x.sum())
        jax.debug.callback(spy.note)
        return x + 1

    jax.jit(lambda x: lax.fori_loop(0, 2, step, x))(by_rows(WHOLE))
    assert [*spy] == [[0, 276], [], [1, 300], []]


def test_ordered_callbacks_take_turns_across_devices():
    spy = Spy()
    shardings = [only_on(3 * i % 4) for i in range(12)]

    @jax.jit
    def program(x):
        for i, sharding in enumerate(shardings):
            io_callback(spy.note, None, i, sharding=sharding, ordered=True)
        return x + 1

    program(by_rows(WHOLE))
    assert [*spy] == [[i] for i in range(12)]


def test_manual_code_calls_back_for_each_shard():
    spy = Spy()

    def body(x):
        jax.debug.callback(spy.note, x)
        return x + jax.pure_callback(Spy().reverse_rows, x, x)

    shards = WHOLE.reshape(4, 2, 3)
    assert_array_equal(jax.jit(per_shard(body))(WHOLE), (shards + shards[:, ::-1]).reshape(8, 3))
    assert sorted(spy) == [[shard.tolist()] for shard in shards]


def test_a_partitioned_callback_gets_shards():
    spy = Spy()
    jax.jit(lambda x: jax.debug.callback(spy.note, x + 1, partitioned=True))(by_rows(WHOLE - 1))
    assert sorted(spy) == [[shard.tolist()] for shard in WHOLE.reshape(4, 2, 3)]


@pytest.mark.parametrize("spec", [P(), P("a"), P(None, "b"), P("b", "a"), P(("b", "a"))])
def test_inspection_reports_the_layout_once(spec):
    sharding, seen = NamedSharding(Mesh(DEVICES.reshape(2, 2), ("a", "b")), spec), []

    @jax.jit
    def program(x):
        jax.debug.inspect_array_sharding(x + 1, callback=seen.append)
        jax.debug.inspect_array_sharding(x.sum(), callback=seen.append)
        return x

    program(program(jax.device_put(np.ones((4, 4)), sharding)))
    assert len(seen) == 2
    assert seen[0].is_equivalent_to(sharding, 2)
    assert seen[1].is_fully_replicated


def test_an_exception_on_one_device_stops_all():
    def refuse(x):
        if x[0, 0] == 12:
            raise ValueError("not this shard")
        return x

    program = jax.jit(per_shard(lambda x: x + lax.psum(jax.pure_callback(refuse, x, x), "x")))
    with pytest.raises(jax.errors.JaxRuntimeError, match="not this shard"):
        program(WHOLE)
    assert program(WHOLE * 0).sum() == 0


def test_a_callback_cannot_wait_for_several_devices():
    table = by_rows(WHOLE)
    with pytest.raises(jax.errors.JaxRuntimeError, match="cannot run a program on several"):
        jax.jit(lambda: jax.debug.callback(lambda: table + 1))()


@pytest.mark.parametrize(("batch", "each"), [(8, 2), (7, 7)])
def test_lapack_divides_a_batch_only_evenly(batch, each):
    matrices = np.random.default_rng(0).normal(size=(8, 5, 5)).astype(np.float32)
    program = jax.jit(lambda x: jnp.linalg.svdvals(x[:batch]))
    expected = np.linalg.svd(matrices[:batch], compute_uv=False)
    assert_allclose(program(by_rows(matrices)), expected, atol=1e-5)
    report = meshwright.explain(program, by_rows(matrices))
    (call,) = (kernel for kernel in report.kernels if kernel.kind == "call")
    assert str(call.inputs[0]) == f"f32[{each},5,5]"


def test_lapack_gathers_a_sharded_matrix():
    q, r = jax.jit(jnp.linalg.qr)(by_rows(WHOLE))
    assert_allclose(np.asarray(q) @ np.asarray(r), WHOLE, atol=1e-4)


def test_effects_survive_on_several_meshes():
    first, second, spy = Mesh(DEVICES[:2], ("x",)), Mesh(DEVICES[2:], ("x",)), Spy()

    def last_stage(x):
        jax.debug.callback(spy.note, x.sum())
        return jax.pure_callback(Spy().reverse_rows, x, x) + io_callback(np.negative, x, x)

    def step(_, x):
        jax.debug.callback(spy.note)
        doubled = meshwright.on_mesh(first, lambda y: y * 2)(
            meshwright.to_mesh(x, NamedSharding(first, P()))
        )
        moved = meshwright.to_mesh(doubled, NamedSharding(second, P("x")))
        return meshwright.on_mesh(second, last_stage)(moved)

    result = jax.jit(lambda x: lax.fori_loop(0, 2, step, x))(by_rows(WHOLE))
    assert_array_equal(result, 8 * (WHOLE - WHOLE[::-1]))
    assert [*spy] == [[], [552], [], [0]]
