"""What libraries write for the `cpu` platform applies to Meshwright."""

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.interpreters import mlir

X = np.float32([1, 2, 3])


def scaling(factor):
    return lambda x: x * factor


@pytest.mark.parametrize(
    ("branches", "factor"),
    [
        ({"cpu": 2, "default": 3}, 2),
        ({"cuda": 3, "cpu": 2}, 2),
        ({"cuda": 2, "default": 3}, 3),
        ({"cpu": 2, "meshwright": 4, "default": 3}, 4),
    ],
)
def test_platform_dependent(branches, factor):
    def function(x):
        return lax.platform_dependent(x, **{key: scaling(n) for key, n in branches.items()})

    for form in [function, jax.jit(function), jax.jit(jax.vmap(function))]:
        np.testing.assert_array_equal(form(jnp.asarray(X)), X * factor)
    assert jax.jit(jax.grad(function))(1.0) == factor


@pytest.mark.parametrize(
    ("rules", "factor"),
    [({"cpu": 2}, 2), ({"cpu": 2, None: 3}, 3), ({"meshwright": 4, "cpu": 2}, 4)],
)
def test_lowering_rules_of_a_primitive(rules, factor):
    assert jax.default_backend() == "meshwright"
    primitive = jax.extend.core.Primitive("scale")
    primitive.def_abstract_eval(lambda x: x)
    for platform, n in rules.items():
        rule = mlir.lower_fun(scaling(n), multiple_results=False)
        mlir.register_lowering(primitive, rule, platform=platform)
    np.testing.assert_array_equal(jax.jit(primitive.bind)(X), X * factor)
