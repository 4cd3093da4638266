"""Builds a graph of cases, and runs it through TensorFlow and through `meshwright run`."""

import inspect
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

MESHWRIGHT = Path(sys.executable).with_name("meshwright")


def apply(name, *inputs, **attributes):
    """An op of `tf.raw_ops`, with its inputs given by position."""
    return inspect.unwrap(getattr(tf.raw_ops, name))(*inputs, **attributes)


def each(names, *inputs, **attributes):
    return [apply(name, *inputs, **attributes) for name in names.split()]


def unexported(name, inputs, **attributes):
    """An op that `tf.raw_ops` lacks. An input that is a list of tensors is given as a list."""
    optional = [
        attr.name for attr in op_def_registry.get(name).attr if attr.HasField("default_value")
    ]
    # `None` asks for the default. Counts follow from the inputs.
    defaults = dict.fromkeys(key for key in optional if not key.startswith("num_"))
    return op_def_library.apply_op(name, name.lstrip("_"), **defaults | inputs | attributes)


@dataclass
class Case:
    """Tensors with more to say than that they are close to TensorFlow's."""

    ours: object
    # What TensorFlow computes instead, where it has no CPU kernel for `ours`.
    reference: object = None
    exact: bool = False


class Graph:
    def __init__(self, family):
        self.graph = tf.Graph()
        self.feeds = {}
        self.rng = np.random.default_rng(0)
        self.cases = []
        with self.graph.as_default():
            for case in tf.nest.flatten(list(family(self))):
                case = case if isinstance(case, Case) else Case(case)
                ours = tf.nest.flatten(case.ours)
                references = ours if case.reference is None else tf.nest.flatten(case.reference)
                self.cases += [
                    Case(*pair, case.exact) for pair in zip(ours, references, strict=True)
                ]

    def given(self, value, dtype=None):
        """An argument, whose elements are not known at compile time."""
        array = np.asarray(value)
        if dtype is None and not isinstance(value, np.ndarray):
            dtype = {"f": np.float32, "i": np.int32, "c": np.complex64}.get(array.dtype.kind)
        array = array.astype(dtype or array.dtype)
        argument = tf.compat.v1.placeholder(array.dtype, array.shape)
        self.feeds[argument] = array
        return argument

    def floats(self, *shape, low=-2, high=2, dtype=np.float32):
        return self.given(self.rng.uniform(low, high, shape), dtype)

    def complexes(self, *shape):
        real, imaginary = self.rng.uniform(-2, 2, (2, *shape))
        return self.given(real + 1j * imaginary, np.complex64)

    def integers(self, *shape, low=-9, high=10, dtype=np.int32):
        return self.given(self.rng.integers(low, high, shape), dtype)

    def like(self, tensor):
        return self.floats(*tensor.shape, dtype=tensor.dtype.as_numpy_dtype)

    def variable(self, *shape, low=0.5, high=2):
        value = self.rng.uniform(low, high, shape).astype(np.float32)
        return tf.compat.v1.Variable(value, use_resource=True)

    def _session(self):
        config = tf.compat.v1.ConfigProto()
        config.graph_options.place_pruned_graph = True
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
        session = tf.compat.v1.Session(graph=self.graph, config=config)
        session.run([variable.initializer for variable in self.graph.get_collection("variables")])
        return session

    def run_tensorflow(self):
        with self._session() as session:
            return session.run([case.reference for case in self.cases], self.feeds)

    def run_meshwright(self, folder):
        """Returns the process, and its results if it succeeded."""
        with self._session() as session:
            builder = tf.compat.v1.saved_model.Builder(str(folder / "model"))
            builder.add_meta_graph_and_variables(session, ["serve"], strip_default_attrs=True)
            builder.save()
        command = [MESHWRIGHT, "run", folder / "model", "-o", folder / "results.npz"]
        if self.feeds:
            np.savez(folder / "arguments.npz", *self.feeds.values())
            command.append(folder / "arguments.npz")
        command += [f"--feed={argument.name}" for argument in self.feeds]
        command += [f"--fetch={case.ours.name}" for case in self.cases]
        process = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if process.returncode != 0:
            return process, None
        with np.load(folder / "results.npz") as results:
            arrays = list(results.values())
        return process, [
            a.view(tf.bfloat16.as_numpy_dtype) if a.dtype.kind == "V" else a for a in arrays
        ]
