import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from command import meshwright, refusal, subtraction, write_program
from models import FORMS, normal, relative_error, run, run_under_jax, save_program
from safetensors.numpy import load_file, save_file

X = normal(3, 96)


def perceptron(weights, x):
    return jnp.tanh(x @ weights["first"] + weights["bias"]) @ weights["last"].T


WEIGHTS = {"bias": normal(400), "first": normal(96, 400) / 10, "last": normal(120, 400) / 20}


def quantized_types(text):
    return sorted(set(re.findall(r"tensor<([\dx]+)xi8>", text)))


@pytest.mark.parametrize("form", FORMS)
def test_constants_shrink_to_a_quarter_in_any_format(form):
    model = save_program(lambda x: perceptron(WEIGHTS, x), X, form=form)
    np.save("x.npy", X)
    report = meshwright("quantize", model, "x.npy", "-o", "small").stdout
    assert Path("small").stat().st_size < 0.3 * Path(model).stat().st_size

    exact = np.asarray(perceptron(WEIGHTS, X))
    (ours,) = run("small", X)
    error = relative_error(ours, exact)
    assert 0 < error < 0.02
    reported = re.search(r"on the sample inputs:\n.*\n.* ([\d.]+)%", report).group(1)
    assert float(reported) == pytest.approx(100 * error, rel=0.02)
    np.testing.assert_allclose(run_under_jax("small", X)[0], ours, atol=1e-4)
    meshwright("compile", "small", "-o", "small.mwx")
    np.testing.assert_array_equal(run("small.mwx", X)[0], ours)


