"""Exported functions, compiled programs and what they say of themselves, and JAX's cache."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax
from jax.experimental import serialize_executable
from numpy.testing import assert_allclose, assert_array_equal

from agreement import arrays

DATA = np.arange(12, dtype=np.float32).reshape(3, 4)


def compile_for(function, *arguments, **options):
    return jax.jit(function, **options).lower(*arguments).compile()


@pytest.mark.parametrize("platforms", [None, ["cpu"], ["tpu", "cpu"], ["cpu", "meshwright"]])
def test_an_exported_function_and_its_gradient(platforms):
    def function(x):
        return lax.platform_dependent(x, tpu=jnp.cos, default=jnp.sin).sum()

    exported = export.export(jax.jit(function), platforms=platforms)(DATA)
    value, gradient = jax.value_and_grad(exported.call)(DATA)
    assert value.device.platform == "meshwright"
    assert_allclose(value, np.sin(DATA).sum(), atol=1e-5)
    assert_allclose(gradient, np.cos(DATA), atol=1e-6)


def test_an_export_for_another_platform_is_refused():
    exported = export.export(jax.jit(jnp.sin), platforms=["tpu"])(DATA)
    with pytest.raises(ValueError, match="exported for platforms"):
        exported.call(DATA)


@pytest.mark.parametrize("platform", ["meshwright", "cpu"])
def test_polymorphic_shapes_and_their_assertions(platform):
    shape = jax.ShapeDtypeStruct(export.symbolic_shape("rows, 2*half"), np.float32)
    pairs = jax.jit(lambda x: x.reshape(x.shape[0], -1, 2).sum(2) + x.shape[0])
    exported = export.export(pairs, platforms=[platform])(shape)
    for x in (DATA, DATA[:2, :2]):
        assert_array_equal(exported.call(x), x[:, ::2] + x[:, 1::2] + len(x))
    with pytest.raises(ValueError, match="Division had remainder 1"):
        exported.call(DATA[:, :3])


def test_memory_analysis():
    inputs = arrays("float32", (100, 100), (100, 7))
    compiled = compile_for(lambda a, b: (a + jnp.sort(b @ b.T), b.sum()), *inputs, donate_argnums=0)
    needs = compiled.memory_analysis()
    assert needs.argument_size_in_bytes == 42_800
    assert needs.output_size_in_bytes == 40_004
    assert needs.alias_size_in_bytes == 40_000
    assert needs.temp_size_in_bytes >= 40_000
    assert needs.generated_code_size_in_bytes > 0


def test_cost_analysis():
    lowered = jax.jit(jnp.matmul).lower(*arrays("float32", (64, 128), (128, 256)))
    cost = {"flops": 2 * 64 * 128 * 256, "bytes accessed": 4 * (64 * 128 + 128 * 256 + 64 * 256)}
    assert lowered.compile().cost_analysis() == cost
    assert lowered.cost_analysis()["flops"] == cost["flops"]


def test_cost_analysis_counts_each_trip_of_a_loop():
    def power(x):
        return lax.fori_loop(0, 10, lambda _, y: y @ x, x)

    flops = compile_for(power, *arrays("float32", (64, 64))).cost_analysis()["flops"]
    assert flops == pytest.approx(10 * 2 * 64**3, rel=1e-3)


def test_the_text_lists_the_kernels():
    text = compile_for(lambda x: jnp.sort(jnp.tanh(x)), np.ones(5000)).as_text()
    assert all(word in text for word in ("Kernels", "tanh", "sort", "test_ahead_of_time.py"))
    on_xla = jax.device_put(DATA, jax.devices("cpu")[0])
    assert compile_for(jnp.tanh, on_xla).as_text().startswith("HloModule")


def test_a_serialised_executable_keeps_its_constants_and_donations():
    compiled = compile_for(lambda x: x * DATA + 1, DATA, donate_argnums=0)
    loaded = serialize_executable.deserialize_and_load(*serialize_executable.serialize(compiled))
    x = jnp.array(DATA)
    assert_array_equal(loaded(x), DATA * DATA + 1)
    assert x.is_deleted()
    assert loaded.cost_analysis() == compiled.cost_analysis()


@pytest.mark.parametrize(
    ("offset", "message"),
    [(0, "not a Meshwright executable"), (7, "upgrade Meshwright"), (200, "damaged")],
)
def test_damaged_bytes_are_refused(offset, message):
    saved, *trees = serialize_executable.serialize(compile_for(jnp.sin, DATA))
    damaged = bytearray(saved)
    damaged[saved.index(b"MWPJRT") + offset] ^= 1
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        serialize_executable.deserialize_and_load(bytes(damaged), *trees)


def test_an_executable_with_a_callback_is_not_serialised():
    with pytest.raises(jax.errors.JaxRuntimeError, match="has host callbacks"):
        serialize_executable.serialize(compile_for(lambda x: jax.debug.print("{}", x), DATA))


def test_other_settings_compile_a_serialised_executable_again(run_script, tmp_path):
    path = tmp_path / "saved"
    saved, *_ = serialize_executable.serialize(compile_for(jnp.cumsum, np.ones(4, np.float32)))
    path.write_bytes(saved)
    printed = run_script(
        f"""
        from jax.experimental.serialize_executable import deserialize_and_load
        trees = jax.tree.structure(((0,), {{}})), jax.tree.structure(0)
        loaded = deserialize_and_load(open("{path}", "rb").read(), *trees)
        print(loaded(np.ones(4, np.float32)))
        """,
        MESHWRIGHT_DUMP_DIR=str(tmp_path / "dump"),
    )
    assert printed == "[1. 2. 3. 4.]"
    assert len(list((tmp_path / "dump").iterdir())) == 1


def test_the_persistent_cache_serves_only_the_same_settings(run_script, tmp_path):
    def run(**environment):
        return run_script(
            """
            hits = []
            jax.monitoring.register_event_listener(lambda name: hits.append("cache_hits" in name))
            print(jax.jit(lambda x: jnp.sort(x) * np.arange(3))(np.array([3, 1, 2])), sum(hits))
            jax.jit(lambda: jax.debug.callback(lambda: None))()
            """,
            JAX_COMPILATION_CACHE_DIR=str(tmp_path),
            JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
            **environment,
        )

    assert [run(), run(), run(MESHWRIGHT_FUEL="0")] == ["[0 2 6] 0", "[0 2 6] 1", "[0 2 6] 0"]
    assert len(list(tmp_path.glob("*-cache"))) == 2


def test_without_a_persistent_cache_no_program_is_hashed(monkeypatch):
    hashed = []
    monkeypatch.setattr(
        jax._src.compilation_cache, "get_cache_key", lambda *a, **_: hashed.append(a)
    )
    assert jax.jit(lambda x: x + 1)(1) == 2
    assert not hashed
