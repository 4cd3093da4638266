"""JAX counts the arithmetic of a program that is not yet compiled only for its own platforms.

The count depends on no platform, so JAX's own serves.
"""

import copy
from typing import Any

import jax
from jax._src.interpreters import pxla

from meshwright._jax_internals import PLATFORM


def install() -> None:
    cost_analysis = pxla.MeshComputation.cost_analysis

    def on_any_platform(self: Any) -> dict[str, float]:
        if getattr(self.compile_args["backend"], "platform", None) == PLATFORM:
            cpu = jax.local_devices(backend="cpu")[0].client
            self = copy.copy(self)
            self.compile_args = self.compile_args | {"backend": cpu}
        return cost_analysis(self)

    pxla.MeshComputation.cost_analysis = on_any_platform  # type: ignore[method-assign]
