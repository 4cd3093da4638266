"""What `enable` does to a process. Each test needs a fresh one."""

import shutil
import subprocess
from importlib.util import find_spec

import pytest

WAVE = "lambda x: tf.sin(x) * x + tf.cos(x * 2)"


def test_importing_loads_neither_tensorflow_nor_jax(run_python):
    printed = run_python("""
        import sys, meshwright
        print(meshwright.tensorflow.report(), {"tensorflow", "jax"} & set(sys.modules))
        sys.modules["tensorflow"] = None
        try:
            meshwright.tensorflow.enable()
        except ImportError as error:
            print(error)
    """)
    assert printed.startswith("0 clusters, 0 launches, 0 compilations, 0 fall-backs set()\n")
    assert "needs TensorFlow, which is not installed" in printed


@pytest.mark.parametrize("order", [("use_jax", "use_tensorflow"), ("use_tensorflow", "use_jax")])
def test_it_shares_a_process_with_jax(tf, run_python, order):
    printed = run_python(
        f"""
        import warnings, meshwright
        warnings.simplefilter("error", RuntimeWarning)

        def use_jax():
            import jax
            y = jax.jit(lambda x: jax.numpy.sin(x) * x + jax.numpy.cos(x * 2))(1.0)
            print(y.device.platform, round(float(y), 4))

        def use_tensorflow():
            meshwright.tensorflow.enable()
            meshwright.tensorflow.enable()
            import tensorflow as tf
            y = tf.function({WAVE})(tf.constant(1.0))
            print(meshwright.tensorflow.report().launches, round(float(y), 4))

        {order[0]}()
        {order[1]}()
        """,
        JAX_PLATFORMS="meshwright",
        TF_ENABLE_ONEDNN_OPTS=str(int(order[0] == "use_jax")),
    )
    assert sorted(printed.splitlines()) == ["1 0.4253", "meshwright 0.4253"]


def test_too_late_and_untested_explain_themselves(tf, run_python):
    printed = run_python(f"""
        import warnings, meshwright.tensorflow, tensorflow as tf
        early = tf.function({WAVE})
        early(tf.ones(2))
        tf.__version__ = "2.99.0"
        with warnings.catch_warnings(record=True) as caught:
            meshwright.tensorflow.enable()
        print(*(warning.message for warning in caught))
        for function in (early, tf.function({WAVE})):
            function(tf.ones(2))
            print(meshwright.tensorflow.report().launches, end="")
    """)
    assert "too late for the tf.functions that have already run" in printed
    assert "and this is 2.99.0" in printed
    assert printed.endswith("01")


def test_another_optimizer_is_an_error_and_no_abort(tf, run_python, tmp_path):
    # A copy is another library to TensorFlow, and exercises loading through its variable too.
    other = shutil.copy(find_spec("_meshwright_tensorflow").origin, tmp_path / "libother.so")
    printed = run_python(
        """
        import meshwright.tensorflow
        try:
            meshwright.tensorflow.enable()
        except RuntimeError as error:
            print(error)
        """,
        TF_PLUGGABLE_DEVICE_LIBRARY_PATH=str(other),
    )
    assert printed.endswith(f"only one graph optimizer plugin for the CPU, and already has {other}")


def test_the_library_exports_only_its_entry_points():
    path = find_spec("_meshwright_tensorflow").origin
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", path], text=True)
    names = {line.split()[-1] for line in listing.splitlines()}
    assert {name for name in names if not name.startswith("Meshwright")} == {
        "TF_InitGraph",
        "TF_InitKernel",
    }
