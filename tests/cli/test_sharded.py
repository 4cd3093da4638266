"""Programs on several devices: `--mesh`, `--layout` and `explain`."""

import json

import numpy as np
import pytest
from command import meshwright, refusal, write_program
from container import read_sections, write_sections

PRODUCT = """module {{ {mesh}
func.func @main(%a: tensor<5x7xf32> {a}, %b: tensor<7x3xf32>) -> tensor<5x3xf32> {{
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    : (tensor<5x7xf32>, tensor<7x3xf32>) -> tensor<5x3xf32>
  return %0 : tensor<5x3xf32>
}} }}"""
SHARDED = ("--mesh", "x=2,y=2", "--layout", "0=x,y", "--layout", "1=y,-")
DTENSOR_MESH = "|x=2,y=2|*CPU"

SHARD_SUMS = """module {
sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: tensor<6xf32>) -> tensor<3xf32> {
  %0 = sdy.manual_computation(%a) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{}]>]
      manual_axes={"x"} (%own: tensor<3xf32>) {
    %bent = stablehlo.tanh %own : tensor<3xf32>
    %sum = "stablehlo.all_reduce"(%bent) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids}> ({
    ^bb0(%p: tensor<f32>, %q: tensor<f32>):
      %r = stablehlo.add %p, %q : tensor<f32>
      stablehlo.return %r : tensor<f32>
    }) : (tensor<3xf32>) -> tensor<3xf32>
    sdy.return %sum : tensor<3xf32>
  } : (tensor<6xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
} }"""


def plain():
    return write_program(PRODUCT.format(mesh="", a=""))


def annotated():
    sharding = '{sdy.sharding = #sdy.sharding<@mesh, [{}, {"rows"}]>}'
    return write_program(PRODUCT.format(mesh='sdy.mesh @mesh = <["rows"=3]>', a=sharding))


def multiply(program, *words):
    """Checks the product, and returns the notes."""
    a, b = (np.arange(r * c, dtype=np.float32).reshape(r, c) for r, c in [(5, 7), (7, 3)])
    np.savez("in.npz", a, b)
    done = meshwright("run", program, "in.npz", "-o", "out.npy", *words)
    np.testing.assert_array_equal(np.load("out.npy"), a @ b)
    return done.stderr


def report(program, *words):
    return json.loads(meshwright("explain", program, "--json", *words).stdout)


def layouts(program, *words):
    found = report(program, *words)
    return [array["layout"] for array in found["arguments"] + found["results"]]


def test_whole_arrays_go_in_and_come_out():
    multiply(plain(), *SHARDED)
    multiply(plain(), "--mesh", "x=7", "--layout", "0=x,-", "--layout", "result0=-,x")
    multiply(plain(), "--mesh", "x=1", "--layout", "0=x,-")


def test_a_program_starts_the_devices_that_it_needs():
    assert report(annotated())["devices"] == 3
    multiply(annotated())
    multiply(annotated(), "--devices", 8)


def test_verify_and_repeat():
    output = meshwright("run", plain(), *SHARDED, "--verify", "--repeat", 3).stdout
    assert "verified against the interpreter" in output
    assert "3 runs" in output
    assert "verified" in meshwright("run", write_program(SHARD_SUMS), "--verify").stdout


@pytest.mark.parametrize(
    "words",
    [
        SHARDED,
        ("--mesh", "x=2,y=2", "--layout", "[x, y]", "--layout", "[y, unsharded]"),
        ("--mesh", DTENSOR_MESH, "--layout", "1=[{y}, {}]", "--layout", "0=[{x}, {y}]"),
        ("--layout", f"sharding_specs:x,y, mesh:{DTENSOR_MESH}", "--layout", "y,-"),
        (
            *("--layout", f"#dtensor.layout<sharding_specs:x,y, mesh:{DTENSOR_MESH}>"),
            *("--layout", f"sharding_specs:y,unsharded, mesh:{DTENSOR_MESH}"),
        ),
    ],
)
def test_spellings(words):
    assert layouts(plain(), *words)[:2] == [[["x"], ["y"]], [["y"], []]]


