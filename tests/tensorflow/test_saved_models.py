"""The command line on models that TensorFlow saved, against TensorFlow's results."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from command import meshwright, refusal

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

from tensorflow.core.protobuf import saved_model_pb2  # noqa: E402
from tensorflow.python.framework import convert_to_constants  # noqa: E402

X = np.linspace(-1, 1, 12, dtype="f4").reshape(3, 4)
ROWS = tf.TensorSpec([None, 4])
DATA = "model/variables/variables.data-00000-of-00001"


@pytest.fixture(autouse=True)
def _in_folder_with_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


def check(expected, *words):
    meshwright("run", *words, "-o", "results.npz")
    results = dict(np.load("results.npz"))
    if isinstance(expected, dict):
        assert set(results) == set(expected)
    else:
        expected = dict(zip(results, tf.nest.flatten(expected), strict=True))
    for name, value in expected.items():
        np.testing.assert_allclose(results[name], value, rtol=1e-5, atol=1e-6, strict=True)


class Layer(tf.Module):
    def __init__(self):
        generator = np.random.default_rng(0)
        # Two variables of one name, and a constant too large to be copied into functions.
        self.kernel = tf.Variable(generator.random((4, 200), "f4"), name="w")
        self.bias = tf.Variable(generator.random(200, "f4"), name="w")
        self.offset = tf.constant(generator.random(200, "f4"))
        self.calls = tf.Variable(7)

    @tf.function(input_signature=[ROWS, ROWS])
    def mix(self, y, x):
        return {"mixed": (x - 2 * y) @ self.kernel + self.bias * self.offset, "sum": x + y}

    @tf.function(input_signature=[ROWS])
    def count(self, x):
        for row in x:
            if row[0] < 0:
                self.calls.assign_add(1)
        return self.calls.read_value(), self.bias - self.offset


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    layer, folder = Layer(), tmp_path_factory.mktemp("saved")
    tf.saved_model.save(layer, folder, {"serving_default": layer.mix, "counting": layer.count})
    return folder, layer.mix(x=X, y=X * X), layer.count(X)


@pytest.fixture
def model(saved):
    """Copies the model here, and returns what its two functions yield."""
    shutil.copytree(saved[0], "model")
    np.save("y.npy", X * X)
    return saved[1:]


def test_signatures_and_functions(model):
    mixed, counted = model
    check(mixed, "model", "x.npy", "y.npy", "--verify")
    check(mixed, "model/saved_model.pb", "y=y.npy", "x=x.npy")
    check(counted, "model/", "x.npy", "--signature", "counting", "--repeat", "2")
    check(counted, "model", "x.npy", "--signature", "count")
    check(list(mixed.values()), "model", "y.npy", "x.npy", "--signature", "mix")
    choices = "'count', 'counting', 'mix', 'serving_default'"
    assert choices in refusal("run", "model", "--signature", "other")


def test_a_model_in_text(model):
    binary = Path("model/saved_model.pb")
    text = str(saved_model_pb2.SavedModel.FromString(binary.read_bytes()))
    binary.rename("model/saved_model.pbtxt").write_text(text)
    check(model[0], "model", "x.npy", "y.npy")


def test_an_executable_needs_no_model(model):
    shapes = ["--shape", "f32[3,4]"] * 2
    assert "give --shape" in refusal("compile", "model", "-o", "model.mwx")
    assert "f32[3,200]" in meshwright("explain", "model", *shapes).stdout
    meshwright("compile", "model", "-o", "model.mwx", *shapes)
    shutil.rmtree("model")
    check(model[0], "model.mwx", "y=y.npy", "x=x.npy")
    check(model[0], "model.mwx", "x.npy", "y.npy", "--threads", "3")


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("path", ["model/saved_model.pb", "model/variables/variables.index", DATA])
def test_files_are_never_replaced_and_damage_is_named(path):
    original = Path(path).read_bytes()
    assert "would replace the input" in refusal("compile", "model", "-o", path)
    assert Path(path).read_bytes() == original
    Path(path).write_bytes(original[: len(original) // 2])
    message = refusal("run", "model", "x.npy", "y.npy")
    assert f"{path}: " in message
    assert "truncated" in message
    Path(path).unlink()
    assert Path(path).name in refusal("run", "model", "x.npy", "y.npy")


@pytest.mark.usefixtures("model")
def test_a_bad_checksum_names_the_file_and_the_variable():
    data = bytearray(Path(DATA).read_bytes())
    data[100] ^= 1
    Path(DATA).write_bytes(data)
    message = refusal("run", "model", "x.npy", "y.npy")
    assert f"{DATA}: tensor 'kernel/" in message
    assert "does not match its checksum" in message


def test_a_function_without_a_signature_and_its_frozen_graph():
    module = tf.Module()
    module.scale = tf.Variable(X[0])
    module.f = tf.function(lambda x: tf.math.top_k(x * module.scale, 2), input_signature=[ROWS])
    tf.saved_model.save(module, "model", signatures={})
    check(module.f(X), "model", "x.npy")
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        module.f.get_concrete_function()
    )
    Path("frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
    check(module.f(X), "frozen.pb", "x.npy")


def test_all_that_is_unsupported_is_listed():
    module = tf.Module()
    table = tf.lookup.KeyValueTensorInitializer(["a"], [1.0])
    module.table = tf.lookup.StaticHashTable(table, 0.0)
    module.f = tf.function(
        lambda words: tf.unique(module.table.lookup(tf.strings.lower(words)))[0],
        input_signature=[tf.TensorSpec([None], tf.string)],
    )
    tf.saved_model.save(module, "model")
    for flags in [], ["--signature", "f"]:
        message = refusal("run", "model", *flags)
        for word in "StringLower", "LookupTableFindV2", "Unique", "input 'words'":
            assert word in message


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_keras_model():
    keras = pytest.importorskip("keras")
    keras.utils.set_random_seed(0)
    layers = keras.layers
    network = keras.Sequential(
        [
            keras.Input((4,)),
            layers.Reshape((4, 1)),
            layers.Conv1D(3, 2, padding="same"),
            layers.BatchNormalization(moving_mean_initializer="random_normal"),
            layers.Dropout(0.5),
            layers.LSTM(3),
            layers.Dense(2, "softmax"),
        ]
    )
    network.export("model", verbose=False)
    check({"output_0": network(X)}, "model", "x.npy")


@pytest.mark.parametrize("resource", [False, True])
def test_a_model_of_tensorflow_1(resource):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        parts = v1.fixed_size_partitioner(2, axis=1)
        kernel = v1.get_variable("kernel", [4, 4], use_resource=resource, partitioner=parts)
        bias = v1.get_variable("bias", [4], use_resource=resource)
        training = v1.placeholder_with_default(False, [])
        y = tf.cond(training, lambda: x, lambda: tf.tanh(x @ kernel + bias), name="y")
        session.run(v1.global_variables_initializer())
        expected = session.run(y, {x: X})
        v1.saved_model.simple_save(session, "model", {"rows": x}, {"scores": y})
        v1.train.Saver().save(session, "./step")
        Path("graph.pb").write_bytes(session.graph_def.SerializeToString())
    check({"scores": expected}, "model", "rows=x.npy")
    check(expected, "step.meta", "x.npy", "--fetch", y.name)
    assert "not frozen" in refusal("run", "graph.pb", "x.npy", "--fetch", y.name)
