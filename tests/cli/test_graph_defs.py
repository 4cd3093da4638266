"""Frozen TensorFlow graphs, written here as text, so that these tests need no TensorFlow."""

from pathlib import Path

import numpy as np
import pytest
from command import meshwright, refusal, subtraction, write_program

A, B = np.arange(6, dtype="f4").reshape(2, 3), np.ones((2, 3), "f4")


def node(name, op, *inputs, **attributes):
    fields = [f'name: "{name}" op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(fields)} }}\n"


FLOAT, INT, STRING = "type: DT_FLOAT", "type: DT_INT32", "type: DT_STRING"
ROWS = "shape { dim { size: -1 } dim { size: 3 } }"
GRAPH = (
    node("b", "Placeholder", dtype=FLOAT, shape=ROWS)
    + node("a", "Placeholder", dtype=FLOAT, shape=ROWS)
    + node("unused", "Placeholder", dtype=STRING)
    + node("two", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT float_val: 2 }")
    + node("scale", "PlaceholderWithDefault", "two", dtype=FLOAT, shape="shape {}")
    + node("difference", "Sub", "a", "b", T=FLOAT)
    + node("out/scaled", "Mul", "difference", "scale", T=FLOAT)
    + node("negated", "Neg", "a", T=FLOAT)
)


@pytest.fixture(autouse=True)
def _files(_in_empty_folder):
    write_program(GRAPH, "graph.pbtxt")
    np.save("a.npy", A)
    np.save("b.npy", B)


def results(*words):
    meshwright("run", *words, "-o", "results.npz")
    return {name: array.tolist() for name, array in np.load("results.npz").items()}


EXPECTED = {"out/scaled": (2 * (A - B)).tolist(), "negated": (-A).tolist()}


def test_inputs_go_by_position_or_by_name():
    np.savez("both.npz", a=A, b=B)
    for inputs in (
        ["b.npy", "a.npy"],
        ["a=a.npy", "b=both.npz:b"],
        ["a=a.npy", "b.npy"],
        ["both.npz"],
    ):
        assert results("graph.pbtxt", *inputs) == EXPECTED
    note = meshwright("run", "graph.pbtxt", "b.npy", "a.npy", "--verify").stderr
    assert "taking 'b' from b.npy, 'a' from a.npy" in note


def test_feeds_and_fetches_cut_the_graph():
    np.save("scale.npy", np.float32(5))
    flags = ["--feed", "difference:0", "--feed", "scale", "--fetch", "out/scaled"]
    assert results("graph.pbtxt", "a.npy", "scale.npy", *flags) == {"out/scaled": (5 * A).tolist()}


def test_an_executable_keeps_the_names_and_can_be_compiled_again():
    Path("graph.pbtxt").rename("graph")
    meshwright("compile", "graph", "-o", "graph.mwx", *["--shape", "f32[2,3]"] * 2)
    Path("graph").unlink()
    for flags in [], ["--fuel", "0"], ["--mesh", "x=2", "--layout", "0=x,-"]:
        assert results("graph.mwx", "a=a.npy", "b=b.npy", *flags) == EXPECTED


def test_an_index_out_of_range_fails_as_in_tensorflow():
    write_program(
        node("a", "Placeholder", dtype=FLOAT)
        + node("i", "Placeholder", dtype=INT)
        + node("pick", "Gather", "a", "i", Tparams=FLOAT, Tindices=INT),
        "pick.pbtxt",
    )
    meshwright("compile", "pick.pbtxt", "--shape", "f32[2,3]", "--shape", "i32[]", "-o", "pick.mwx")
    for program in "pick.pbtxt", "pick.mwx":
        np.save("i.npy", np.int32(1))
        assert results(program, "a.npy", "i.npy", "--verify") == {"pick": A[1].tolist()}
        np.save("i.npy", np.int32(2))
        assert "'pick'" in refusal("run", program, "a.npy", "i.npy")


def test_all_unsupported_ops_are_listed_before_shapes_are_asked_for():
    write_program(
        GRAPH
        + node("custom", "MyOp", "negated")
        + node("indices", "Where", "a", T=FLOAT)
        + node("text", "AsString", "a", T=FLOAT),
        "odd.pbtxt",
    )
    message = refusal("explain", "odd.pbtxt")
    assert all(word in message for word in ["odd.pbtxt", "MyOp", "Where", "AsString"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "('b' f32[?,3], 'a' f32[?,3]) have unknown dimensions"),
        (["a.npy"], "no array is given for 'a'; the inputs are 'b', 'a'"),
        (["c=a.npy"], "there is no input 'c'"),
        (["a=a.npy", "a=b.npy"], "two arrays are given for 'a'"),
        (["a.npy"] * 3, "there is no input for a.npy"),
        (["--shape", "f32[2,4]"] * 2, "the input 'b' f32[?,3] cannot be f32[2,4]"),
        (["--fetch", "nothing"], "the graph has no node 'nothing'"),
        (["--fetch", "negated:1"], "node 'negated' has no output '1'"),
        (["--fetch", "unused"], "unsupported input 'unused': it holds string"),
        (["--signature", "serve"], "it has no signatures"),
    ],
)
def test_mistakes_name_the_graph(words, message):
    said = refusal("run", "graph.pbtxt", *words)
    assert "graph.pbtxt: " in said
    assert message in said


def test_other_programs_have_no_signatures_or_names():
    assert "--fetch is for a SavedModel" in refusal("run", subtraction(), "--fetch", "a")
    assert "arguments have no names" in refusal("run", subtraction(), "a=a.npy", "b.npy")


def test_a_truncated_graph_gives_the_line():
    write_program(GRAPH[: GRAPH.index("Sub") - 1], "cut.pbtxt")
    assert "cut.pbtxt: line 6, column" in refusal("run", "cut.pbtxt")
