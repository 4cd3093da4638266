import contextlib
import dataclasses
import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

import meshwright.tensorflow

ROOT = Path(__file__).parents[2]

# TensorFlow reads this when it is imported.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# Its own kernels are the reference. On some processors it prefers oneDNN's, which differ on NaN.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
sys.path.append(str(ROOT / "benchmarks"))
sys.path.append(str(ROOT / "tests/cli"))


@pytest.fixture(scope="session")
def tf():
    return pytest.importorskip("tensorflow")


@pytest.fixture(scope="session")
def run_python():
    """Runs Python code in a new process that must end cleanly, and returns what it printed."""

    def run(code, **environment):
        process = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    return run


@pytest.fixture(scope="session")
def enabled(tf):
    # Other tests may have called functions, which makes it warn.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        meshwright.tensorflow.enable()
    return Plugin(tf)


@pytest.fixture
def plugin(enabled):
    """Meshwright with its default options. Tests that do not ask for it get plain TensorFlow."""
    meshwright.tensorflow.enable(policy="everything")
    enabled.start()
    yield enabled
    enabled.stop()


class Plugin:
    def __init__(self, tf):
        self._configure = tf.config.optimizer.set_experimental_options
        self.stop()

    def start(self):
        self._configure({"use_plugin_optimizers": True})
        self._before = meshwright.tensorflow.report()

    def stop(self):
        self._configure({"use_plugin_optimizers": False})

    @contextlib.contextmanager
    def off(self):
        """The functions that first run in this scope are plain TensorFlow's."""
        self.stop()
        try:
            yield
        finally:
            self._configure({"use_plugin_optimizers": True})

    def report(self):
        """With only the clusters of this test. No graph may have been given up."""
        report = meshwright.tensorflow.report()
        assert report.problems == self._before.problems
        return dataclasses.replace(report, details=report.details[self._before.clusters :])
