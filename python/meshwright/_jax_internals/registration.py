"""Makes the plugin one of JAX's platforms."""

import atexit
import sys
import warnings

import jax

from meshwright import _interrupts, _plugin
from meshwright._jax_internals import PATCHES, PLATFORM, TESTED_VERSIONS, install


def register_if_selected() -> None:
    """Does nothing, and loads nothing, unless the program's list of platforms names ours."""
    platforms = (jax.config.values["jax_platforms"] or "").split(",")
    if PLATFORM not in platforms:
        return
    from jax._src import xla_bridge

    xla_bridge.register_plugin(PLATFORM, library_path=_plugin.library_path())
    _interrupts.watch()
    # This runs before JAX's own handlers, which may wait for the other processes.
    atexit.register(_report_uncaught_exception)
    # Programs and libraries expect `jax.devices("cpu")` to work. The first platform is the default.
    if "cpu" not in platforms:
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
    install(*PATCHES)
    if jax.__version__ not in TESTED_VERSIONS:
        warnings.warn(
            f"Meshwright has not been tested with jax {jax.__version__}. If something fails, "
            f"install one of these versions: {', '.join(TESTED_VERSIONS)}",
            RuntimeWarning,
            stacklevel=2,
        )


def _report_uncaught_exception() -> None:
    if (error := getattr(sys, "last_value", None)) is not None:
        _plugin.fail_job(f"it raised {type(error).__name__}: {error}")
