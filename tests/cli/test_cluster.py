from pathlib import Path

import pytest
from command import meshwright, refusal

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def node(name, op, *inputs):
    edges = " ".join(f'input: "{each}"' for each in inputs)
    return f'node {{ name: "{name}" op: "{op}" {edges} {FLOAT} }}\n'


@pytest.fixture
def graph():
    """Four Sins and four Coses, joined directly and by way of strings."""
    text = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'
    text += "".join(node(f"a/s{i}", "Sin", f"a/s{i - 1}" if i else "x") for i in range(4))
    text += node("text", "AsString", "a/s3") + node("number", "StringToNumber", "text")
    text += node("sum", "AddV2", "a/s3", "number")
    text += "".join(node(f"b/s{i}", "Cos", f"b/s{i - 1}" if i else "sum") for i in range(3))
    Path("graph.pbtxt").write_text(text)
    return "graph.pbtxt"


def counts(*words):
    """The numbers of clustered nodes, of unclustered nodes and of clusters."""
    return [int(line.split()[-1]) for line in meshwright("cluster", *words).stdout.splitlines()[:3]]


def test_prints_a_golden_summary(graph):
    assert meshwright("cluster", graph).stdout == (
        "Clustered nodes: 8\nUnclustered nodes: 3\nNumber of clusters: 2\n\n"
        "unclustered size 3\n AsString 1\n Placeholder 1\n StringToNumber 1\n"
        "cluster 0 size 4\n Sin 4\n"
        "cluster 1 size 4\n AddV2 1\n Cos 3\n"
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--min-size 5", [0, 11, 0]),
        ("--min-size 1 --max-size 2", [8, 3, 4]),
        ("--fuel 6", [4, 7, 1]),
        ("--deny Cos", [4, 7, 1]),
        ("--allow Cos,AddV2", [4, 7, 1]),
        ("--policy elementwise", [8, 3, 2]),
        ("--requested-only", [0, 11, 0]),
        ("--feed a/s3", [4, 7, 1]),
        ("--fetch text", [4, 7, 1]),
    ],
)
def test_options(graph, flags, expected):
    assert counts(graph, *flags.split()) == expected


def test_why_explains_nodes_and_refused_merges(graph):
    lines = meshwright("cluster", graph, "--why", "s3:0", "--why", "text").stdout.splitlines()
    assert lines[0].startswith("'a/s3' (Sin) is in cluster_0")
    assert "consumer 'sum' (AddV2) in cluster_1: that would make a cycle through" in lines[1]
    assert lines[2].startswith("'text' (AsString) is unclustered: it has no lowering")


def test_a_marked_graph_is_left_alone(graph):
    summary = meshwright("cluster", graph, "--marked", "marked.pb").stdout
    assert meshwright("cluster", "marked.pb", "--min-size", 100).stdout == summary


def test_an_encapsulated_graph_has_a_call_for_each_cluster(graph):
    meshwright("cluster", graph, "--encapsulated", "calls.pb")
    assert " StatefulPartitionedCall 2\n" in meshwright("cluster", "calls.pb").stdout


def test_mistakes_are_explained(graph):
    assert "did you mean 'number'" in refusal("cluster", graph, "--why", "numbr")
    assert "2 nodes end in 's0'" in refusal("cluster", graph, "--why", "s0")
    assert "elementwise" in refusal("cluster", graph, "--policy", "some")
    assert "--max-size must be" in refusal("cluster", graph, "--max-size", 0)
    assert "no signature" in refusal("cluster", graph, "--signature", "serve")
    assert "absent.pb" in refusal("cluster", "absent.pb")
    Path("cut.pbtxt").write_text(Path(graph).read_text()[:150])
    assert "cut.pbtxt" in refusal("cluster", "cut.pbtxt")


@pytest.mark.parametrize("flag", ["--marked", "--encapsulated"])
def test_the_input_is_never_overwritten(graph, flag):
    before = Path(graph).read_text()
    assert graph in refusal("cluster", graph, flag, graph)
    assert Path(graph).read_text() == before
