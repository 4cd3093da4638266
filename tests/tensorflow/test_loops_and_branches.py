"""Loops, branches, calls and lists against TensorFlow: as Switch and Merge under the plugin, and
as functional ops from a SavedModel."""

from pathlib import Path

import numpy as np
import pytest
from command import meshwright, refusal
from numpy.testing import assert_allclose

from meshwright.tensorflow import profile

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

X = np.linspace(-1, 1.5, 12, dtype="f4").reshape(4, 3)
SIGNATURE = [tf.TensorSpec([None, None]), tf.TensorSpec([], tf.int32)]


def differentiated(body):
    def with_gradient(x, n, v):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = body(x, n, v)
            loss = tf.reduce_sum(tf.sin(y))
        return y, tape.gradient(loss, [x, v], unconnected_gradients="zero")

    with_gradient.__name__ = f"gradient_of_{body.__name__}"
    return with_gradient


def ends_by_data(x, n, v):
    steps = 0
    while tf.reduce_sum(x * x) < 200:
        x, steps = x * 1.5 + v, steps + 1
    return x, steps


def counts_down(x, n, v):
    rows = tf.TensorArray(tf.float32, tf.shape(x)[0])
    for i in tf.range(tf.shape(x)[0] - 1, -1, -1):
        v.assign_add(x[i])
        rows = rows.write(i, v * 2)
    return rows.stack()


def breaks_early(x, n, v):
    rows = tf.TensorArray(tf.float32, 4)
    for i in tf.range(4):
        rows = rows.write(i, x[i] + v)
        if i >= n:
            break
    return rows.stack()


def writes_in_one_branch(x, n, v):
    rows = tf.TensorArray(tf.float32, 4, element_shape=[3])
    for i in tf.range(4):
        if x[i, 0] > 0:
            rows = rows.write(i, x[i] * v)
            v.assign_sub(x[i])
    return rows.stack()


def grows_an_array(x, n, v):
    rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for i in tf.range(n + 1):
        rows = rows.write(i, x[i] * v)
    return rows.stack() + 1


def grows_a_tensor(x, n, v):
    return tf.while_loop(
        lambda i, rows: i < 3,
        lambda i, rows: (i + 1, tf.concat([rows, tf.sin(rows[-1:]) * v], 0)),
        (0, x),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None])),
    )[1]


def passes_one_variable_twice(x, n, v):
    @tf.function
    def bump(first, second):
        first.assign_add(x[0])
        second.assign_add(x[1])

    for _ in tf.range(n + 1):
        bump(v, v)
        x *= v
    return x


def scatters(x, n, v):
    for i in tf.range(n):
        v.scatter_add(tf.IndexedSlices(x[i, :1], [i]))
        v[2].assign(v.sparse_read(i) * 2)
        x += v
    return x


def recurrence(x, n, v):
    for _ in tf.range(n):
        x = tf.tanh(x * v + x[0])
    return x


def branch(x, n, v):
    return tf.cond(n > 1, lambda: tf.sin(x) * v, lambda: tf.cos(x) + tf.sin(x))


def branch_in_branch(x, n, v):
    def inner():
        return tf.switch_case(n - 1, [lambda: x * v, lambda: tf.exp(x), lambda: -x])

    return tf.cond(n > 0, inner, lambda: x + v) * 2


def loop_in_branch(x, n, v):
    return tf.cond(n > 1, lambda: recurrence(x, n, v), lambda: x * v) * 2


def scan(x, n, v):
    return tf.scan(lambda state, row: tf.tanh(state * v + row), x, tf.zeros_like(x[0]))


def mapping(x, n, v):
    return tf.map_fn(lambda row: tf.sin(row) * v, x)


def bounded(x, n, v):
    return tf.while_loop(
        lambda y: tf.reduce_sum(y * y) < 30, lambda y: [y * 1.4 + v], [x], maximum_iterations=9
    )[0]


