"""`meshwright cluster` on what TensorFlow writes, and TensorFlow on what the command writes."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1


def cluster(*words):
    command = [Path(sys.executable).with_name("meshwright"), "cluster", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run(path, feeds, fetch):
    graph_def = v1.GraphDef.FromString(path.read_bytes())
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetch, feeds)


def test_tensorflow_computes_the_same_from_an_encapsulated_graph(tmp_path):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, [None, None], "x")
            begin = v1.placeholder(tf.int32, [2], "begin")
            half = tf.constant(0.5)
            window = tf.slice(tf.sin(x) * half + x, begin, [2, -1])
            chosen = tf.cond(
                begin[0] > 0, lambda: tf.cos(window) * half, lambda: tf.exp(window) - half
            )
            _, looped = v1.while_loop(
                lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y) * half + y), (0, chosen)
            )
            tf.add(looped * half, window, "y")
    finally:
        v1.enable_control_flow_v2()
    source, encapsulated = tmp_path / "source.pb", tmp_path / "encapsulated.pb"
    source.write_bytes(graph.as_graph_def().SerializeToString())

    outside = cluster(source, "--min-size", "1", "--encapsulated", encapsulated).split("cluster 0")[
        0
    ]
    assert not {"Slice", "Cos", "Exp", "Tanh"} & set(outside.split())
    for start in ([0, 1], [2, 3]):
        feeds = {"x:0": np.arange(20.0).reshape(4, 5) / 20, "begin:0": start}
        expected = run(source, feeds, "y:0")
        np.testing.assert_allclose(run(encapsulated, feeds, "y:0"), expected, rtol=1e-6)


def test_a_saved_models_signature_is_inlined(tmp_path):
    model = tf.Module()
    model.weights = tf.Variable(np.eye(3, dtype=np.float32))
    layer = tf.function(lambda x: tf.nn.relu(x @ model.weights))
    serve = tf.function(
        lambda x: {"y": layer(layer(x))}, input_signature=[tf.TensorSpec([None, 3])]
    )
    tf.saved_model.save(model, str(tmp_path), serve)

    outside, inside = cluster(tmp_path).split("cluster 0")
    assert "Number of clusters: 1" in outside
    assert outside.endswith("unclustered size 2\n Placeholder 1\n VarHandleOp 1\n")
    assert {" MatMul 2", " ReadVariableOp 2", " Relu 2"} <= set(inside.splitlines())
    assert "is in cluster_0" in cluster(tmp_path, "--why", "StatefulPartitionedCall_1/matmul")
