"""Source lines are the user's, never ours."""

import os

from jax._src import source_info_util

import meshwright


def install() -> None:
    source_info_util.register_exclusion(os.path.join(os.path.dirname(meshwright.__file__), "_"))
