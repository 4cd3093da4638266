"""Gives our platform the rules by which JAX calls LAPACK on a CPU."""

import dataclasses
from typing import Any

import jax
from jax._src import core
from jax._src.interpreters import mlir
from jax._src.lax import linalg

from meshwright._jax_internals import PLATFORM

# Cholesky factorisations and triangular solves have kernels of our own.
_BY_LAPACK = (
    "eig",
    "eigh",
    "geqp3",
    "geqrf",
    "hessenberg",
    "householder_product",
    "ormqr",
    "schur",
    "svd",
    "tridiagonal",
    "tridiagonal_solve",
)

# Up to this order, JAX's loop of rank-one updates compiles to faster code, alone or in a batch.
_LARGEST_COMPILED_LU = 16


def install() -> None:
    rules = mlir._platform_specific_lowerings
    for name in _BY_LAPACK:
        primitive = getattr(linalg, f"{name}_p")
        rules[PLATFORM][primitive] = rules["cpu"][primitive]
    rules[PLATFORM][linalg.lu_p] = dataclasses.replace(rules["cpu"][linalg.lu_p], rule=_lower_lu)


def _lower_lu(ctx: Any, matrices: Any) -> Any:
    shape = ctx.avals_in[0].shape
    is_small = core.is_constant_shape(shape) and max(shape[-2:]) <= _LARGEST_COMPILED_LU
    # The general rule does not type-check under explicit or manual axes.
    axis_types = set(ctx.avals_in[0].sharding.mesh.axis_types)
    is_compiled = is_small and axis_types <= {jax.sharding.AxisType.Auto}
    rules = mlir._lowerings if is_compiled else mlir._platform_specific_lowerings["cpu"]
    rule: Any = rules[linalg.lu_p].rule
    return rule(ctx, matrices)
