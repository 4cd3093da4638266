"""Small graphs and checkpoints, as TensorFlow writes them."""

import struct
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf


class Scaler(tf.Module):
    def __init__(self):
        self.scale = tf.Variable([1.0, 2.0])

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def __call__(self, x):
        return x * self.scale


def constants(x):
    values = [np.arange(3).astype(each) for each in ("i1", "u8", "f2", "f8", "c8", "?")]
    return [*map(tf.constant, [*values, 1j, -1, "text"]), *tf.split(x, 2)]


def control_flow(x):
    return tf.while_loop(lambda y: y[0] < 9, lambda y: (tf.math.top_k(y, 2)[0] * 2,), [x])


def checkpoint(prefix):
    index = Path(f"{prefix}.index").read_bytes()
    data = Path(f"{prefix}.data-00000-of-00001").read_bytes()
    return struct.pack("<H", len(index)) + index + data


def seeds():
    for function in constants, control_flow:
        graph = tf.function(function).get_concrete_function(tf.TensorSpec([2])).graph.as_graph_def()
        yield "graph_def", f"{function.__name__}.pb", graph.SerializeToString()
        yield "graph_def", f"{function.__name__}.pbtxt", str(graph).encode()
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(Scaler(), folder)
        yield "graph_def", "saved_model.pb", Path(folder, "saved_model.pb").read_bytes()
        yield "checkpoint", "objects", checkpoint(f"{folder}/variables/variables")
        tf.raw_ops.SaveV2(
            prefix=f"{folder}/sliced",
            tensor_names=["w", "w", "words"],
            shape_and_slices=["3 2 0,1:-", "3 2 1,2:-", ""],
            tensors=[tf.ones([1, 2]), tf.zeros([2, 2]), tf.constant(["a", "bc"])],
        )
        yield "checkpoint", "sliced", checkpoint(f"{folder}/sliced")
