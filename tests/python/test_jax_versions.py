"""A JAX that we do not know costs a warning, and at most the features that it has moved."""

import re
from pathlib import Path

import jax

from meshwright._jax_internals import PATCHES, TESTED_VERSIONS

START = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    import meshwright
    x = jnp.arange(4) * 2
print(x.device.platform, x, *(each.message for each in caught), sep="\\n")
"""


def test_the_tested_versions_are_those_that_the_project_installs():
    files = Path(__file__).parents[2].glob("requirements-*.txt")
    pinned = {pin for file in files for pin in re.findall("^jax==(.*)", file.read_text(), re.M)}
    assert pinned == set(TESTED_VERSIONS)
    assert jax.__version__ in pinned


def test_a_later_jax_that_has_dropped_some_names(run_script):
    changes = """
jax.__version__ = "0.99.0"
del jax._src.dlpack._place_array, jax._src.export._export._call_exported_lowering
"""
    donate = "jax.jit(jnp.negative, donate_argnums=0)(x); print(x.is_deleted())"
    platform, values, dlpack, exported, version, donated = run_script(
        changes + START + donate
    ).splitlines()
    assert (platform, values, donated) == ("meshwright", "[0 2 4 6]", "True")
    assert f"jax 0.99.0, so {PATCHES['dlpack']} (AttributeError" in dlpack
    assert PATCHES["exported"] in exported
    assert version.startswith("Meshwright has not been tested with jax 0.99.0")


def test_programs_run_without_any_patch(run_script):
    # Without the one that is spared, JAX would write to the standard error.
    lost = PATCHES.keys() - {"start_up_notice"}
    names = [f"meshwright._jax_internals.{patch}" for patch in lost]
    printed = run_script(f"import sys; sys.modules.update(dict.fromkeys({names}))" + START)
    assert printed.startswith("meshwright\n[0 2 4 6]\n")
    assert all(PATCHES[patch] in printed for patch in lost)
