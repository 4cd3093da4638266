import gc
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.ffi import ffi_call

import ffi_handlers
import meshwright
from agreement import ALL, arrays, check_xla

TEXT = jax.ShapeDtypeStruct((400,), np.uint8)
TWO = np.float32(2)


@pytest.fixture(scope="module", autouse=True)
def targets():
    jax.devices()
    for name in ("Scale", "DescribeAttributes", "DescribeArguments", "IncrementInPlace"):
        ffi_handlers.register(name, "cpu", execute=name)
    for name in ("RefuseNegative", "RefuseNegativeLater", "Count", "SquareInTasks"):
        ffi_handlers.register(name, "meshwright", execute=name)
    ffi_handlers.register_offset("cpu")


def like(name, x, **options):
    return ffi_call(name, jax.ShapeDtypeStruct(x.shape, x.dtype), **options)


def scale(x, **options):
    return like("Scale", x, **options)(x, factor=TWO)


def increment(x):
    return like("IncrementInPlace", x, input_output_aliases={0: 0})(x)


def test_calls_agree_with_xla():
    cases = {
        "plain": lambda x: scale(x + 1) - 1,
        "constant": lambda x: scale(jnp.ones(3, np.float32)),
        "empty": lambda x: scale(x[:0]),
        "input_layout": lambda x: scale(x, input_layouts=[(2, 0, 1)]),
        "result_layout": lambda x: scale(x, output_layouts=(1, 2, 0)),
        "mapped": jax.vmap(lambda x: scale(x, vmap_method="sequential")),
        "in_loop": lambda x: lax.fori_loop(0, 5, lambda i, y: scale(y) - i, x[0, 0]),
        "in_branch": lambda x: lax.cond(x.sum() < 1e3, scale, jnp.sin, x),
        "aliased_argument": increment,
        "aliased_and_kept": lambda x: increment(-x) * -x,
        "aliased_in_loop": lambda x: lax.fori_loop(0, 5, lambda i, y: increment(y), x),
        "tiny_in_loop": lambda x: lax.fori_loop(0, 3, lambda i, y: increment(y) * y, x[0, 0, :2]),
        "state": lambda x: like("AddOffset", x[0, 0, 0])(x[0, 0, 0], offset=TWO),
    }
    check_xla(cases, *arrays("float32", (3, 4, 5)))


def test_arguments_keep_their_types_and_dimensions():
    def describe(*arguments):
        layouts = [(1, 0)] * len(arguments)
        return ffi_call("DescribeArguments", TEXT, input_layouts=layouts)(*arguments)

    arguments = [np.zeros((2, 3), jnp.dtype(name)) for name in [*ALL, "float8_e4m3fn"]]
    token = lambda *_: ffi_call("DescribeArguments", TEXT)(lax.create_token(), np.zeros(0, bool))  # noqa: E731
    check_xla({"arrays": describe, "token": token}, *arguments)


def test_attributes_of_every_kind():
    class Hashable(dict):
        __hash__ = object.__hash__

    text = ffi_call("DescribeAttributes", TEXT)(
        flag=True,
        small=np.int8(-5),
        large=np.uint64(2**62 + 1),
        real=0.25,
        text="héllo",
        list=np.full(3, 7, np.int32),
        nested={"z": "last", "inner": Hashable(b=np.array([1.5, 2.5])), "a": np.int16(-300)},
    )
    assert bytes(np.asarray(text)).decode().strip() == (
        "1 -5 4611686018427387905 0.25 héllo 7 7 7 -300 2.5 last"
    )


def test_tasks_and_scratch_memory():
    (x,) = arrays("float32", 300)
    np.testing.assert_array_equal(like("SquareInTasks", x)(x), x * x)


@pytest.mark.parametrize("name", ["RefuseNegative", "RefuseNegativeLater"])
def test_an_error_ends_the_run(name):
    def count_down(x, trips):
        return lax.fori_loop(0, trips, lambda _, y: like(name, y)(y) - 1, x)

    count_down = jax.jit(count_down)
    with pytest.raises(jax.errors.JaxRuntimeError, match=f"'{name}': a negative number"):
        count_down(TWO, 2**62).block_until_ready()
    assert count_down(TWO, 3) == -1


def test_only_calls_with_effects_are_all_made():
    def count(**options):
        return ffi_call("Count", jax.ShapeDtypeStruct((), np.int32), **options)()

    @jax.jit
    def program():
        first = count(has_side_effect=True)
        count()
        lax.fori_loop(0, 4, lambda *_: (count(has_side_effect=True), None)[1], None)
        return count(has_side_effect=True) - first

    assert program() == 5


def test_state_ends_with_its_executable():
    jax.clear_caches()
    gc.collect()
    before = ffi_handlers.LIBRARY.countOffsets()
    compiled = jax.jit(lambda x: like("AddOffset", x)(x, offset=TWO)).lower(TWO).compile()
    assert (compiled(TWO), ffi_handlers.LIBRARY.countOffsets()) == (4, before + 1)
    del compiled
    jax.clear_caches()
    gc.collect()
    assert ffi_handlers.LIBRARY.countOffsets() == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: like("Absent", TWO)(TWO), "'Absent': no typed FFI target of this name"),
        (lambda: like("Scale", TWO)(TWO), "Wrong number of attributes"),
        (lambda: like("Scale", TWO)(TWO, factor=(1, 2)), "a NumPy array .* attribute 'factor'"),
        (lambda: like("AddOffset", TWO)(TWO, offset=-TWO), "'AddOffset': a negative offset"),
        (lambda: ffi_call("DescribeArguments", TEXT)(jnp.zeros(2, jnp.int4)), "whole bytes"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        call().block_until_ready()


def test_reports_name_the_target():
    assert "Scale" in str(meshwright.explain(scale, np.ones(4, np.float32)))
    with meshwright.profile() as profile:
        scale(np.ones(4, np.float32)).block_until_ready()
    assert "Scale" in str(profile)


def test_registration_before_start_up_and_a_cached_program(run_script, tmp_path):
    script = f"""
        import sys
        sys.path.append({os.path.dirname(__file__)!r})
        import ffi_handlers
        if platform := os.environ["PLATFORM"]:
            ffi_handlers.register("Scale", platform, execute="Scale")
        x = np.float32(3)
        try:
            print(jax.ffi.ffi_call("Scale", x)(x, factor=x))
        except jax.errors.JaxRuntimeError as error:
            print("no typed FFI target" in str(error))
    """
    printed = [
        run_script(script, PLATFORM=platform, MESHWRIGHT_CACHE_DIR=str(tmp_path))
        for platform in ("cpu", "meshwright", "")
    ]
    assert printed == ["9.0", "9.0", "True"]
