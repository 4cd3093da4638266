"""What each process of a test's job does. The first argument names a function."""

import ctypes
import os
import signal
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

import meshwright

WHOLE = np.arange(64, dtype=np.float32).reshape(8, 8)


def on(ids, whole=WHOLE):
    """Divided by rows."""
    mesh = meshwright.make_mesh((len(ids),), ("x",), devices=ids)
    return jax.make_array_from_callback(
        whole.shape, NamedSharding(mesh, P("x")), lambda part: whole[part], whole.dtype
    )


def check(array, expected, shards):
    assert len(array.addressable_shards) == shards
    for shard in array.addressable_shards:
        np.testing.assert_array_equal(shard.data, expected[shard.index])


@jax.jit
def total(x):
    return x.sum()


def add_up():
    assert total(on(range(jax.device_count()))) == WHOLE.sum()


def callbacks():
    """For two processes with two devices each."""
    rank, seen = jax.process_index(), []

    def reverse(whole):
        seen.append(np.asarray(whole))
        return seen[-1][::-1]

    if rank == 1:
        jax.jit(lambda: jax.debug.callback(lambda: None))()
    reversed_sum = jax.jit(lambda x: x + jax.pure_callback(reverse, x, x))(on(range(4)))
    check(reversed_sum, WHOLE + WHOLE[::-1], shards=2)
    assert len(seen) == (rank == 0)


def one_job():
    """For two processes with two devices each."""
    rank = jax.process_index()
    assert [each.process_index for each in jax.devices()] == [0, 0, 1, 1]
    assert [each.id for each in jax.local_devices()] == [2 * rank, 2 * rank + 1]
    assert [each.host_index for each in jax.devices()] == [0] * 4
    assert multihost_utils.process_allgather(np.int32(rank)).tolist() == [0, 1]
    assert jnp.arange(4).sum() == 6

    x = on(range(4))
    check(
        jax.jit(lambda x: jnp.roll(x, 3, 0).T, out_shardings=x.sharding)(x),
        np.roll(WHOLE, 3, 0).T,
        2,
    )

    # A process may have none of a program's devices.
    doubled = jax.jit(lambda x: x + x.sum(0))(on([0, 1]))
    check(doubled, WHOLE + WHOLE.sum(0), 2 * (rank == 0))
    moved = jax.device_put(doubled, NamedSharding(on([3, 2]).sharding.mesh, doubled.sharding.spec))
    check(moved, WHOLE + WHOLE.sum(0), 2 * (rank == 1))
    check(jax.jit(jnp.negative)(on([2])), -WHOLE, rank)

    for busiest, ids in ("a", [[0, 2], [1, 3]]), ("b", [[0, 1], [2, 3]]):
        mesh = meshwright.make_mesh((2, 2), ("a", "b"), traffic={busiest: 1})
        assert mesh.device_ids.tolist() == ids

    # Process 1 ends without waiting for its part of this.
    last = total(x)
    if rank == 0:
        assert last == WHOLE.sum()


def with_jax_distributed(port):
    rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
    jax.distributed.initialize(f"127.0.0.1:{port}", 2, rank)
    assert (jax.process_index(), jax.process_count()) == (rank, 2)
    add_up()


def with_own_mpi():
    """As under mpi4py."""
    mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
    mpi.MPI_Init_thread(None, None, 3, ctypes.byref(ctypes.c_int()))
    add_up()
    mpi.MPI_Finalize()
    time.sleep(0.2)


def alone():
    assert jax.process_count() == 1


def different_programs():
    factor = 2.0 + jax.process_index()
    print("result", jax.jit(lambda x: (factor * x).sum())(on([0, 1])))


def listed_orders():
    """The argument and the result lie on meshes whose orders no layout can relate."""
    x = on([0, 1, 2, 3])
    mesh = x.sharding.mesh
    check(jax.device_put(x, on([1, 3, 0, 2]).sharding), WHOLE, 2)
    check(jax.device_put(on([2, 0, 1, 3]), NamedSharding(mesh, P(None, "x"))), WHOLE, 2)


def meshes_apart(*halves):
    """Each argument lists the devices of a mesh, with commas."""
    v, w = (on([int(each) for each in half.split(",")], WHOLE / 64) for half in halves)

    def loss(v, w):
        return jnp.sum(w @ meshwright.to_mesh(v @ v, second))

    second = w.sharding
    step = meshwright.jit(jax.grad(loss, (0, 1)), out_shardings=(v.sharding, second))
    x, ones = WHOLE / 64, np.ones_like(WHOLE)
    expected = x.T @ ones @ x.T + x.T @ x.T @ ones, ones @ (x @ x).T
    for gradient, wanted, argument in zip(step(v, w), expected, (v, w), strict=True):
        check(gradient, wanted, len(argument.addressable_shards))


def over_budget():
    """The shards of the product alone fill the budget."""
    meshwright.configure(memory="8MiB")
    rows = np.arange(2048 * 64, dtype=np.float32).reshape(2048, 64) % 3
    x = on(range(jax.device_count()), rows)
    spread = jax.jit(lambda x: (product := x @ x.T) - product.max(0), out_shardings=x.sharding)
    assert meshwright.explain(spread, x).memory.filed_bytes
    check(spread(x), rows @ rows.T - (rows @ rows.T).max(0), jax.local_device_count())


def mishap(kind):
    """Befalls process 1, between two sums."""
    add_up()
    if jax.process_index() == 1:
        print(time.time(), flush=True)
        {
            "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
            "raises": lambda: 1 / 0,
            "exits": sys.exit,
            "hangs": lambda: time.sleep(120),
            "slow": lambda: time.sleep(2),
        }[kind]()
    if kind == "hangs":
        meshwright.configure(timeout=1)
    start = time.process_time()
    add_up()
    assert time.process_time() - start < 1, "the wait did not sleep"


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
