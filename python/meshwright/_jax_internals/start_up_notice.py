"""JAX prints a warning at every start for a plugin that it does not know."""

from jax._src import xla_bridge

from meshwright._jax_internals import PLATFORM


def install() -> None:
    xla_bridge._backend_factories[PLATFORM].experimental = False
