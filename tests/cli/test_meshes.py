"""Programs for several meshes, written by hand."""

import re

import numpy as np
import pytest
from command import meshwright, refusal, write_program

T = "tensor<4xf32>"


def program(*calls):
    """Each call is a target, its operand and its configuration. The last gives the result."""
    lines = [
        f"%{number} = stablehlo.custom_call @meshwright.{target}({operand}) "
        f'{{backend_config = "{text}"}} : ({T}) -> {T}'
        for number, (target, operand, text) in enumerate(calls)
    ]
    body = "\n".join([*lines, f"return %{len(calls) - 1} : {T}"])
    return write_program(f"func.func @main(%x: {T}) -> {T} {{\n{body}\n}}")


def test_arguments_and_results_on_their_own_meshes():
    source = program(
        ("argument", "%x", "x=2|0,1;[{x}]"),
        ("to_mesh", "%0", "y=3|2,3,4;[{y}]"),
        ("result", "%1", ""),
    )
    np.save("x.npy", np.float32([1, 2, 3, 4]))
    meshwright("run", source, "x.npy", "-o", "y.npy")
    assert np.load("y.npy").tolist() == [1, 2, 3, 4]
    text = meshwright("explain", source).stdout
    assert "5 devices (2 meshes)" in text
    assert "[{x}] -> [{y}]" in text
    assert "needs 5 devices" in refusal("run", source, "x.npy", "--devices", "4")


def test_the_page_draws_each_pass_after_the_one_that_it_needs():
    def page(first, last):
        source = program(
            ("argument", "%x", "x=1|0"),
            ("to_mesh", "%0", "x=1|1"),
            ("schedule", "%1", f"x=1|0;{first}"),
            ("schedule", "%2", f"x=1|1;{last}"),
            ("result", "%3", ""),
        )
        return meshwright("explain", source, "--html").stdout

    text = page("F0 F1 B0 B1", "F0 B0 F1 B1")
    starts = [float(x) for x in re.findall(r'<rect [^>]* x="([\d.]+)"[^>]*><title>[FB]\d', text)]
    unit = starts[1] - starts[0]
    assert [round((x - starts[0]) / unit) for x in starts] == [0, 1, 4, 7, 1, 2, 4, 5]
    assert "idle for 33%" in text
    assert "idle" not in page("B0 F0", "B1 F1")
    assert "&#60;b&#62;" in page("<b>", "")
    assert "not both" in refusal("explain", "program.mlir", "--html", "--json")


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ([("to_mesh", "%x", "")], "a mesh of distinct devices"),
        ([("to_mesh", "%x", "x=2|1,1")], "a mesh of distinct devices"),
        ([("to_mesh", "%x", "x=2|1")], "expected 2 devices"),
        ([("to_mesh", "%x", "x=2;[{x}, {}]")], "a layout of its operand's rank"),
        ([("to_mesh", "%x", "x=2"), ("argument", "%0", "x=2")], "an argument of main"),
        (
            [("argument", "%x", "x=2;[{x}]"), ("argument", "%x", "x=2;[{}]")],
            "the mesh and layout that its argument already has",
        ),
        ([("on_mesh", "%x", "x=1|0"), ("on_mesh", "%0", "x=1|1")], "since program.mlir:2:"),
    ],
)
def test_mistakes(calls, message):
    assert message in refusal("run", program(*calls))
