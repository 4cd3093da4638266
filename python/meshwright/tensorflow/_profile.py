"""Timing the kernels of TensorFlow's clusters."""

import contextlib
import importlib

from meshwright._profile import Profile, recording
from meshwright.tensorflow import _library


def profile() -> contextlib.AbstractContextManager[Profile]:
    """Times every kernel of the clusters that run during a `with` block, on any thread."""
    # TensorFlow goes first, since it may need a newer C++ library than the one we would load.
    importlib.import_module("tensorflow")
    return recording(_library.start_profile, _library.stop_profile)
