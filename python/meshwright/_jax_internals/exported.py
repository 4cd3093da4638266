"""JAX calls an exported function only on a platform that it names. What suits `cpu` suits us."""

import dataclasses
from typing import Any

from jax._src.export import _export
from jax._src.interpreters import mlir

from meshwright._jax_internals import PLATFORM


def install() -> None:
    lower_call = _export._call_exported_lowering

    def lower(context: Any, *arguments: Any, exported: Any) -> Any:
        wanted = context.module_context.platforms
        if PLATFORM in wanted and "cpu" not in wanted and PLATFORM not in exported.platforms:
            platforms = tuple(PLATFORM if each == "cpu" else each for each in exported.platforms)
            exported = dataclasses.replace(exported, platforms=platforms)
        return lower_call(context, *arguments, exported=exported)

    mlir.register_lowering(_export.call_exported_p, lower)
