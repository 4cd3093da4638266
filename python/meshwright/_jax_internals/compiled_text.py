"""JAX asks a plugin for a compiled program's text only as HLO, which ours is not."""

from typing import Any

from jax._src import stages

from meshwright import _plugin
from meshwright._jax_internals import PLATFORM


def install() -> None:
    as_text = stages.Executable.as_text

    def as_report(self: Any) -> str:
        loaded = self.xla_extension_executable()
        if getattr(getattr(loaded, "client", None), "platform", None) != PLATFORM:
            return as_text(self)
        return _plugin.describe_executable(loaded.fingerprint)

    stages.Executable.as_text = as_report  # type: ignore[method-assign]
