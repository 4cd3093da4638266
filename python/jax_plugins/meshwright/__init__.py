"""JAX imports this when it starts, and calls `initialize`."""

from meshwright._jax_internals.registration import register_if_selected as initialize

__all__ = ["initialize"]
