"""Meshwright compiles JAX programs for CPUs. Select it with `JAX_PLATFORMS=meshwright`."""

import importlib
from typing import TYPE_CHECKING, Any

from meshwright._explain import explain
from meshwright._load import load
from meshwright._profile import Profile, profile
from meshwright._report import Report
from meshwright._settings import configure

if TYPE_CHECKING:
    from meshwright import tensorflow as tensorflow
    from meshwright._meshes import on_mesh, to_mesh
    from meshwright._meshes_jit import jit
    from meshwright._pipeline import pipeline
    from meshwright._topology import make_mesh

__all__ = [
    "Profile",
    "Report",
    "__version__",
    "configure",
    "explain",
    "jit",
    "load",
    "make_mesh",
    "on_mesh",
    "pipeline",
    "profile",
    "to_mesh",
]
__version__ = "0.1.0"

# Importing the package does not import JAX, which reads its settings at that moment.
_NEEDING_JAX = {
    "jit": "_meshes_jit",
    "make_mesh": "_topology",
    "on_mesh": "_meshes",
    "pipeline": "_pipeline",
    "to_mesh": "_meshes",
}


def __getattr__(name: str) -> Any:
    if name == "tensorflow":
        return importlib.import_module("meshwright.tensorflow")
    if name not in _NEEDING_JAX:
        raise AttributeError(f"module 'meshwright' has no attribute {name!r}")
    return getattr(importlib.import_module(f"meshwright.{_NEEDING_JAX[name]}"), name)
