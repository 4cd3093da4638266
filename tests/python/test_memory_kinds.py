"""Memory kinds and layouts: what an array is called, beside what it holds."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.ad_checkpoint import checkpoint_name
from jax.experimental import compute_on
from jax.experimental.layout import Format, Layout
from numpy.testing import assert_allclose, assert_array_equal

KINDS = ["device", "pinned_host", "unpinned_host"]
DATA = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def memory(kind="device"):
    return jax.sharding.make_single_device_sharding(jax.devices()[0], memory_kind=kind)


def ordered(*major_to_minor):
    return Format(Layout(major_to_minor), memory())


def test_an_array_moves_through_every_kind():
    assert [each.kind for each in jax.devices()[0].addressable_memories()] == KINDS
    x = DATA
    for kind in [*reversed(KINDS), *KINDS]:
        x = jax.device_put(x, memory(kind))
        assert x.sharding.memory_kind == kind
        assert_array_equal(x, DATA)


def test_a_program_takes_and_gives_host_memory():
    def step(x):
        y = jax.device_put(x, jax.memory.Space.Device) * 2
        return y, y[0]

    x = jax.device_put(DATA, memory("pinned_host"))
    compiled = jax.jit(step, out_shardings=(memory(), memory("pinned_host"))).lower(x).compile()
    doubled, first = compiled(x)
    assert (doubled.sharding, first.sharding) == (memory(), memory("pinned_host"))
    assert_array_equal(first, DATA[0] * 2)
    needs = compiled.memory_analysis()
    assert (needs.argument_size_in_bytes, needs.host_argument_size_in_bytes) == (0, 96)
    assert (needs.output_size_in_bytes, needs.host_output_size_in_bytes) == (96, 48)


def test_offloaded_residuals():
    policy = jax.checkpoint_policies.save_and_offload_only_these_names(
        names_which_can_be_saved=[],
        names_which_can_be_offloaded=["inner"],
        offload_src="device",
        offload_dst="pinned_host",
    )
    loss = jax.checkpoint(
        lambda x: jnp.sin(checkpoint_name(jnp.sin(x), "inner")).sum(), policy=policy
    )
    assert_allclose(jax.jit(jax.grad(loss))(DATA), np.cos(np.sin(DATA)) * np.cos(DATA), atol=1e-6)


def test_compute_on_the_host():
    # The second form took the place of the first.
    on_host = getattr(compute_on, "compute_on2", compute_on.compute_on)
    inner = on_host(
        lambda x: x * 3, compute_type="device_host", out_memory_spaces=jax.memory.Space.Device
    )
    assert_array_equal(jax.jit(lambda x: inner(x + 1) - 2)(DATA), DATA * 3 + 1)


def test_an_array_keeps_the_layout_that_it_was_given():
    x = jax.device_put(DATA, ordered(2, 0, 1))
    y = jax.jit(lambda x: x + 1, out_shardings=ordered(1, 2, 0))(x)
    assert [each.format.layout.major_to_minor for each in (x, y)] == [(2, 0, 1), (1, 2, 0)]
    assert_array_equal(x, DATA)
    assert_array_equal(y, DATA + 1)
    assert_array_equal(y.sum(0), (DATA + 1).sum(0))
    with pytest.raises(jax.errors.JaxRuntimeError, match="default layout"):
        y.unsafe_buffer_pointer()


def test_an_automatic_layout_is_row_major():
    free = Format(Layout.AUTO, memory())
    function = jax.jit(jnp.transpose, in_shardings=free, out_shardings=free)
    compiled = function.lower(jax.ShapeDtypeStruct(DATA.shape, DATA.dtype)).compile()
    assert compiled.output_formats.layout.major_to_minor == (0, 1, 2)
    assert_array_equal(compiled(DATA), DATA.T)


def test_a_tiled_layout_is_refused():
    tiled = Format(Layout((0, 1, 2), ((2, 2),)), memory())
    with pytest.raises(jax.errors.JaxRuntimeError, match="may only reorder"):
        jax.jit(lambda x: x + 1, out_shardings=tiled)(DATA)
