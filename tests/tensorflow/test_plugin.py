"""Functions under the plugin: what is compiled, when, and what stays in TensorFlow."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import meshwright.tensorflow

tf = pytest.importorskip("tensorflow")

X = np.linspace(0.1, 2, 6, dtype=np.float32)
VECTORS = [tf.TensorSpec([None], tf.float32)]


def wave(x):
    return tf.sin(x) * x + tf.cos(x * 2)


def expected_wave(x):
    return np.sin(x) * x + np.cos(x * 2)


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def counts(plugin):
    report = plugin.report()
    return report.clusters, report.compilations, report.launches, report.fallbacks


def test_a_function_compiles_once(plugin):
    function = tf.function(wave)
    for x in (X, X + 1, X + 2):
        assert_close(function(x), expected_wave(x))
    assert counts(plugin) == (1, 1, 3, 0)


def test_a_profile_counts_the_launches_in_its_block(plugin):
    function = tf.function(wave)
    function(X)
    with meshwright.tensorflow.profile() as profile:
        function(X), function(X)
    function(X)
    assert [(kernel.kind, kernel.calls) for kernel in profile.kernels] == [("elementwise", 2)]


def test_strings_stay_in_tensorflow(plugin):
    function = tf.function(lambda x: wave(tf.strings.to_number(tf.as_string(wave(x), precision=7))))
    assert_close(function(X), expected_wave(expected_wave(X)))
    assert counts(plugin) == (2, 2, 2, 0)
    assert {"AsString", "StringToNumber"} <= {left.op for left in plugin.report().left}
    assert "AsString" in str(plugin.report())


def test_the_report_names_the_input_behind_a_recompilation(plugin):
    @tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([None])])
    def function(steady, growing):
        return wave(growing) * tf.reduce_sum(steady)

    function(X, X[:2])
    function(X, X[:3])
    (recompilation,) = plugin.report().recompilations
    assert recompilation.changes == (meshwright.tensorflow.Change("growing", "f32[2]", "f32[3]"),)
    assert "'growing' changed from f32[2] to f32[3]" in str(plugin.report())


def test_a_compile_time_value_is_part_of_the_key(plugin):
    function = tf.function(lambda x, axis: tf.reduce_sum(wave(x), axis))
    x = np.resize(X, (2, 2))
    for axis in (0, 1, 0):
        assert_close(function(x, tf.constant(axis)), expected_wave(x).sum(axis))
    assert counts(plugin) == (1, 2, 3, 0)
    assert "'axis' changed from i32[] = 0 to i32[] = 1" in str(plugin.report())


def test_a_moving_slice_compiles_once(plugin):
    function = tf.function(lambda x, begin: wave(tf.slice(wave(x), begin, [2])))
    for begin in range(5):
        expected = expected_wave(expected_wave(X)[begin : begin + 2])
        assert_close(function(X, tf.constant([begin])), expected)
    assert counts(plugin) == (1, 1, 5, 0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Expected size"):
        function(X, tf.constant([5]))


def test_a_hundred_shapes_fall_back(plugin):
    function = tf.function(wave, input_signature=VECTORS)
    for size in [*range(100), *range(100)]:
        x = np.resize(X, size)
        assert_close(function(x), expected_wave(x))
    assert counts(plugin) == (1, 11, 15, 185)
    assert "its inputs keep changing" in str(plugin.report())


def test_the_cache_is_bounded(plugin):
    meshwright.tensorflow.enable(cache_size=2)
    function = tf.function(wave, input_signature=VECTORS)
    for size in (1, 2, 1, 3, 1, 2):
        assert_close(function(X[:size]), expected_wave(X[:size]))
    assert counts(plugin) == (1, 4, 6, 0)


def test_shapes_that_do_not_fit_raise_tensorflows_error(plugin):
    function = tf.function(lambda x, y: wave(x) + y, input_signature=VECTORS * 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Incompatible shapes"):
        function(X, X[:4])
    assert_close(function(X, X), expected_wave(X) + X)
    assert counts(plugin) == (1, 1, 1, 1)


def test_concurrent_launches(plugin):
    function = tf.function(wave, input_signature=VECTORS).get_concrete_function()
    inputs = [np.resize(X + i, 50_000 + i % 3) for i in range(24)]
    function(X)
    with ThreadPoolExecutor(4) as threads:
        for x, y in zip(inputs, threads.map(function, inputs), strict=True):
            assert_allclose(y, expected_wave(x), atol=1e-4)
    assert counts(plugin) == (1, 4, 25, 0)


@pytest.mark.parametrize(
    ("options", "ops"),
    [
        ({}, {"Sin", "Cos", "Mul", "AddV2", "Sum"}),
        ({"policy": "elementwise"}, {"Sin", "Cos", "Mul", "AddV2"}),
        ({"deny": ["Cos"], "min_size": 1}, {"Sin", "Mul", "AddV2", "Sum"}),
        ({"allow": ["Sin"], "min_size": 1}, {"Sin"}),
        ({"min_size": 7}, set()),
        ({"max_size": 3}, set()),
        ({"fuel": 0}, set()),
    ],
)
def test_options_choose_what_is_clustered(plugin, options, ops):
    meshwright.tensorflow.enable(**options)
    meshwright.tensorflow.enable()
    assert_close(tf.function(lambda x: tf.reduce_sum(wave(x)))(X), expected_wave(X).sum())
    assert {op for cluster in plugin.report().details for op in cluster.ops} == ops


def test_graphs_share_the_fuel(plugin):
    meshwright.tensorflow.enable(fuel=8)
    for scale in (1, 2):
        assert_close(tf.function(lambda x: wave(x))(X * scale), expected_wave(X * scale))
    assert counts(plugin) == (1, 1, 1, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"policy": "fastest"}, ValueError, "elementwise"),
        ({"cache_size": 0}, ValueError, "cache_size must be 1 or more"),
        ({"fuel": 1.5}, TypeError, "fuel must be a whole number"),
        ({"deny": [3]}, TypeError, "deny must list"),
    ],
)
def test_bad_options_are_refused(plugin, options, error, message):
    with pytest.raises(error, match=message):
        meshwright.tensorflow.enable(**options)


def test_settings_apply(plugin, tmp_path):
    meshwright.configure(dump_dir=tmp_path)
    try:
        tf.function(wave)(X)
    finally:
        meshwright.configure(dump_dir=None)
    (cluster,) = plugin.report().details
    assert [folder for folder in tmp_path.iterdir() if cluster.name in folder.name]


def test_equal_clusters_share_an_entry_of_the_cache_folder(plugin, tmp_path):
    meshwright.configure(cache_dir=tmp_path)
    try:
        for scale in (2, 2, 3):
            function = tf.function(lambda x, scale=scale: wave(x) * scale)
            assert_close(function(X), expected_wave(X) * scale)
    finally:
        meshwright.configure(cache_dir=None)
    assert plugin.report().launches == 3
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 2


def test_an_outer_tape_differentiates_through_it(plugin):
    x = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.function(wave)(x)
    assert_close(tape.gradient(y, x), np.cos(X) * X + np.sin(X) - 2 * np.sin(2 * X))
    assert counts(plugin) == (2, 2, 2, 0)


def test_a_saved_model_has_none_of_our_ops_and_runs_through_us(plugin, tmp_path):
    module = tf.Module()
    module.scale = tf.Variable(3.0)
    module.call = tf.function(lambda x: wave(x) * module.scale, input_signature=VECTORS)
    module.call(X)
    tf.saved_model.save(module, tmp_path)
    assert b"_Meshwright" not in (tmp_path / "saved_model.pb").read_bytes()
    before = plugin.report().launches
    loaded = tf.saved_model.load(tmp_path)
    assert_close(loaded.call(X), expected_wave(X) * 3)
    assert plugin.report().launches == before + 1


def test_what_asks_for_xla_gets_it(plugin):
    @tf.function(jit_compile=True)
    def inner(x):
        with tf.device("CPU:0"):
            return wave(x)

    assert_close(tf.function(lambda x: wave(inner(x)))(X), expected_wave(expected_wave(X)))
    assert counts(plugin) == (1, 1, 1, 0)


def test_a_dataset_maps_through_it(plugin):
    rows = np.stack([X, X + 1])
    mapped = tf.data.Dataset.from_tensor_slices(rows).map(wave)
    assert_close(list(mapped), expected_wave(rows))
    assert plugin.report().launches == 2


def test_its_own_output_is_left_unchanged(plugin):
    from tensorflow.python.grappler import tf_optimizer

    def optimize(graph_def):
        meta_graph = tf.compat.v1.MetaGraphDef(graph_def=graph_def)
        meta_graph.collection_def["train_op"].node_list.value.append("y")
        config = tf.compat.v1.ConfigProto()
        # A name that TensorFlow does not know leaves the plugin as the only optimizer.
        config.graph_options.rewrite_options.optimizers.append("none")
        result = tf_optimizer.OptimizeGraph(config, meta_graph)
        return {node.name: node for node in result.node}, result

    with tf.Graph().as_default() as graph, tf.device("/device:CPU:0"):
        tf.identity(wave(tf.compat.v1.placeholder(tf.float32)), name="y")
    nodes, once = optimize(graph.as_graph_def())
    assert [node.op for node in nodes.values()].count("_MeshwrightLaunch") == 1
    assert optimize(once)[0] == nodes
    assert plugin.report().clusters == 1


def test_a_session_may_feed_and_fetch_any_node(plugin):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32)
        middle = wave(x)
        end = wave(middle)
        once, twice = expected_wave(X), expected_wave(expected_wave(X))
        assert_close(session.run(end, {x: X}), twice)
        assert_close(session.run([middle, end], {x: X}), [once, twice])
        assert_close(session.run(end, {middle: X}), once)
        assert_array_equal(session.run([middle, end], {middle: X, x: X})[0], X)
        assert_close(session.run([middle, end], {middle: X, x: X})[1], once)
    assert plugin.report().launches >= 5
