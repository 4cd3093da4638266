"""Makes the plugin one of JAX's platforms."""

import atexit
import sys

import jax

from meshwright import _plugin
from meshwright._jax_internals import PATCHES, PLATFORM, install


def register_if_selected() -> None:
    """Does nothing, and loads nothing, unless the program's list of platforms names ours."""
    platforms = (jax.config.values["jax_platforms"] or "").split(",")
    if PLATFORM not in platforms:
        return
    from jax._src import xla_bridge

    xla_bridge.register_plugin(PLATFORM, library_path=_plugin.library_path())
    # This runs before JAX's own handlers, which may wait for the other processes.
    atexit.register(_report_uncaught_exception)
    # Programs and libraries expect `jax.devices("cpu")` to work. The first platform is the default.
    if "cpu" not in platforms:
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
    for patch in PATCHES:
        install(patch)


def _report_uncaught_exception() -> None:
    if (error := getattr(sys, "last_value", None)) is not None:
        _plugin.fail_job(f"it raised {type(error).__name__}: {error}")
