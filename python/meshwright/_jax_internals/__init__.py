"""The only package that touches JAX's private state, with a module for each subject.

Importing the package itself relies on nothing private. A module is imported when it is needed, so
a name that a later JAX drops costs one feature and not the whole plugin.
"""

import importlib
import warnings

import jax

PLATFORM = "meshwright"

TESTED_VERSIONS = ("0.10.2", "0.12.2")

# Modules with an `install()` that changes JAX, and what a user goes without if it fails.
PATCHES = {
    "source_lines": "reports and errors may name Meshwright's source lines in place of yours",
    "start_up_notice": "JAX will call the platform experimental",
    "donation": "donated arguments will be copied",
    "cpu_rules": "lowering rules and branches that are written for `cpu` will not apply",
    "ffi_targets": "programs cannot call FFI targets or LAPACK",
    "linear_algebra": "QR and other factorisations will fail to compile",
    "callbacks": "callbacks and jax.debug.print will fail to compile",
    "sharding_inspection": "jax.debug.inspect_array_sharding will fail to compile",
    "multiply_add": "lax.fmuladd, and the special functions that use it, will be slow",
    "custom_partitioning": "custom_partitioning will fail to compile for several devices",
    "asarray": "jnp.asarray will refuse copy=False",
    "dlpack": "arrays cannot be exchanged through DLPack",
    "exported": "functions exported for 'cpu' cannot be called",
    "compilation_cache": "JAX's persistent compilation cache will be off",
    "compiled_text": "compiled programs will have no as_text()",
    "lowered_cost": "lowered programs will have no cost_analysis()",
    "reused_contexts": "eager ops will take twice as long on each new shape",
}


_tried: set[str] = set()


def install(*patches: str) -> None:
    """Applies each of these `PATCHES` once, and then warns of those that do not suit this JAX."""
    failures = {}
    for patch in patches:
        if patch in _tried:
            continue
        _tried.add(patch)
        try:
            importlib.import_module(f"{__name__}.{patch}").install()
        except Exception as error:
            failures[patch] = f"{type(error).__name__}: {error}"
    for patch, cause in failures.items():
        warnings.warn(
            f"Meshwright could not adapt to jax {jax.__version__}, so {PATCHES[patch]} ({cause})",
            RuntimeWarning,
            stacklevel=2,
        )


install("source_lines")
