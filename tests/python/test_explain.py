"""`meshwright.explain`. Meshes are abstract, so that no test here needs a second device."""

import _thread
import dataclasses
import functools
import inspect
import json
import queue

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AbstractMesh, AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import meshwright

MESH = AbstractMesh((2, 4), ("x", "y"), (AxisType.Auto, AxisType.Auto))


def on(*spec, mesh=MESH):
    return NamedSharding(mesh, P(*spec))


def array(shape, *spec, mesh=MESH):
    return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=on(*spec, mesh=mesh))


def line_of(function, offset):
    return inspect.getsourcelines(function)[1] + offset


def layer(x, w):
    product = x @ w
    return jax.lax.with_sharding_constraint(jnp.tanh(product), on("x", None))


def test_a_contraction_is_one_all_reduce_with_its_line_and_reason():
    report = meshwright.explain(layer, array((16, 64), "x", "y"), array((64, 4), "y"))
    (collective,) = report.collectives
    assert (collective.kind, collective.combiner) == ("all-reduce", "add")
    assert (collective.axes, collective.group_size) == (("y",), 4)
    assert collective.inputs == collective.results == ("f32[8,4]",)
    assert collective.bytes == 2 * 3 * (8 * 4 * 4) // 4
    assert (collective.source.file, collective.source.line) == (__file__, line_of(layer, 1))
    assert "asks for it" not in collective.reason
    assert (collective.executions, collective.fallback) == (1, False)
    row = next(line for line in str(report).splitlines() if "all-reduce" in line)
    assert "192 B" in row
    assert f"test_explain.py:{line_of(layer, 1)}" in row
    assert collective.reason in row


def test_layouts_of_arguments_results_and_values():
    report = meshwright.explain(layer, array((16, 64), "x", "y"), w=array((64, 4), "y"))
    assert (report.devices, report.mesh) == (8, {"x": 2, "y": 4})
    assert [(a.name, a.layout, a.shard) for a in report.arguments] == [
        ("x", (("x",), ("y",)), "f32[8,16]"),
        ("w", (("y",), ()), "f32[16,4]"),
    ]
    assert report.results[0].layout == (("x",), ())
    (product,) = (value for value in report.values if value.source.line == line_of(layer, 1))
    assert (product.name, product.shape, product.layout[0]) == ("dot", "f32[16,4]", ("x",))


@pytest.mark.parametrize(
    ("before", "after", "kind", "elements"),
    [
        (P("y"), P(), "all-gather", 3 * 4 * 16),
        (P("y"), P(None, "y"), "all-to-all", 3 * 4 * 4),
        (P(("x", "y")), P(("y", "x")), "collective-permute", 2 * 16),
    ],
)
def test_a_relayout_has_its_familiar_name(before, after, kind, elements):
    negate = jax.jit(jnp.negative, out_shardings=on(*after))
    (collective,) = meshwright.explain(negate, array((16, 16), *before)).collectives
    assert (collective.kind, collective.bytes) == (kind, 4 * elements)


def test_reduce_scatter():
    multiply = jax.jit(jnp.matmul, out_shardings=on("y"))
    report = meshwright.explain(multiply, array((8, 256), None, "y"), array((256, 8), "y"))
    assert [(c.kind, c.bytes) for c in report.collectives] == [("reduce-scatter", 3 * 2 * 8 * 4)]


def test_a_stencil_exchanges_halos():
    def smooth(u):
        return jax.lax.reduce_window(u, np.float32(0), jax.lax.add, (3, 1), (1, 1), "SAME")

    report = meshwright.explain(smooth, array((64, 10), "y"))
    assert {each.kind for each in report.collectives} == {"halo-exchange"}
    assert sum(each.bytes for each in report.collectives) == 2 * 10 * 4


def test_a_fall_back_to_replication_is_flagged():
    factor = functools.partial(jax.lax.linalg.cholesky, symmetrize_input=False)
    report = meshwright.explain(factor, array((64, 64), "y"))
    assert [each.kind for each in report.collectives if each.fallback] == ["all-gather"]
    assert "! 1 fall-back to replication" in str(report)
    assert "FALLBACK" in str(report)


def test_collectives_that_the_program_asks_for():
    @functools.partial(jax.shard_map, mesh=MESH, in_specs=P("y"), out_specs=P("y"))
    def rotate(x):
        return jax.lax.ppermute(x, "y", [(i, (i + 1) % 4) for i in range(4)])

    (collective,) = meshwright.explain(rotate, array((12,), "y")).collectives
    assert (collective.kind, collective.axes, collective.bytes) == (
        "collective-permute",
        ("y",),
        12,
    )
    assert collective.reason == "the program asks for it"


def test_a_combined_collective_has_every_cause():
    def two_sums(a, b):
        first = a.sum(axis=0)
        return first, b.sum(axis=0)

    replicated = jax.jit(two_sums, out_shardings=on())
    report = meshwright.explain(replicated, array((8, 4), "x"), array((8, 6), "x"))
    (collective,) = report.collectives
    assert {c.source.line for c in collective.causes} == {line_of(two_sums, n) for n in (1, 2)}
    assert collective.bytes == (4 + 6) * 4


