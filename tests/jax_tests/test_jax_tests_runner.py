"""`make jax-tests`, on a made-up checkout whose tests end in every possible way."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

SAMPLE = """
import os, pathlib, time, unittest
import jax, numpy as np
from jax._src import test_util as jtu

jtu.request_cpu_devices(2)
HERE = pathlib.Path(__file__).parent
OURS = jax.default_backend() == "meshwright"

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        assert not OURS, "no class"
    def test_never_starts(self):
        pass

class Sample(jtu.JaxTestCase):
    def test_a_crashes(self):
        if OURS and not (HERE / "fixed").exists():
            os.kill(os.getpid(), 9)
    def test_b_hangs(self):
        if OURS and not (HERE / "fixed").exists():
            time.sleep(1000)
    @jtu.run_on_devices("cpu")
    def test_c_passes(self):
        with (HERE / "visits").open("a") as file:
            print(jax.numpy.zeros(3).device.platform, jax.device_count(), file=file)
    def test_d_is_skipped_by_us(self):
        if OURS:
            self.skipTest("not here")
    def test_e_fails_on_both(self):
        self.fail()
    def test_f_asks_for_xla(self):
        jax.jit(jax.numpy.sin)(jax.device_put(np.ones(3), jax.devices("cpu")[0]))
"""


def run(checkout, *arguments):
    command = [sys.executable, "-m", "scripts.jax_tests", checkout, "sample_test", "--x64", "off"]
    command += ["--results", checkout / "results", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)


def counts(process):
    return process.stdout.splitlines()[-1].split()[2:]


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "jax").mkdir()
    (tmp_path / "jax/__init__.py").write_text("raise ImportError('the checkout was imported')")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/sample_test.py").write_text(SAMPLE)
    return tmp_path


def test_counts_each_outcome_and_resumes(checkout):
    first = run(checkout, "--timeout", "3")
    # Devices, passed, failed, share, crashes, not on XLA, only XLA ran, not run.
    assert counts(first) == ["2", "1", "4", "20.0%", "2", "1", "1", "0"]
    assert first.returncode == 1
    for kind in ["crashed: SIGKILL", "hung: ", "skipped: not here", "AssertionError: no class"]:
        assert kind in first.stdout

    (checkout / "tests/fixed").touch()
    assert counts(run(checkout)) == counts(first)
    again = run(checkout, "--rerun", "failed", "--require", "60")
    assert counts(again) == ["2", "3", "2", "60.0%", "0", "1", "1", "0"]
    assert again.returncode == 0
    assert (checkout / "tests/visits").read_text() == "meshwright 2\n"


def test_names_a_missing_file(tmp_path):
    process = run(tmp_path)
    assert process.returncode == 1
    assert "there is no" in process.stderr
