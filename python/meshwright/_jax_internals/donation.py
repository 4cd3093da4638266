"""JAX drops donations on platforms that it does not know."""

from jax._src.interpreters import mlir

from meshwright._jax_internals import PLATFORM


def install() -> None:
    mlir._platforms_with_donation.append(PLATFORM)
