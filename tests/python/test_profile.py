import inspect
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import meshwright

X, W = np.ones((64, 96), np.float32), np.ones((96, 80), np.float32)


@jax.jit
def layer(x, w):
    product = x @ w
    return jnp.cumsum(product, axis=0)


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def test_a_kernel_has_its_line_its_work_and_its_calls():
    layer(X, W)
    with meshwright.profile() as profile:
        for _ in range(3):
            layer(X, W)
    layer(X, W)

    assert profile.runs == 3
    assert sorted(kernel.kind for kernel in profile.kernels) == ["matmul", "scan"]
    (product,) = (kernel for kernel in profile.kernels if kernel.kind == "matmul")
    assert (product.source.file, product.source.line) == (__file__, line_of(layer, "x @ w"))
    assert (product.calls, product.operations) == (3, 2 * 64 * 96 * 80)
    assert product.bytes == X.nbytes + W.nbytes + 4 * 64 * 80
    assert product.gflops == pytest.approx(3e-9 * product.operations / product.seconds)
    assert product.share_of_limit > 0
    assert profile.seconds == pytest.approx(sum(kernel.seconds for kernel in profile.kernels))
    assert f"test_profile.py:{product.source.line}" in str(profile)


def test_kernels_in_a_loop_are_counted_and_nest_in_the_trace(tmp_path):
    repeat = jax.jit(lambda x, w: jax.lax.fori_loop(0, 5, lambda _, y: y @ w, x))
    with meshwright.profile() as profile:
        repeat(X, np.eye(96, dtype=np.float32))
    assert {kernel.kind: kernel.calls for kernel in profile.kernels}["matmul"] == 5

    profile.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    (loop,) = (event for event in events if event["name"].startswith("while"))
    products = [event for event in events if event["name"].startswith("matmul")]
    assert len(products) == 5
    assert all(loop["ts"] <= each["ts"] <= loop["ts"] + loop["dur"] for each in products)


def test_a_lookup_is_charged_for_its_rows_and_not_for_the_table():
    with meshwright.profile() as profile:
        jax.jit(lambda table, rows: table[rows])(np.ones((5000, 8), np.float32), np.arange(4))
    assert max(kernel.bytes for kernel in profile.kernels) < 1000


def test_profiles_do_not_nest_and_end_after_an_error():
    with pytest.raises(RuntimeError, match="already"), meshwright.profile(), meshwright.profile():
        pass
    with meshwright.profile() as profile:
        pass
    assert (profile.kernels, str(profile)) == ([], "No kernel ran.")