BODIES = [
    ends_by_data,
    counts_down,
    breaks_early,
    writes_in_one_branch,
    grows_an_array,
    grows_a_tensor,
    passes_one_variable_twice,
    scatters,
    *map(differentiated, [recurrence, branch, branch_in_branch, loop_in_branch]),
    *map(differentiated, [scan, mapping, bounded]),
]


def traced(body):
    module = tf.Module()
    module.v = tf.Variable([0.5, -0.25, 0.75])

    def function(x, n):
        return tf.nest.flatten(body(x, n, module.v))

    module.function = tf.function(function, input_signature=SIGNATURE)
    return module


def assert_all_close(results, expected):
    for result, value in zip(tf.nest.flatten(results), tf.nest.flatten(expected), strict=True):
        assert_allclose(result, value, rtol=1e-4, atol=1e-5, strict=True)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    np.save("n.npy", np.int32(2))


def run(*words):
    meshwright("run", *words, "-o", "results.npz")
    return list(np.load("results.npz").values())


@pytest.mark.parametrize("body", BODIES)
def test_the_plugin_compiles_it_whole(plugin, body):
    def results():
        module = traced(body)
        return [module.function(X, n) for n in (2, 0, 3)], module.v

    with plugin.off():
        expected = results()
    assert_all_close(results(), expected)
    report = plugin.report()
    assert (report.clusters, report.launches, report.fallbacks) == (1, 3, 0), str(report)


@pytest.mark.parametrize("body", BODIES)
def test_a_saved_model_runs_it(body):
    module = traced(body)

    # The command line compiles for shapes alone.
    @tf.function(input_signature=SIGNATURE[:1])
    def fixed(x):
        return [*module.function(x, 2), module.v.read_value()]

    tf.saved_model.save(module, "model", fixed)
    assert_all_close(run("model", "x.npy"), fixed(X))


@pytest.mark.parametrize(
    "options", [{"return_sequences": True}, {"go_backwards": True}], ids=lambda o: next(iter(o))
)
@pytest.mark.parametrize("cell", ["LSTM", "GRU"])
def test_a_recurrent_training_step_is_one_cluster(plugin, cell, options):
    keras = pytest.importorskip("keras")
    tokens = np.arange(10, dtype="i4").reshape(2, 5) % 7

    def train():
        keras.utils.set_random_seed(0)
        model = keras.Sequential(
            [keras.layers.Embedding(7, 3), getattr(keras.layers, cell)(4, **options)]
        )
        model.build([None, None])

        @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32)])
        def step(tokens):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.square(model(tokens) - 1))
            gradients = tape.gradient(loss, model.weights)
            for weight, gradient in zip(model.weights, gradients, strict=True):
                weight.assign_sub(0.1 * tf.convert_to_tensor(gradient))
            return loss

        return [step(tokens) for _ in range(3)], model.get_weights()

    with plugin.off():
        expected = train()
    assert_all_close(train(), expected)
    report = plugin.report()
    assert (report.clusters, report.launches, report.fallbacks) == (1, 3, 0), str(report)


def test_a_counted_loop_multiplies_its_weights_gradient_once(plugin):
    weights = tf.Variable(np.full((96, 96), 0.01, np.float32))

    @tf.function
    def gradient(state):
        with tf.GradientTape() as tape:
            for _ in tf.range(12):
                state = tf.tanh(state @ weights)
        return tape.gradient(state, weights)

    gradient(tf.ones((2, 96)))
    with profile() as timed:
        gradient(tf.ones((2, 96)))
    products = [k for k in timed.kernels if "dot" in k.ops and "f32[96,96]" in k.results]
    assert [kernel.calls for kernel in products] == [1]


def test_an_index_beyond_a_list_raises_as_in_tensorflow(plugin):
    @tf.function(input_signature=SIGNATURE)
    def total(x, n):
        rows = tf.TensorArray(tf.float32, 4).unstack(x)
        y = x[0]
        for i in tf.range(n):
            y += rows.read(i)
        return y

    assert_allclose(total(X, 4), X.sum(0) + X[0], rtol=1e-6)
    with pytest.raises(tf.errors.InvalidArgumentError):
        total(X, 5)


