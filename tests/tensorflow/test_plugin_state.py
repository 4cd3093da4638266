"""Variables and control flow under the plugin, compiled and when it falls back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import meshwright.tensorflow

tf = pytest.importorskip("tensorflow")

X = np.linspace(0.1, 2, 6, dtype=np.float32)


def grow(x):
    return (x * x + 1) * 2 - x


def address_of(variable):
    return np.from_dlpack(variable.value()).ctypes.data


def test_a_variable_is_updated_in_place(plugin):
    variable = tf.Variable(X)
    step = tf.function(lambda x: variable.assign_add(grow(x)))
    step(X)
    address = address_of(variable)
    step(X)
    assert address_of(variable) == address
    assert_allclose(variable, X + 2 * grow(X), rtol=1e-6)
    assert plugin.report().launches == 2


def test_an_earlier_read_keeps_its_value(plugin):
    variable = tf.Variable(X)
    earlier = variable.read_value()
    tf.function(lambda: variable.assign(grow(variable)))()
    assert_array_equal(earlier, X)
    assert_allclose(variable, grow(X), rtol=1e-6)
    assert plugin.report().launches == 1


@pytest.mark.parametrize("change", [lambda x: x, lambda x: x + 1], ids=["as_is", "changed"])
def test_variables_may_trade_values(plugin, change):
    meshwright.tensorflow.enable(min_size=1)
    x = np.arange(1000, dtype=np.float32)
    first, second = tf.Variable(x), tf.Variable(-x)

    @tf.function
    def swap():
        a, b = first.read_value(), second.read_value()
        with tf.control_dependencies([a, b]):
            first.assign(change(b))
            second.assign(change(a))
        return a

    assert_array_equal([swap(), first, second], [x, change(-x), change(x)])
    assert (plugin.report().launches, plugin.report().fallbacks) == (1, 0)


def test_a_variable_may_change_its_shape(plugin):
    variable = tf.Variable(X, shape=tf.TensorShape(None))
    tf.function(lambda x: variable.assign(grow(x)))(X[:2])
    assert plugin.report().launches == 1
    tf.function(lambda: variable.assign(tf.tile(grow(variable), [2])))()
    assert_allclose(variable, np.tile(grow(grow(X[:2])), 2), rtol=1e-6)


def test_a_variable_that_comes_twice_falls_back(plugin):
    @tf.function
    def step(first, second, x):
        change = grow(x)
        for handle in (first, second):
            tf.raw_ops.AssignAddVariableOp(resource=handle, value=change)

    shared = tf.constant(X)
    one, other = tf.Variable(shared), tf.Variable(shared)
    concrete = step.get_concrete_function(one.handle, other.handle, X)
    concrete(one.handle, other.handle, X)
    assert (plugin.report().launches, plugin.report().fallbacks) == (1, 0)
    concrete(one.handle, one.handle, X)
    assert_allclose([one, other], [X + 3 * grow(X), X + grow(X)], rtol=1e-6)
    assert "passed twice" in str(plugin.report())


def test_concurrent_updates_are_not_lost(plugin):
    total, count = tf.Variable(tf.zeros(1000)), tf.Variable(0.0)

    @tf.function
    def step(x):
        change = grow(x)
        total.assign_add(change)
        count.assign_add(change[0])

    ones = tf.ones(1000)
    step(ones)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(step, [ones] * 99))
    assert_array_equal(total, np.full(1000, 300))
    assert (count.numpy(), plugin.report().launches) == (300, 100)


def test_a_table_is_gathered_from_and_scattered_to(plugin):
    table = tf.Variable(X)

    @tf.function
    def step(rows):
        table.scatter_add(tf.IndexedSlices(grow(tf.gather(table, rows)), rows))

    expected = X.copy()
    for rows in ([1, 4], [4, 0]):
        step(tf.constant(rows))
        expected[rows] += grow(expected[rows])
    assert_allclose(table, expected, rtol=1e-6)
    assert (plugin.report().launches, plugin.report().fallbacks) == (2, 0)


def test_a_bad_index_raises_tensorflows_error_and_spoils_no_variable(plugin):
    variable = tf.Variable(X[:2])
    step = tf.function(lambda i: variable.assign_add(grow(tf.gather(X, i))))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = 6 is not in"):
        step(tf.constant([0, 6]))
    assert_array_equal(variable, X[:2])
    step(tf.constant([0, 5]))
    assert_allclose(variable, X[:2] + grow(X[[0, 5]]), rtol=1e-6)
    assert (plugin.report().launches, plugin.report().fallbacks) == (1, 1)


def test_a_session_initialises_and_trains(plugin):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, X.shape)
        weights = tf.Variable(grow(x))
        step = v1.train.GradientDescentOptimizer(0.25).minimize(tf.reduce_sum((weights - x) ** 2))
        with pytest.raises(tf.errors.FailedPreconditionError):
            session.run(step, {x: X})
        session.run(weights.initializer, {x: X})
        session.run(step, {x: X})
        assert_allclose(session.run(weights), (grow(X) + X) / 2, rtol=1e-6)
    assert plugin.report().launches == 2


def loop(x, n, total):
    for _ in tf.range(n):
        x = tf.sin(x) * 2 + 1
        total.assign_add(tf.reduce_sum(x))
    return x


def nested(x, n, total):
    for i in tf.range(n):
        for j in tf.range(i):
            if j % 2 == 0:
                x = tf.sin(x)
                total.assign_add(1.0)
            else:
                x = x * total
    return x


def branches(x, n, total):
    return tf.switch_case(n, [lambda: x + 1, lambda: x * total.assign_add(2.0), lambda: -x]) * 3


def recurrence_gradient(x, n, total):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x
        for _ in tf.range(3):
            y = tf.tanh(y * x)
    return tape.gradient(y, x)


def run_sizes(body, sizes):
    total = tf.Variable(0.5)
    signature = [tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)]
    function = tf.function(lambda x, n: body(x, n, total), input_signature=signature)
    results = [function(np.resize(X, size), size % 5) for size in sizes]
    return np.concatenate([*results, [total.numpy()]])


@pytest.mark.parametrize("body", [loop, nested, branches, recurrence_gradient])
def test_control_flow_compiles_whole_and_falls_back_whole(plugin, body):
    with plugin.off():
        expected = run_sizes(body, range(1, 10))
    assert_allclose(run_sizes(body, range(1, 10)), expected, rtol=1e-4, atol=1e-6)
    report = plugin.report()
    assert (report.clusters, report.launches, report.fallbacks) == (1, 4, 5)


def test_a_loop_that_stays_in_tensorflow_launches_in_each_iteration(plugin):
    def body(x, n, total):
        for _ in tf.range(n):
            x = tf.strings.to_number(tf.as_string(tf.sin(grow(x)), precision=7))
            if x[0] > 0:
                total.assign_add(tf.reduce_sum(grow(x)))
        return x

    with plugin.off():
        expected = run_sizes(body, [3, 5])
    assert_allclose(run_sizes(body, [3, 5]), expected, atol=1e-3)
    assert plugin.report().launches >= 3
    assert plugin.report().fallbacks == 0
