"""Exported random programs, run by JAX's own CPU back end."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jax
import jax.extend.backend
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

# `make` puts the `python` folder of the build that it made on the path.
BUILDS = [*(Path(entry).parent for entry in sys.path), Path(__file__).parents[2] / "build/release"]
TOOL = next(
    (tool for build in BUILDS if (tool := build / "bin/export-random-programs").exists()), None
)
# Valid StableHLO that XLA's CPU back end refuses.
BEYOND_XLA = re.compile(r"f6E|cbrt.*complex")


def dtype_of(name):
    kinds = {"bf": "bfloat", "f": "float", "i": "int", "u": "uint", "c": "complex"}
    if name == "bool":
        return np.dtype(bool)
    kind = name[:2] if name.startswith("bf") else name[0]
    full = kinds[kind] + name.removeprefix(kind).replace("e", "_e", 1)
    return np.dtype(getattr(ml_dtypes, full, full))


def array_of(described):
    elements = np.frombuffer(bytes.fromhex(described["bytes"]), dtype_of(described["type"]))
    return elements.reshape(described["shape"])


def programs(first, count):
    printed = subprocess.run([TOOL, str(first), str(count)], capture_output=True, check=True)
    every = map(json.loads, printed.stdout.splitlines())
    return [program for program in every if not BEYOND_XLA.search(program["text"])]


def run(source, arguments):
    cpu = jax.extend.backend.get_backend("cpu")
    device = cpu.devices()[0]
    with jax.enable_x64():
        executable = cpu.compile_and_load(source, [device])
        results = executable.execute([jax.device_put(each, device) for each in arguments])
        return [np.asarray(each) for each in results]


@pytest.mark.parametrize("form", ["text", "bytecode"])
def test_random_programs(form):
    chosen = programs(0 if form == "text" else 16, 16)
    assert len(chosen) > 10
    for program in chosen:
        check(program, form)


def check(program, form):
    source = program["text"] if form == "text" else bytes.fromhex(program["bytecode"])
    results = run(source, [array_of(each) for each in program["arguments"]])
    for actual, described in zip(results, program["results"], strict=True):
        expected = array_of(described)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        errors = np.frombuffer(bytes.fromhex(described["errors"]), np.float64)
        errors = errors.reshape(expected.shape) if errors.size else np.zeros(expected.shape)
        unknown = np.isinf(errors)
        with np.errstate(all="ignore"):
            wanted, given = expected.astype(np.complex128), actual.astype(np.complex128)
            if jnp.issubdtype(expected.dtype, jnp.inexact):
                # XLA keeps more precision than narrow types have, and flushes denormals.
                limits = jnp.finfo(expected.dtype)
                errors = errors + 4 * float(limits.eps) * abs(wanted) + float(limits.tiny)
            same = (actual == expected) | (np.isnan(wanted) & np.isnan(given))
            wrong = ~(same | (abs(given - wanted) <= errors) | unknown)
        assert not wrong.any(), (described["type"], actual[wrong][:4], expected[wrong][:4])
