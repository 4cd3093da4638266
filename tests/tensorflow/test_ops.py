"""Each op against TensorFlow's CPU kernel for it."""

import re
from pathlib import Path

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from op_cases import FAMILIES  # noqa: E402
from op_cases.graph import Graph, apply  # noqa: E402

RULES = Path(__file__).parents[2] / "src/tensorflow/lowering/ops"
# Relative to an element, or to a result of order 1.
TOLERANCES = {
    "float64": 1e-13,
    "float32": 4e-6,
    "complex64": 4e-6,
    "float16": 2e-3,
    "bfloat16": 1.6e-2,
}


def difference(case, found, expected):
    expected = np.asarray(expected)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return f"{found.dtype}{found.shape} is not {expected.dtype}{expected.shape}"
    tolerance = 0 if case.exact else TOLERANCES.get(expected.dtype.name, 0)
    if expected.dtype.name == "bfloat16":
        found, expected = found.astype(np.float32), expected.astype(np.float32)
    if expected.dtype.kind in "biu":
        wrong = found != expected
    else:
        wrong = ~np.isclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    if not wrong.any():
        return None
    return f"at {np.argwhere(wrong)[:4].tolist()}, {found[wrong][:4]} is not {expected[wrong][:4]}"


@pytest.mark.parametrize("family", FAMILIES)
def test_ops_match_tensorflow(family, tmp_path):
    graph = Graph(FAMILIES[family])
    expected = graph.run_tensorflow()
    process, found = graph.run_meshwright(tmp_path)
    assert process.returncode == 0, process.stderr
    differences = [
        f"{case.ours.name}: {text}"
        for case, *pair in zip(graph.cases, found, expected, strict=True)
        if (text := difference(case, *pair))
    ]
    assert not differences, "\n".join(differences)


def test_every_rule_has_a_case():
    tables = "".join(path.read_text() for path in RULES.glob("*.cpp"))
    rules = set(re.findall(r'^    \{"(\w+)",', tables, re.MULTILINE))
    assert len(rules) > 250
    used = {
        re.sub("^Resource", "_", op.type)
        for family in FAMILIES.values()
        for op in Graph(family).graph.get_operations()
    }
    assert rules - used == set()


def update(g, name, *inputs):
    variable = g.variable(3)
    with tf.control_dependencies([apply(name, variable.handle, *inputs)]):
        return apply("ReadVariableOp", variable.handle, tf.float32)


def asserted(g):
    with tf.control_dependencies([tf.debugging.assert_less(g.given(2), 1)]):
        return g.floats(2) + 1


# What is wrong with the values, and so shows only at run time.
FAULTS = {
    "GatherV2": lambda g: tf.gather(g.floats(3), g.given([0, 3])),
    "GatherNd": lambda g: tf.gather_nd(g.floats(3, 2), g.given([[0, -1]])),
    "ScatterNd": lambda g: tf.scatter_nd(g.given([[3]]), g.floats(1), [3]),
    "_ScatterAdd": lambda g: update(g, "ResourceScatterAdd", g.given([3]), 1.0),
    "UnsortedSegmentSum": lambda g: tf.math.unsorted_segment_sum(g.floats(2), g.given([0, 2]), 2),
    "Slice": lambda g: tf.slice(g.floats(4), g.given([3]), [2]),
    "StridedSlice": lambda g: g.floats(4)[g.given(-5)],
    "FloorMod": lambda g: g.given([1, 2]) % g.given([1, 0]),
    "Pow": lambda g: g.given(2) ** g.given(-1),
    "SparseSoftmaxCrossEntropyWithLogits": lambda g: apply(
        "SparseSoftmaxCrossEntropyWithLogits", g.floats(1, 3), g.given([3])
    ),
    "CheckNumerics": lambda g: tf.debugging.check_numerics(g.given([1, np.inf]), "finite"),
    "Assert": asserted,
}


@pytest.mark.parametrize("op", FAULTS)
def test_a_run_that_tensorflow_refuses_names_the_node(op, tmp_path):
    graph = Graph(lambda g: [FAULTS[op](g)])
    with pytest.raises(tf.errors.InvalidArgumentError):
        graph.run_tensorflow()
    process, _ = graph.run_meshwright(tmp_path)
    assert process.returncode == 1
    assert f"({op}): " in process.stderr
