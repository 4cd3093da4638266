import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from command import meshwright, write_program
from models import FORMS, normal, run, save_program

TABLE, KERNEL, GAIN = normal(40, 12), normal(12, 12), normal(12)
VARIANCE = normal(12) ** 2
INTEGERS = np.int8(normal(12, 12) * 30)
ORDER = np.int32([3, 0, 2, 1, 7, 5, 6, 4, 11, 10, 9, 8])
TEMPERATURE = np.float32(0.73519)
TOKENS = np.int32([5, 39, 0])


def model(tokens):
    x = jnp.asarray(TABLE)[tokens] @ KERNEL
    x = x * jax.lax.rsqrt(VARIANCE * (x * x + 1e-5)) * GAIN
    x = jax.lax.fori_loop(0, 3, lambda _, x: jnp.tanh(x @ jnp.asarray(INTEGERS).astype(x.dtype)), x)
    ramp = jnp.arange(12) * (1 + 0 * tokens[0])
    return jax.nn.softmax(x * TEMPERATURE), ramp[ORDER]


def spellings(array):
    """The ways in which a file might hold the first elements."""
    raw = array.tobytes()[:12]
    yield from (raw, raw.hex().upper().encode())
    if array.dtype == np.float32:
        yield from (str(array.flat[0])[:7].encode(), f"{array.flat[0]:.9f}"[:-4].encode())
    else:
        yield ", ".join(map(str, array.flat[:6])).encode()


@pytest.mark.parametrize("form", FORMS)
def test_a_scrubbed_program_runs_without_its_weights(form):
    original = save_program(model, TOKENS, form=form)
    report = meshwright("scrub", original, "-o", "shared").stdout
    before, after = Path(original).read_bytes(), Path("shared").read_bytes()
    assert after[:4] == before[:4]
    for weight in [TABLE, KERNEL, GAIN, VARIANCE, INTEGERS, np.array([TEMPERATURE])]:
        assert any(each in before for each in spellings(weight))
        assert not any(each in after for each in spellings(weight))

    exact, _ = run(original, TOKENS)
    probabilities, order = run("shared", TOKENS)
    assert probabilities.shape == exact.shape
    assert not np.allclose(probabilities, exact)
    np.testing.assert_allclose(probabilities.sum(-1), 1, rtol=1e-5)
    np.testing.assert_array_equal(order, ORDER)
    assert re.search(r"i32\[12(,1)?\] 3 0 2 1 7 5 \.\.\. +may be a shape, axis or index", report)
    assert re.search(r"f32\[\] 1e-05 +one round number", report)


def test_the_seed_decides_the_values():
    original = save_program(model, TOKENS)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        meshwright("scrub", original, "-o", name, "--seed", seed)
    assert Path("a").read_text() == Path("b").read_text() != Path("c").read_text()


def test_only_constants_change_in_a_program_that_does_not_compile():
    text = """\ufeff// A comment.
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {{
  %mask = stablehlo.constant dense<[{}, 0xFF800000]> : tensor<2xf32>
  %blob = stablehlo.constant dense_resource<w> : tensor<2xf32>
  %0 = "vendor.op"(%x, %mask, %blob) : (tensor<?x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{}" }} }} #-}}
"""  # noqa: E501
    secret = np.float32([1.2345, -6.789]).tobytes().hex().upper()
    meshwright("scrub", write_program(text.format("0.4321", secret)), "-o", "shared.mlir")
    scrubbed = Path("shared.mlir").read_text()
    number, blob = re.search(r'dense<\[(.*?),.*"0x04000000(\w{16})"', scrubbed, re.S).groups()
    assert scrubbed == text.format(number, blob)
    assert 0.125 <= float(number) < 0.375
    assert blob != secret


def test_array_files():
    np.savez("weights.npz", kernel=KERNEL, variance=VARIANCE, order=ORDER)
    assert "order" in meshwright("scrub", "weights.npz", "-o", "shared.npz").stdout
    with np.load("shared.npz") as shared:
        assert list(shared) == ["kernel", "variance", "order"]
        assert not np.isin(shared["kernel"], KERNEL).any()
        assert 0.25 < shared["kernel"].std() / KERNEL.std() < 2
        assert (shared["variance"] > 0).all()
        np.testing.assert_array_equal(shared["order"], ORDER)