def test_the_data_that_ends_a_loop_causes_no_compilation(plugin):
    module = traced(differentiated(bounded))
    for scale in (1, 2, 3):
        module.function(X * scale, 2)
    assert (plugin.report().compilations, plugin.report().launches) == (1, 3)


def test_a_list_that_nothing_bounds(plugin):
    def unbounded(x, n, v):
        return tf.while_loop(lambda y: tf.reduce_sum(y * y) < 30, lambda y: [y * 1.4 + v], [x])[0]

    with plugin.off():
        module = traced(differentiated(unbounded))
        expected = module.function(X, 2)
        tf.saved_model.save(module, "model", module.function)
    assert_all_close(traced(differentiated(unbounded)).function(X, 2), expected)
    assert "nothing bounds the number of its iterations" in str(plugin.report())
    assert "nothing bounds" in refusal("run", "model", "x=x.npy", "n=n.npy")


def old_loops(x):
    def outer(i, y):
        y = v1.while_loop(lambda j, z: j < i, lambda j, z: (j + 1, tf.sin(z) + x), (0, y))[1]
        return i + 1, v1.cond(y[0, 0] < -1.5, lambda: y * 0.5, lambda: y - 0.25)

    return v1.while_loop(lambda i, y: i < 4, outer, (0, x))[1]


def old_arrays(x):
    return tf.scan(lambda state, row: tf.tanh(state + row), x)


def old_loop_gradient(x):
    y = v1.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.tanh(y * x)), (0, x))[1]
    return v1.gradients(y, x)[0]


def old_branch_gradient(x):
    y = v1.cond(x[0, 0] < 0, lambda: tf.exp(tf.sin(x)), lambda: x * x)
    return v1.gradients(y * y, x)[0]


@pytest.mark.parametrize("build", [old_loops, old_arrays, old_loop_gradient, old_branch_gradient])
def test_graphs_of_tensorflow_1(build):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph, v1.Session() as session:
            x = v1.placeholder(tf.float32, X.shape, "x")
            expected = session.run(tf.identity(build(x), "y"), {x: X})
    finally:
        v1.enable_control_flow_v2()
    assert "Switch" in {op.type for op in graph.get_operations()}
    tf.io.write_graph(graph, ".", "graph.pb", as_text=False)
    assert_all_close(run("graph.pb", "x.npy", "--fetch", "y"), [expected])


@pytest.mark.parametrize("command", [["cluster"], ["run", "--fetch", "bad"]], ids=lambda c: c[0])
def test_an_undefined_callee_is_located(command):
    Path("graph.pbtxt").write_text("""node { name: "bad" op: "PartitionedCall"
        attr { key: "f" value { func { name: "absent" } } }
        attr { key: "Tout" value { list { type: DT_FLOAT } } } }""")
    message = refusal(command[0], "graph.pbtxt", *command[1:])
    assert "node 'bad' (PartitionedCall) calls 'absent', which is not defined" in message


def test_a_duplicate_coordinate_is_located():
    from tensorflow.core.protobuf.tpu.topology_pb2 import TopologyProto

    topology = TopologyProto(
        mesh_shape=[2, 1, 1, 1],
        num_tasks=1,
        num_tpu_devices_per_task=2,
        device_coordinates=[0, 0, 0, 0, 1, 0, 0, 0],
    )
    with tf.Graph().as_default() as graph:
        tf.raw_ops.TPUReplicateMetadata(
            num_replicas=2,
            topology=topology.SerializeToString(),
            device_assignment=[1, 0, 0, 0] * 2,
            name="replicas",
        )
    tf.io.write_graph(graph, ".", "graph.pb", as_text=False)
    message = refusal("cluster", "graph.pb")
    assert "'replicas'" in message
    assert "duplicate coordinate (1, 0, 0, 0) in its device assignment" in message
