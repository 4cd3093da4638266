import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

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
