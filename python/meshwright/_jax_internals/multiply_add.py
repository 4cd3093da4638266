"""`lax.fmuladd` may round twice, but JAX lowers it to `fma`, which may not and is slow here.

Fusion joins a product and a sum by itself.
"""

import jax
from jax._src.interpreters import mlir

from meshwright._jax_internals import PLATFORM


def install() -> None:
    # Older versions have no such op.
    if hasattr(jax.lax, "fmuladd"):
        from jax._src.lax import lax

        rule = mlir.lower_fun(_multiply_add, multiple_results=False)
        mlir.register_lowering(vars(lax)["fmuladd_p"], rule, platform=PLATFORM)


def _multiply_add(a: jax.Array, b: jax.Array, c: jax.Array) -> jax.Array:
    working = "float64" if a.dtype == "float64" else "float32"
    return (a.astype(working) * b.astype(working) + c.astype(working)).astype(a.dtype)
