"""`export`, `quantize` and `scrub` on models that TensorFlow saved."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import meshwright, refusal
from models import normal, relative_error, run, run_under_jax

tf = pytest.importorskip("tensorflow")

from google.protobuf import text_format  # noqa: E402
from tensorflow.python.framework import convert_to_constants  # noqa: E402

X = normal(2, 9, 9, 16)
SPEC = tf.TensorSpec(X.shape, name="x")


class Network(tf.Module):
    def __init__(self, asset):
        self.kernel = tf.Variable(normal(3, 3, 16, 64) / 12, name="kernel")
        self.depthwise = tf.Variable(normal(3, 3, 64, 2) / 3, name="depthwise")
        self.gain, self.shift, self.mean = (tf.Variable(each) for each in normal(3, 64))
        self.variance = tf.Variable(normal(64) ** 2 + 0.01, name="variance")
        self.dense = tf.constant(normal(128, 1500) / 11)
        self.asset = tf.saved_model.Asset(asset)

    @tf.function(input_signature=[SPEC])
    def __call__(self, x):
        x = tf.nn.conv2d(x, self.kernel, strides=2, padding=[[0, 0], [1, 1], [2, 0], [0, 0]])
        x, _, _ = tf.compat.v1.nn.fused_batch_norm(
            x, self.gain, self.shift, self.mean, self.variance, is_training=False
        )
        x = tf.nn.depthwise_conv2d(tf.nn.relu(x), self.depthwise, [1, 2, 2, 1], "SAME")
        return tf.reshape(tf.reduce_mean(x, [1, 2]), [-1, 128]) @ self.dense

    def weights(self):
        return [each.numpy() for each in (*self.variables, self.dense)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "words.txt").write_text("a\nb\n")
    network = Network(str(folder / "words.txt"))
    tf.saved_model.save(network, str(folder / "model"))
    return network, folder / "model"


@pytest.fixture(autouse=True)
def network(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(saved[1], "model")
    return saved[0]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def leaks(network, data):
    return [each for each in network.weights() if each.tobytes()[:12] in data]


@pytest.mark.parametrize("name", ["exported.mlir", "exported.mlirbc"])
def test_export_runs_under_jax(network, name):
    meshwright("export", "model", "-o", name)
    with np.load("exported.weights.npz") as file:
        weights = dict(file)
    np.testing.assert_array_equal(weights["kernel"], network.kernel)
    for runner in (run, run_under_jax):
        np.testing.assert_allclose(runner(name, X, *weights.values())[0], network(X), atol=1e-4)


def test_export_makes_a_written_variable_an_aliased_result():
    module = tf.Module()
    module.read, module.written = tf.Variable(3.0, name="v10"), tf.Variable([1.0, 2.0], name="v9")

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def step(x):
        module.written.assign_add(x * module.read)
        return -x

    tf.saved_model.save(module, "step", signatures=step)
    assert "--shape" in refusal("export", "step", "-o", "step.mlir")
    meshwright("export", "step", "--shape", "f32[2]", "-o", "step.mlir")
    assert re.findall(r"%arg\d: \S+ \{(.*?)\}", Path("step.mlir").read_text()) == [
        'tf.aliasing_output = 1 : i32, tf.resource_name = "v9"',
        'tf.resource_name = "v10"',
    ]
    with np.load("step.weights.npz") as weights:
        for runner in (run, run_under_jax):
            results = runner("step.mlir", np.float32([10, 20]), *weights.values())
            np.testing.assert_array_equal(results, [[-10, -20], [31, 62]])


def test_quantize_folds_batch_norm_and_keeps_the_geometry(network):
    report = meshwright("quantize", "model", "-o", "small").stdout
    assert "weights stored as int8: 3" in report
    assert re.search(r"kernel +f32\[3,3,16,64\] +along 3", report)
    assert Path("small").stat().st_size < 0.3 * sum(map(len, contents("model").values()))
    assert relative_error(run("small", X)[0], network(X)) < 0.02
    assert relative_error(run_under_jax("small", X)[0], network(X)) < 0.02

    meshwright("quantize", "model", "-o", "small.mlir", "--format", "text")
    text = Path("small.mlir").read_text()
    assert "rsqrt" not in text
    assert re.findall(r"window_strides = array<i64: 2, 2>, padding = dense<(.*?)>", text) == [
        "[[1, 1], [2, 0]]",
        "1",
    ]


def test_a_scrubbed_saved_model_runs_without_its_weights(network):
    Path("model/notes.bin").write_bytes(network.kernel.numpy().tobytes())
    report = meshwright("scrub", "model", "-o", "shared").stdout
    assert len(leaks(network, b"".join(contents("model").values()))) == 7
    assert leaks(network, b"".join(contents("shared").values())) == []
    assert re.search(r"i32\[2\] -1 128 +may be a shape", report)
    assert "assets/words.txt" in report.partition("left out")[0]
    assert "notes.bin" in report.partition("left out")[2]

    result = tf.saved_model.load("shared")(X).numpy()
    assert result.shape == network(X).shape
    assert np.isfinite(result).all()
    assert 0.01 < result.std() / network(X).numpy().std() < 100
    np.testing.assert_allclose(run("shared", X)[0], result, atol=1e-4)


def test_a_scrubbed_graph_def_is_one(network):
    function = network.__call__.get_concrete_function()
    graph = convert_to_constants.convert_variables_to_constants_v2(function).graph.as_graph_def()
    for extension in ["pb", "pbtxt"]:
        tf.io.write_graph(graph, ".", f"frozen.{extension}", as_text=extension == "pbtxt")
        meshwright("scrub", f"frozen.{extension}", "-o", f"shared.{extension}")
    data = Path("shared.pb").read_bytes()
    scrubbed = tf.compat.v1.GraphDef.FromString(data)
    assert text_format.Parse(Path("shared.pbtxt").read_text(), tf.compat.v1.GraphDef()) == scrubbed
    assert [node.name for node in scrubbed.node] == [node.name for node in graph.node]
    assert leaks(network, data) == []
    assert np.isfinite(run("shared.pb", X)[0]).all()


def test_a_scrubbed_executable_has_no_weights(network):
    meshwright("compile", "model", "-o", "model.mwx")
    meshwright("scrub", "model.mwx", "-o", "shared.mwx")
    assert leaks(network, Path("shared.mwx").read_bytes()) == []
    assert np.isfinite(run("shared.mwx", X)[0]).all()


@pytest.mark.parametrize("command", ["export", "quantize", "scrub"])
def test_nothing_is_written_into_the_model(command):
    before = contents(".")
    Path("link").symlink_to("model")
    for output in ["model", "model/", "model/new", "link/variables/new"]:
        assert "would change the input" in refusal(command, "model", "-o", output)
    assert "would change the input" in refusal(command, "model/saved_model.pb", "-o", "model/new")
    Path("link").unlink()
    assert contents(".") == before


def test_scrub_replaces_no_folder():
    Path("precious").mkdir()
    Path("precious/file").touch()
    assert "not an empty folder" in refusal("scrub", "model", "-o", "precious")
    assert sorted(map(str, Path().iterdir())) == ["model", "precious"]