@pytest.mark.parametrize("extension", ["npz", "safetensors"])
def test_arguments_from_a_file(extension):
    model = save_program(perceptron, WEIGHTS, X)
    np.savez("w.npz", **WEIGHTS)
    save_file(WEIGHTS, "w.safetensors")
    report = meshwright("quantize", model, "--weights", f"w.{extension}", "-o", "small.mlir").stdout
    stored = f"small.weights.{extension}"
    arrays = load_file(stored) if extension == "safetensors" else dict(np.load(stored))
    assert sorted(arrays) == ["bias", "first", "first.scale", "last", "last.scale"]
    np.testing.assert_array_equal(arrays["bias"], WEIGHTS["bias"])

    restored = {"bias": arrays["bias"]}
    for name, summed in [("first", 0), ("last", 1)]:
        scale = np.expand_dims(arrays[f"{name}.scale"], summed)
        assert arrays[name].dtype == np.int8
        assert (abs(arrays[name].astype(int)).max(summed) == 127).all()
        restored[name] = arrays[name] * scale
        assert (abs(restored[name] - WEIGHTS[name]) <= 0.5001 * scale).all()
        reported = re.search(rf"{name} .* ([\d.]+)%", report).group(1)
        error = relative_error(restored[name], WEIGHTS[name])
        assert float(reported) == pytest.approx(100 * error, rel=0.01)
    np.save("x.npy", X)
    meshwright("run", "small.mlir", stored, "x.npy", "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), perceptron(restored, X), atol=1e-4)


def test_weights_that_come_last():
    x, w = normal(16, 16), normal(16, 16)
    model = save_program(lambda x, w: x @ w, x, w)
    np.savez("w.npz", w=w)
    command = ["quantize", model, "--weights", "w.npz", "-o", "small.mlir"]
    assert "--weights-at 0 or --weights-at 1" in refusal(*command)
    meshwright(*command, "--weights-at", 1)
    assert (
        relative_error(run("small.mlir", x, *np.load("small.weights.npz").values())[0], x @ w)
        < 0.02
    )


@pytest.mark.parametrize(
    ("batch", "groups", "padding", "strides", "dilations"),
    [
        (2, 1, [(1, 1), (2, 0)], (2, 1), (1, 2)),
        (1, 8, [(0, 1), (0, 1)], (2, 2), (1, 1)),
        (1, 2, [(0, 0), (3, 3)], (3, 2), (2, 1)),
    ],
)
def test_batch_norm_folds_into_a_convolution_of_the_same_geometry(
    batch, groups, padding, strides, dilations
):
    kernel = normal(3, 3, 8 // groups, 16)
    bias, mean, gain, shift, variance = *normal(4, 16), normal(16) ** 2 + 0.1

    def model(x):
        y = jax.lax.conv_general_dilated(
            x, kernel, strides, padding, None, dilations, ("NHWC", "HWIO", "NHWC"), groups
        )
        return jnp.maximum((y + bias - mean) * jax.lax.rsqrt(variance + 1e-3) * gain + shift, 0)

    x = normal(batch, 12, 12, 8)
    report = meshwright("quantize", save_program(model, x), "-o", "small.mlir").stdout
    assert "scales and shifts folded: 4" in report
    text = Path("small.mlir").read_text()
    after = re.findall(r'"stablehlo\.(\w+)"', text.partition('"stablehlo.convolution"')[2])
    assert [op for op in after if op not in ("constant", "reshape", "broadcast_in_dim")] == [
        "add",
        "maximum",
    ]
    assert f"padding = dense<{[list(pair) for pair in padding]}>" in text
    assert "window_strides = array<i64: {}, {}>".format(*strides) in text
    assert "rhs_dilation = array<i64: {}, {}>".format(*dilations) in text
    assert f"feature_group_count = {groups} " in text
    assert quantized_types(text) == [f"3x3x{8 // groups}x16"]
    assert relative_error(run("small.mlir", x)[0], model(x)) < 0.02
    assert relative_error(run_under_jax("small.mlir", x)[0], model(x)) < 0.02


def test_only_what_varies_by_feature_is_folded():
    w, by_feature, by_row = normal(96, 6, 8), normal(8), normal(3, 1, 1)

    def model(x):
        y = jnp.einsum("bk,khd->bhd", x, w)
        return (2 - y / by_feature) * by_row

    report = meshwright("quantize", save_program(model, X), "-o", "small.mlir").stdout
    assert "scales and shifts folded: 1" in report
    assert relative_error(run("small.mlir", X)[0], model(X)) < 0.02


def float_temporaries(program):
    meshwright("compile", program, "-o", "unused.mwx", "--dump-dir", "dump")
    (final,) = Path("dump").glob("*/*[0-9]-buffers.*")
    top_level = [line for line in final.read_text().splitlines() if re.match(r" {4}%", line)]
    return [line for line in top_level if re.search(r"-> tensor<[\dx]*500x96xf32>", line)]


@pytest.mark.parametrize("count", [1, 100])
def test_a_tied_embedding_is_never_stored_as_floats(count):
    table = normal(500, 96)

    def model(tokens):
        return jnp.tanh(jnp.asarray(table)[tokens]) @ jnp.asarray(table).T

    tokens = np.arange(count, dtype=np.int32) * 3 + 7
    meshwright("quantize", save_program(model, tokens), "-o", "small.mlir")
    assert quantized_types(Path("small.mlir").read_text()) == ["500x96"]
    assert float_temporaries("small.mlir") == []
    assert relative_error(run("small.mlir", tokens)[0], model(tokens)) < 0.02


def test_layers_of_a_scan_have_scales_of_their_own():
    stack = normal(3, 96, 96) * np.float32([1e-3, 0.1, 10])[:, None, None]

    def model(x):
        return jax.lax.scan(lambda h, w: (h @ w, None), x, stack)[0]

    report = meshwright("quantize", save_program(model, X), "-o", "small.mlir").stdout
    assert "along 0,2" in report
    assert relative_error(run("small.mlir", X)[0], model(X)) < 0.03


def test_half_precision_weights():
    w, x = normal(96, 400).astype(np.float16), X.astype(np.float16)
    meshwright("quantize", save_program(lambda x: x @ w * 0.25, x), "-o", "small.mlir")
    assert "96x400xf16" not in Path("small.mlir").read_text()
    (result,) = run("small.mlir", x)
    assert result.dtype == np.float16
    assert relative_error(result, x.astype(float) @ w / 4) < 0.02


def test_zero_channels_are_exact_and_infinities_are_kept():
    zeros, infinite = normal(96, 8), normal(96, 8)
    zeros[:, 2], infinite[5, 1] = 0, np.inf
    model = save_program(lambda x: (x @ zeros, x @ infinite), X)
    assert "it is not finite" in meshwright("quantize", model, "-o", "small.mlir").stdout
    first, second = run("small.mlir", X)
    assert (first[:, 2] == 0).all()
    np.testing.assert_allclose(second, X @ infinite, atol=1e-4)


def test_quantizing_twice_changes_no_result():
    meshwright("quantize", save_program(lambda x: perceptron(WEIGHTS, x), X), "-o", "once.mlir")
    assert "--weights" in meshwright("quantize", "once.mlir", "-o", "twice.mlir").stderr
    np.testing.assert_array_equal(run("once.mlir", X), run("twice.mlir", X))


@pytest.mark.parametrize("command", ["export", "quantize", "scrub"])
def test_no_input_is_replaced_and_no_failure_leaves_output(command):
    program = subtraction()
    before = Path(program).read_text()
    Path("link.mlir").symlink_to(program)
    assert "would replace the input" in refusal(command, program, "-o", "link.mlir")
    assert "broken.mlir:1:" in refusal(
        command, write_program("func.func @", "broken.mlir"), "-o", "out"
    )
    assert Path(program).read_text() == before
    assert sorted(map(str, Path().iterdir())) == ["broken.mlir", "link.mlir", program]


def test_weights_are_checked_and_never_replaced():
    model = save_program(perceptron, WEIGHTS, X)
    np.savez("small.weights.npz", **WEIGHTS)
    np.savez("wrong.npz", bias=normal(5))
    assert "would replace the input" in refusal(
        "quantize", model, "--weights", "small.weights.npz", "-o", "small.mlir"
    )
    assert "argument 0 must be f32[400], but 'bias' in wrong.npz is f32[5]" in refusal(
        "quantize", model, "--weights", "wrong.npz", "-o", "other.mlir"
    )
    assert not list(Path().glob("other*"))


@pytest.mark.parametrize("name", ["exported.mlir", "exported.mlirbc"])
def test_exported_booleans_and_xla_functions(name):
    mask = normal(3, 96) > 0

    def model(x):
        return jax.lax.top_k(jnp.where(mask, jax.lax.erf(x / 4), -1), 5)

    meshwright("export", save_program(model, X), "-o", name)
    for runner in (run, run_under_jax):
        for actual, expected in zip(runner(name, X), model(X), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-5)


@pytest.mark.parametrize("command", ["export", "quantize"])
def test_a_program_for_several_devices_is_refused(command):
    program = write_program("""module attributes {mhlo.num_partitions = 2 : i32} {
      func.func @main(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2]<=[2]}"}) -> tensor<4xf32> {
        return %x : tensor<4xf32>
      }
    }""")
    assert "several devices" in refusal(command, program, "-o", "out.mlir")
