"""Arrays that share their memory with NumPy, and with DLPack's other users."""

import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

LARGE = 1 << 15


def counting(size=LARGE, offset=0, dtype=np.float32):
    """0, 1, 2 ..., starting `offset` bytes past a multiple of 64."""
    room = np.empty(size * np.dtype(dtype).itemsize + 128, np.uint8)
    start = -room.ctypes.data % 64 + offset
    values = room[start : start + room.size - 128].view(dtype)
    values[:] = np.arange(size)
    return values


def test_a_large_aligned_array_is_read_in_place():
    source = counting()
    gc.collect()
    before = jax.devices()[0].memory_stats()["bytes_in_use"]
    x = jax.device_put(source)
    assert x.device.memory_stats()["bytes_in_use"] == before + source.nbytes
    assert x.unsafe_buffer_pointer() == source.ctypes.data
    assert_array_equal(x * 2, np.arange(LARGE) * 2)


@pytest.mark.parametrize(
    "source",
    [counting(offset=4), counting(size=64), counting().reshape(128, -1).T],
    ids=["misaligned", "small", "transposed"],
)
def test_other_uploads_are_copies(source):
    expected = source.copy()
    x = jax.device_put(source)
    source[:] = -1
    assert_array_equal(x, expected)


def test_jnp_array_has_its_copy_when_it_returns_from_a_busy_device():
    source = counting()
    spin = jax.jit(lambda x: jax.lax.fori_loop(0, 3_000_000, lambda _, y: jnp.sin(y), x))
    jnp.array(source)
    spin(1.0)
    x = jnp.array(source)
    source[:] = -1
    assert_array_equal(x, np.arange(LARGE))


def test_a_loop_over_shared_memory_is_not_waited_for(run_script):
    script = """
        room = np.ones(1 << 16, np.float32)
        x = room[-room.ctypes.data % 64 // 4 :]
        print(jax.jit(lambda x: jax.lax.while_loop(lambda y: y < 2, jnp.sin, x[0]))(x).is_ready())
        """
    assert run_script(script) == "False"


def test_asarray_takes_host_memory_when_told_not_to_copy():
    assert_array_equal(jnp.asarray(counting(), copy=False), np.arange(LARGE))


def test_donation_never_writes_to_the_source():
    source = counting()
    step = jax.jit(lambda x: x.at[:5].add(7), donate_argnums=0)
    reference = jax.new_ref(jax.device_put(source))
    reference[:5] += 7
    for result in (step(jax.device_put(source)), step(source), reference[...]):
        assert result[:6].tolist() == [7, 8, 9, 10, 11, 5]
    assert_array_equal(source, np.arange(LARGE))


def test_the_source_lives_as_long_as_the_array_and_no_longer():
    source = counting()
    x, owner = jax.device_put(source), weakref.ref(source.base)
    del source
    gc.collect()
    assert owner() is not None
    assert x[-1] == LARGE - 1
    del x
    # jaxlib drops its references at its next call or collection.
    jax.device_put(np.ones(1)).block_until_ready()
    gc.collect()
    assert owner() is None


def test_numpy_and_the_buffer_protocol_need_no_copy():
    x = jnp.arange(6.0).reshape(2, 3)
    assert np.asarray(x, copy=False).ctypes.data == x.unsafe_buffer_pointer()
    view = memoryview(x)
    assert (view.readonly, view.shape, view.tobytes()) == (True, (2, 3), np.arange(6.0).tobytes())


def test_dlpack_export_shares_memory_that_outlives_the_array():
    x = jnp.arange(1000.0)
    view, copy = np.from_dlpack(x), np.from_dlpack(x, copy=True)
    assert view.ctypes.data == x.unsafe_buffer_pointer() != copy.ctypes.data
    jax.jit(jnp.negative, donate_argnums=0)(x).block_until_ready()
    assert x.is_deleted()
    assert_array_equal(view, np.arange(1000))


def test_dlpack_import_lands_on_the_default_device():
    source = counting()
    x = jnp.from_dlpack(source, copy=False)
    assert (x.device, x.unsafe_buffer_pointer()) == (jax.devices()[0], source.ctypes.data)
    cpu = jax.devices("cpu")[0]
    assert jnp.from_dlpack(source, device=cpu).device == cpu


def test_dlpack_round_trip_of_a_type_that_numpy_lacks():
    x = jnp.from_dlpack(jnp.arange(4, dtype=jnp.bfloat16))
    assert (x.dtype, x.device, x.tolist()) == (jnp.bfloat16, jax.devices()[0], [0, 1, 2, 3])
