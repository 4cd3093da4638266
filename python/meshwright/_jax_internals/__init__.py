"""The only package that touches JAX's private state, with a module for each subject.

Importing the package itself relies on nothing private. A module is imported when it is needed, so
a name that a later JAX drops costs one feature and not the whole plugin.
"""

import functools
import importlib
import warnings

import jax

PLATFORM = "meshwright"

# Modules with an `install()` that changes JAX, and what a user goes without if it fails.
PATCHES = {
    "source_lines": "reports and errors may name Meshwright's source lines in place of yours",
    "start_up_notice": "JAX will call the platform experimental",
    "donation": "donated arguments will be copied",
    "cpu_rules": "lowering rules and branches that are written for `cpu` will not apply",
    "ffi_targets": "programs cannot call FFI targets or LAPACK",
    "linear_algebra": "QR and other factorisations will fail to compile",
    "callbacks": "callbacks and jax.debug.print will fail to compile",
}


@functools.cache
def install(patch: str) -> None:
    """Applies one of `PATCHES`, once. Warns if it does not suit this version of JAX."""
    try:
        importlib.import_module(f"{__name__}.{patch}").install()
    except Exception as error:
        warnings.warn(
            f"Meshwright could not adapt to jax {jax.__version__}, so {PATCHES[patch]} "
            f"({type(error).__name__}: {error})",
            RuntimeWarning,
            stacklevel=2,
        )


install("source_lines")
