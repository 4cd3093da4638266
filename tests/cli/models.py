"""Saves JAX functions in each format, and runs what the commands make of them."""

from pathlib import Path

import jax
import jax.extend.backend
import numpy as np
from command import meshwright
from jaxlib._hlo import HloPrintOptions

FORMS = ["text", "bytecode", "hlo", "executable"]
_generator = np.random.default_rng(0)


def normal(*shape):
    return _generator.standard_normal(shape, np.float32)


def relative_error(actual, exact):
    exact = np.asarray(exact, float)
    return np.linalg.norm(np.asarray(actual, float) - exact) / np.linalg.norm(exact)


def save_program(function, *arguments, form="text"):
    with jax.enable_x64(False):
        exported = jax.export.export(jax.jit(function), platforms=["generic"])(*arguments)
        lowered = jax.jit(function).trace(*arguments).lower(lowering_platforms=("generic",))
    path = Path(f"model.{form}")
    if form == "text":
        path.write_text(lowered.as_text())
    elif form == "hlo":
        options = HloPrintOptions()
        options.print_large_constants = True
        path.write_text(lowered.compiler_ir("hlo").get_hlo_module().to_string(options))
    else:
        path.write_bytes(exported.mlir_module_serialized)
    if form == "executable":
        meshwright("compile", path.rename("source"), "-o", path)
    return str(path)


def run(program, *arguments):
    np.savez("arguments.npz", *arguments)
    meshwright("run", program, "arguments.npz", "-o", "results.npz")
    with np.load("results.npz") as results:
        return list(results.values())


def run_under_jax(program, *arguments):
    cpu = jax.extend.backend.get_backend("cpu")
    device = cpu.devices()[0]
    executable = cpu.compile_and_load(Path(program).read_bytes(), [device])
    return [
        np.asarray(each) for each in executable.execute(jax.device_put(list(arguments), device))
    ]
