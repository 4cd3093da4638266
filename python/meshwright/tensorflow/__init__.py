"""Runs the numeric parts of TensorFlow's graphs through Meshwright."""

from meshwright.tensorflow._enable import enable
from meshwright.tensorflow._profile import profile
from meshwright.tensorflow._report import (
    Change,
    Cluster,
    Compilation,
    LeftNodes,
    Report,
    report,
)

__all__ = ["Change", "Cluster", "Compilation", "LeftNodes", "Report", "enable", "profile", "report"]
