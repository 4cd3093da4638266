"""A few steps of each program in examples/libraries, beside XLA. `make libraries` runs these."""

import json
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.libraries

EXAMPLES = Path(__file__).parents[2] / "examples/libraries"


@pytest.fixture
def on_both(run_script):
    """The values of an expression, which gives a list of JAX arrays, on Meshwright and on XLA."""

    def evaluate(example, expression, **environment):
        script = f"""
            import contextlib, io, json, sys
            sys.path.insert(0, {str(EXAMPLES)!r})
            from {example} import *
            with contextlib.redirect_stderr(io.StringIO()):
                arrays = {expression}
            values = [x for each in arrays for x in each.ravel().tolist()]
            print(arrays[-1].device.platform, json.dumps(values))
            """
        for platform in ("meshwright", "cpu"):
            backend, values = run_script(script, JAX_PLATFORMS=platform, **environment).split(
                " ", 1
            )
            assert backend == platform
            yield np.array(json.loads(values))

    return evaluate


def test_flax_with_optax(on_both):
    ours, xla = on_both("flax_optax", "run(steps=5, layers=1)")
    np.testing.assert_allclose(ours, xla, rtol=1e-5)
    assert ours[-1] < ours[0]


def test_equinox_with_diffrax(on_both):
    ours, xla = on_both("equinox_diffrax", "run(steps=5)")
    # The solver's own tolerance, within which rounding may change its steps.
    np.testing.assert_allclose(ours, xla, rtol=1e-4)
    assert ours[-1] < ours[0]


def test_a_solver_that_gives_up_raises_its_own_error(run_script):
    script = """
        import diffrax, logging
        logging.disable()
        term, solver = diffrax.ODETerm(lambda t, y, _: -y), diffrax.Euler()
        try:
            diffrax.diffeqsolve(term, solver, 0, 1, 0.01, 1.0, max_steps=10)
        except RuntimeError as error:
            print("maximum number of solver steps" in str(error))
        print(diffrax.diffeqsolve(term, solver, 0, 1, 0.5, 1.0).ys)
        """
    assert run_script(script).splitlines() == ["True", "[0.25]"]


def test_numpyro_draws_the_same_chain(on_both):
    ours, xla = on_both("numpyro_nuts", "[run(steps=15)]", JAX_ENABLE_X64="1")
    np.testing.assert_allclose(ours, xla, rtol=1e-6)
    assert len(set(ours)) > len(ours) / 2


def test_keras_learns_the_same_weights(on_both):
    weights = "[each.value for each in run(steps=2).layers[-1].weights]"
    # Keras imports TensorFlow if it is installed, which would write to stderr.
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
    ours, xla = on_both("keras_on_jax", weights, **quiet)
    np.testing.assert_allclose(ours, xla, atol=1e-4)
