"""Memory kinds, exports and compiled programs on four devices."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from jax.experimental import serialize_executable
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_array_equal

LINE = Mesh(np.array(jax.devices()), ("x",))
ROWS = NamedSharding(LINE, P("x"))
DATA = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7


def gram(x):
    return x.T @ x


def test_sharded_state_stays_in_host_memory():
    host = ROWS.with_memory_kind("pinned_host")

    def step(state, x):
        return jax.device_put(state, ROWS) + x

    state = jax.device_put(DATA, host)
    for _ in range(2):
        state = jax.jit(step, out_shardings=host, donate_argnums=0)(state, DATA)
    assert state.sharding == host
    assert {shard.data.sharding.memory_kind for shard in state.addressable_shards} == {
        "pinned_host"
    }
    assert_array_equal(state, DATA * 3)


def test_a_donation_that_no_result_can_use_fares_as_on_xla():
    def is_deleted(devices):
        rows = NamedSharding(Mesh(np.array(devices), ("x",)), P("x"))
        x, y = jax.device_put((DATA, DATA[:, :8]), rows)
        result = jax.jit(lambda x, y: x + y.sum(), donate_argnums=(0, 1))(x, y)
        assert_array_equal(result, DATA + DATA[:, :8].sum())
        return y.is_deleted()

    assert is_deleted(jax.devices()) == is_deleted(jax.devices("cpu"))


def test_the_cost_is_that_of_one_device_and_the_text_has_its_collectives():
    x = jax.device_put(DATA, ROWS)
    compiled = jax.jit(gram, out_shardings=NamedSharding(LINE, P())).lower(x).compile()
    assert compiled.cost_analysis()["flops"] == 2 * 64**3 / 4
    assert "all-reduce" in compiled.as_text()


def test_a_serialised_executable_keeps_its_devices():
    pair = jax.devices()[:1:-1]
    sharding = NamedSharding(Mesh(np.array(pair), ("x",)), P("x"))
    x = jax.device_put(DATA, sharding)
    saved = serialize_executable.serialize(jax.jit(gram, out_shardings=sharding).lower(x).compile())
    result = serialize_executable.deserialize_and_load(*saved, execution_devices=pair)(x)
    assert result.sharding == sharding
    assert_array_equal(result, gram(DATA))


def test_a_sharded_export_for_cpu():
    x = jax.device_put(DATA, ROWS)
    exported = export.export(jax.jit(jnp.cumsum, out_shardings=ROWS), platforms=["cpu"])(x)
    result = exported.call(x)
    assert result.sharding.is_equivalent_to(ROWS, 1)
    assert_array_equal(result, DATA.cumsum())


def test_a_custom_partitioned_function_is_divided_like_any_other():
    sort_rows = custom_partitioning(lambda x: jnp.sort(x))
    sort_rows.def_partition(
        partition=lambda mesh, *_: (mesh, jnp.sort, ROWS, (ROWS,)), sharding_rule="i j -> i j"
    )
    result = jax.jit(sort_rows)(jax.device_put(DATA, ROWS))
    assert result.sharding.is_equivalent_to(ROWS, 2)
    assert_array_equal(result, np.sort(DATA))
