import jax
import jax.numpy as jnp
import jax.scipy.linalg as scipy_linalg
import numpy as np
import pytest
from jax import lax

import meshwright
from agreement import arrays, check_xla, for_types


@for_types("float32", "complex128")
def test_factorisations_agree_with_xla(dtype):
    cases = {
        "qr": lambda a: jnp.linalg.qr(a[:, :5]),
        "complete_qr": lambda a: jnp.linalg.qr(a[..., :5], "complete"),
        "pivoted_qr": lambda a: scipy_linalg.qr(a, pivoting=True),
        "eigh": lambda a: jnp.linalg.eigh(a, symmetrize_input=False),
        "eig": jnp.linalg.eig,
        "svd": lambda a: jnp.linalg.svd(a[:, :4], full_matrices=False),
        "schur": lambda a: scipy_linalg.schur(a[0]),
        "hessenberg": lambda a: scipy_linalg.hessenberg(a, calc_q=True),
        "tridiagonal": lax.linalg.tridiagonal,
        "tridiagonal_solve": lambda a: lax.linalg.tridiagonal_solve(a[:, 0], a[:, 1], a[:, 2], a),
        "lu": lambda a: lax.linalg.lu(jnp.kron(a[0], a[1])),
        "lstsq": lambda a: jnp.linalg.lstsq(a[0, :, :4], a[1])[0],
        "empty": lambda a: jnp.linalg.qr(a[:0]),
        "in_loop": lambda a: lax.scan(lambda q, b: tuple(jnp.linalg.qr(q + b)), a[0], a),
        "gradient": jax.grad(lambda a: jnp.linalg.svdvals(a).sum()),
    }
    check_xla(cases, *arrays(dtype, (3, 7, 7)), ulps=256, normwise=True)


def test_a_failure_gives_nan():
    assert np.isnan(jnp.linalg.svd(jnp.full((5, 5), np.nan), compute_uv=False)).all()


def test_a_large_batch_is_shared_among_threads():
    check_xla({"eigh": jnp.linalg.eigvalsh}, *arrays("float64", (600, 12, 12)), ulps=64)


@pytest.mark.parametrize(("size", "by_lapack"), [(2, False), (100, True)])
def test_only_small_systems_are_compiled(size, by_lapack):
    report = str(meshwright.explain(jnp.linalg.inv, np.eye(size)))
    assert ("lapack_dgetrf" in report) == by_lapack
