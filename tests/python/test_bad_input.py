"""Mistakes raise clear exceptions, and the process stays usable."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _still_usable_afterwards():
    yield
    assert jax.jit(lambda x: x * 3)(2) == 6


def test_an_unsupported_op_names_itself_and_its_line():
    line = inspect.currentframe().f_lineno + 3

    def function(x):
        return jax.ffi.ffi_call("no_such_target", x)(x)

    with pytest.raises(jax.errors.JaxRuntimeError, match="UNIMPLEMENTED") as raised:
        jax.jit(function)(np.ones(3))
    assert "no_such_target" in str(raised.value)
    assert f"test_bad_input.py:{line}" in str(raised.value)


def test_a_result_too_large_for_the_machine():
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*4\.00 TiB.*may use"):
        jnp.ones(2**40, np.float32)


def test_a_temporary_too_large_for_the_machine_spares_the_donation():
    x = jnp.ones(4)
    function = jax.jit(lambda x: jnp.sort(jnp.sin(jnp.arange(2**40) * x[0]))[:4], donate_argnums=0)
    with pytest.raises(
        jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*TiB for temporaries"
    ):
        function(x)
    assert x.tolist() == [1] * 4


def test_an_upload_too_large_for_the_machine():
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*4\.00 TiB"):
        jax.device_put(np.broadcast_to(np.float32(0), (2**20, 2**20)))


def test_a_failure_after_launch_reaches_whatever_depends_on_it():
    # Small enough to pass the check at launch, and too large beside the array that is held.
    held = jnp.ones(8 << 20, np.uint8).block_until_ready()
    size = jax.devices()[0].memory_stats()["bytes_limit"] - (4 << 20)
    failed = jax.jit(lambda x: jnp.full(size, x[0]))(held)
    dependent = jax.jit(lambda x: x[:3] + 1)(failed)
    for wait in (failed.block_until_ready, dependent.block_until_ready, dependent.tolist):
        with pytest.raises(
            jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*cannot allocate"
        ):
            wait()
