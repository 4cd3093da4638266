"""Moving arrays between the host and the device, and their memory."""

import gc
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from agreement import ALL, arrays, for_types

NARROW = ["int2", "uint2", "int4", "uint4", "float4_e2m1fn", "float8_e3m4", "float8_e4m3"]
NARROW += ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2"]
NARROW += ["float8_e5m2fnuz", "float8_e8m0fnu"]
VIEWS = {
    "transposed": lambda x: x.transpose(2, 0, 1),
    "reversed": lambda x: x[::-1, :, ::-3],
    "inner_slice": lambda x: x[1:, 5:200, 7:],
    "broadcast": lambda x: np.broadcast_to(x[0, 0], (4, 300)),
    "scalar": lambda x: x[1, 2, 3],
    "empty": lambda x: x[:, :0],
}


def bytes_in_use():
    gc.collect()
    return jax.devices()[0].memory_stats()["bytes_in_use"]


def test_there_is_one_device_and_it_is_the_default():
    (device,) = jax.devices()
    assert (device.platform, str(device)) == ("meshwright", "meshwright:0")
    assert jax.device_put(1).device == device
    assert jax.device_put(np.ones((2, 3))).format.layout.major_to_minor == (0, 1)


@for_types(*ALL, *NARROW)
def test_every_type_makes_the_round_trip(dtype):
    x = np.array([[1, 0, 1], [0.5, 1, 0.25]]).astype(dtype)
    back = np.asarray(jax.device_put(x))
    assert (back.dtype, back.shape, back.tobytes()) == (x.dtype, x.shape, x.tobytes())


@pytest.mark.parametrize("view", VIEWS)
def test_strided_uploads(view):
    x = VIEWS[view](*arrays("float32", (3, 210, 300)))
    np.testing.assert_array_equal(jax.device_put(x), x, strict=True)


def test_numpy_reads_in_place():
    x = jnp.arange(1000.0)
    view = np.asarray(x)
    assert view.ctypes.data == x.unsafe_buffer_pointer()
    x.delete()
    jax.block_until_ready([jnp.zeros(1000) for _ in range(4)])
    np.testing.assert_array_equal(view, np.arange(1000))


def test_copies():
    x = jnp.arange(6).reshape(2, 3) * 2
    on_xla = jax.device_put(x, jax.devices("cpu")[0])
    copy = jax.device_put(x, may_alias=False)
    assert copy.unsafe_buffer_pointer() != x.unsafe_buffer_pointer()
    for other in (on_xla, copy, jax.device_put(on_xla, x.device), pickle.loads(pickle.dumps(x))):
        assert other.tolist() == [[0, 2, 4], [6, 8, 10]]


def test_a_deleted_array_is_refused():
    x = jnp.ones(3)
    x.delete()
    with pytest.raises(RuntimeError, match="deleted"):
        x + 1


def test_memory_statistics_follow_the_arrays():
    before = bytes_in_use()
    x = jax.device_put(np.ones(3_000_000, np.uint8))
    y = jnp.sort(x).block_until_ready()
    assert bytes_in_use() == before + 6_000_000
    del x, y
    assert bytes_in_use() == before
    statistics = jax.devices()[0].memory_stats()
    assert before + 6_000_000 <= statistics["peak_bytes_in_use"] < statistics["bytes_limit"]


def test_a_mesh_of_one_device():
    mesh = jax.make_mesh((1,), ("x",))
    x = jax.device_put(np.arange(4), jax.NamedSharding(mesh, jax.P("x")))
    assert jax.jit(lambda x: x * 2)(x).tolist() == [0, 2, 4, 6]