def test_several_axes_sub_axes_and_results():
    words = "--mesh", "x=4,y=2", "--layout", "y+x:(1)2,-", "--layout", "result0=-,x:(2)2"
    first, _, result = layouts(plain(), *words)
    assert (first, result) == ([["y", "x:(1)2"], []], [[], ["x:(2)2"]])
    multiply(plain(), *words)


def test_a_layout_replaces_the_programs_own_on_its_mesh():
    assert layouts(annotated(), "--layout", "0=rows,-")[0] == [["rows"], []]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--layout", "0=z,-"), "'0=z,-': unknown axis 'z'; the mesh is x=2,y=2"),
        (("--layout", "0=x,x"), "repeated axis 'x'"),
        (("--layout", "1=x"), "it has rank 1, but argument 1 is f32[7,3], of rank 2"),
        (("--layout", "2=x,-"), "there is no argument 2; the program has 2"),
        (("--layout", "result1=x,-"), "there is no result 1"),
        (("--layout", "x,-", "--layout", "0=y,-"), "argument 0 already has a layout"),
        (("--layout", "sharding_specs:x,y, mesh:|x=2,y=4|*CPU"), "its mesh has other devices"),
        (("--layout", f"sharding_specs:x,z, mesh:{DTENSOR_MESH}"), "'z'"),
        (("--devices", 3), "needs 4 devices, but the setting 'devices'"),
    ],
)
def test_mistakes(words, message):
    assert message in refusal("run", plain(), "--mesh", "x=2,y=2", *words)


def test_mistaken_meshes():
    assert "write it like x=2,y=4" in refusal("explain", plain(), "--mesh", "4")
    assert "repeated axis 'x'" in refusal("explain", plain(), "--mesh", "x=2,x=2")
    assert "has no mesh" in refusal("explain", plain(), "--layout", "0=x,-")
    assert "3 devices" in refusal("run", annotated(), "--mesh", "x=2")
    assert "needs 4096 devices" in refusal("run", plain(), "--mesh", "x=64,y=64")


def test_a_saved_executable_keeps_its_mesh_and_layouts():
    meshwright("compile", plain(), "-o", "saved.mwx", *SHARDED[:4])
    expected = layouts(plain(), *SHARDED[:4])
    assert multiply("saved.mwx") == ""
    assert "needs 4 devices" in refusal("run", "saved.mwx", "--devices", 2)

    sections = read_sections("saved.mwx")
    assert (sections[b"MESH"], sections[b"LAYO"]) == (b"x=2,y=2", b"0=x,y")
    assert sections[b"ARGS"] == b"f32[5,7]\nf32[7,3]"
    del sections[b"NATV"]
    write_sections("saved.mwx", sections)
    assert "compiled again" in multiply("saved.mwx")
    meshwright("compile", "saved.mwx", "-o", "fresh.mwx")
    assert layouts("fresh.mwx") == expected

    assert "another mesh" in multiply("fresh.mwx", "--mesh", "x=3,y=2")
    assert report("fresh.mwx", "--mesh", "x=3,y=2")["arguments"][0]["shard"] == "f32[2,4]"


def test_explain_prints_tables():
    lines = meshwright("explain", plain(), *SHARDED, "--layout", "result0=x,-").stdout.splitlines()
    assert lines[0] == "main on 4 devices (x=2,y=2)"
    assert "1 collective, in which a device receives 36 B a run" in lines[1]
    row = lines[lines.index("Collectives") + 2].split()
    assert row[:6] == ["all-reduce", "y", "f32[3,3]", "36", "B", "program.mlir:3"]
    rows = [" ".join(line.split()) for line in lines]
    assert "argument 0 f32[5,7] [{x}, {y}] f32[3,4] 48 B" in rows


def test_explain_needs_no_devices_and_takes_dynamic_shapes():
    program = write_program("""func.func @main(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %0 = stablehlo.tanh %a : tensor<?x?xf32>
      return %0 : tensor<?x?xf32> }""")
    assert "give --shape" in refusal("explain", program)
    words = "--shape", f"f32[{2**20},{2**20}]", "--mesh", "x=32,y=32", "--layout", "x,y"
    found = report(program, *words, "--devices", 1)
    assert (found["version"], found["devices"], found["peak_bytes"]) == (1, 1024, 8 << 30)