def test_how_often_a_collective_runs():
    def normalise(x):
        return jnp.sin(x) / x.sum()

    def nested(x):
        def inner(_, x):
            return jax.lax.fori_loop(0, 5, lambda _, x: normalise(x), x)

        return jax.lax.fori_loop(0, 7, inner, x)

    def open_ended(x, n):
        return jax.lax.fori_loop(0, n, lambda _, x: normalise(x), x)

    def optional(x, n):
        return jax.lax.cond(n > 0, normalise, jnp.cos, x)

    def occurrences(function, *more):
        report = meshwright.explain(function, array((4096,), "y"), *more)
        return [(each.executions, each.conditional) for each in report.collectives]

    assert occurrences(nested) == [(35, False)]
    assert occurrences(open_ended, 3) == [(None, False)]
    assert occurrences(optional, 3) == [(1, True)]


def test_kernels_of_one_device():
    def score(x):
        bent = jnp.tanh(x) + 1
        return jnp.sort(bent)

    report = meshwright.explain(score, np.ones(5000, np.float32))
    assert (report.devices, report.collectives) == (1, [])
    first = next(kernel for kernel in report.kernels if "tanh" in kernel.ops)
    assert "add" in first.ops
    assert first.inputs == ("f32[5000]",)
    assert first.sources[0].line == line_of(score, 1)
    assert "sort" in [kernel.kind for kernel in report.kernels]
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.kind = "other"


@pytest.mark.parametrize("donated", [(), (0,)])
def test_peak_memory_is_that_of_the_compiled_program(donated):
    def step(state, x, scale):
        return {"w": state["w"] - scale * jnp.sort(x.T @ x, axis=0)}

    jitted = jax.jit(step, static_argnames="scale", donate_argnums=donated)
    arguments = {"w": jnp.ones((300, 300), np.float32)}, jnp.ones((10, 300), np.float32)
    report = meshwright.explain(jitted, *arguments, scale=2)
    needs = jitted.lower(*arguments, scale=2).compile().memory_analysis()
    memory = report.memory
    assert memory.temporary_bytes == needs.temp_size_in_bytes >= max(memory.timeline) >= 360_000
    assert (memory.argument_bytes, memory.result_bytes) == (372_000, 0 if donated else 360_000)
    assert report.peak_bytes - memory.constant_bytes == (
        memory.argument_bytes + memory.result_bytes + memory.temporary_bytes
    )
    assert [(a.name, a.donated) for a in report.arguments] == [
        ("state['w']", bool(donated)),
        ("x", False),
    ]
    temporary = next(each for each in memory.largest_buffers if each.role == "temporary")
    assert temporary.source.line == line_of(step, 1)
    assert not arguments[0]["w"].is_deleted()


def test_an_argument_with_no_sharding_may_be_given_one():
    free = jax.ShapeDtypeStruct((16, 8), jnp.float32)
    report = meshwright.explain(jnp.add, array((16, 8), "y"), free)
    assert report.arguments[1].layout == report.results[0].layout == (("y",), ())


def test_json_has_a_version_and_long_tables_are_cut():
    def many(xs):
        return [jnp.sin(x) for x in xs]

    report = meshwright.explain(many, [np.ones(n, np.float32) for n in range(1, 41)])
    document = json.loads(report.to_json())
    assert (document["version"], document["peak_bytes"]) == (1, report.peak_bytes)
    assert "xs[39]" in str(report)
    assert "xs[0]" not in str(report)
    assert "xs[0]" in report.to_text(all_rows=True)


def test_what_is_unsupported_is_an_error_with_a_line():
    def mystery(x):
        return jax.ffi.ffi_call("no_such_target", jax.ShapeDtypeStruct((3,), np.float32))(x)

    with pytest.raises(
        RuntimeError, match=f"test_explain.py:{line_of(mystery, 1)}.*no_such_target"
    ):
        meshwright.explain(mystery, np.ones(3, np.float32))


def test_a_wholly_installed_program_is_placed_at_its_innermost_line():
    reports = queue.Queue()
    scope = {"jax": jax, "explain": meshwright.explain, "put": reports.put}
    scope["model"] = eval(compile("lambda x: jax.lax.sin(x)", "site-packages/m.py", "eval"), scope)
    start = eval(compile("lambda x: put(explain(model, x))", "<frozen runpy>", "eval"), scope)
    # A bare thread has no other frames.
    _thread.start_new_thread(start, (np.ones(3),))
    (kernel,) = reports.get(timeout=60).kernels
    assert [str(source) for source in kernel.sources] == ["site-packages/m.py:1"]


def test_terabytes_on_1024_devices_under_another_platform(run_script):
    output = run_script(
        """
        import meshwright
        from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec as P
        mesh = AbstractMesh((32, 32), ("x", "y"), (AxisType.Auto, AxisType.Auto))
        sharding = NamedSharding(mesh, P("x", "y"))
        w = jax.ShapeDtypeStruct((2**20, 2**20), np.float32, sharding=sharding)
        report = meshwright.explain(jax.jit(lambda w: w - w.mean(), donate_argnums=0), w)
        print(report.devices, len(report.collectives), report.peak_bytes >> 30)
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 2**20)
        """,
        JAX_PLATFORMS="cpu",
    )
    assert output == "1024 1 4\nTrue"


@pytest.mark.parametrize("platform", ["cpu", "meshwright"])
def test_real_arrays_on_a_real_mesh(run_script, platform):
    output = run_script(
        """
        import meshwright
        jax.config.update("jax_num_cpu_devices", 4)
        with jax.set_mesh(jax.make_mesh((4,), ("i",))):
            x = jax.device_put(np.ones((8, 3), np.float32), jax.P("i"))
            print([(c.kind, c.axes) for c in meshwright.explain(jnp.sum, x).collectives])
        """,
        JAX_PLATFORMS=platform,
        MESHWRIGHT_DEVICES="4",
    )
    assert output == "[('all-reduce', ('i',))]"
