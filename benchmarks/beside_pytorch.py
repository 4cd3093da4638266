"""Times causal attention and ResNet-18 under Meshwright and under PyTorch, in turns.

PyTorch, which you install yourself, gets its fastest forms: its own attention kernel, and images
with their channels last. The exit status is 1 if Meshwright is slower on either.
"""

import functools
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import torch
from torch.nn import functional

TURNS = 15
# Long enough for the other side's threads to stop spinning.
PAUSE_SECONDS = 0.25

Run = Callable[[], Any]
RANDOM = np.random.default_rng(0)


def normal(*shape: int, deviation: float = 1) -> np.ndarray:
    return RANDOM.normal(0, deviation, shape).astype(np.float32)


def on_meshwright(function: Callable[..., Any], *arguments: Any) -> Run:
    compiled, placed = jax.jit(function), jax.device_put(arguments)
    return lambda: np.asarray(compiled(*placed))


def attention() -> tuple[Run, Run]:
    """2,048 positions, and 8 heads of 64."""
    arrays = [normal(1, 2048, 8, 64) for _ in range(3)]
    tensors = [torch.from_numpy(array).transpose(1, 2) for array in arrays]
    return (
        on_meshwright(functools.partial(jax.nn.dot_product_attention, is_causal=True), *arrays),
        lambda: functional.scaled_dot_product_attention(*tensors, is_causal=True).transpose(1, 2),
    )


class Layers(NamedTuple):
    convolve: Callable[[Any, Any, Any, int], Any]
    """Of an image, a kernel, a bias and a stride."""
    relu: Callable[[Any], Any]
    pool: Callable[[Any], Any]
    average: Callable[[Any], Any]


def resnet18(layers: Layers, weights: Callable[[int, int, int], tuple[Any, Any]], x: Any) -> Any:
    """Batch normalisation is folded into the kernels and biases."""

    def convolve(x: Any, side: int, inputs: int, outputs: int, stride: int = 1) -> Any:
        return layers.convolve(x, *weights(side, inputs, outputs), stride)

    x, inputs = layers.pool(layers.relu(convolve(x, 7, 3, 64, 2))), 64
    for outputs in np.repeat([64, 128, 256, 512], 2).tolist():
        stride = outputs // inputs
        inner = convolve(layers.relu(convolve(x, 3, inputs, outputs, stride)), 3, outputs, outputs)
        inner += x if stride == 1 else convolve(x, 1, inputs, outputs, stride)
        x, inputs = layers.relu(inner), outputs
    return layers.average(x)


def jax_convolve(x: Any, kernel: Any, bias: Any, stride: int) -> Any:
    padding, layout = [(len(kernel) // 2,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, kernel, [stride] * 2, padding, None, None, layout) + bias


JAX_LAYERS = Layers(
    jax_convolve,
    jax.nn.relu,
    lambda x: jax.lax.reduce_window(
        x, -np.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), ((0, 0), (1, 1), (1, 1), (0, 0))
    ),
    lambda x: x.mean((1, 2)),
)
TORCH_LAYERS = Layers(
    lambda x, kernel, bias, stride: functional.conv2d(x, kernel, bias, stride, kernel.size(2) // 2),
    torch.relu_,
    lambda x: functional.max_pool2d(x, 3, 2, 1),
    lambda x: x.mean((2, 3)),
)


def inference() -> tuple[Run, Run]:
    """Four images of 224 by 224."""
    images, weights = normal(4, 224, 224, 3), []

    def draw(side: int, inputs: int, outputs: int) -> tuple[Any, Any]:
        kernel = normal(side, side, inputs, outputs, deviation=(side * side * inputs) ** -0.5)
        weights.append((kernel, normal(outputs, deviation=0.1)))
        return weights[-1]

    def with_weights(layers: Layers, given: list[Any], x: Any) -> Any:
        rest = iter(given)
        return resnet18(layers, lambda *_: next(rest), x)

    def channels_last(array: np.ndarray, *order: int) -> Any:
        return torch.from_numpy(array).permute(order).contiguous(memory_format=torch.channels_last)

    jax.eval_shape(lambda x: resnet18(JAX_LAYERS, draw, x), images)
    tensors = [(channels_last(w, 3, 2, 0, 1), torch.from_numpy(bias)) for w, bias in weights]
    batch = channels_last(images, 0, 3, 1, 2)
    return (
        on_meshwright(lambda given, x: with_weights(JAX_LAYERS, given, x), weights, images),
        lambda: with_weights(TORCH_LAYERS, tensors, batch),
    )


def milliseconds(run: Run) -> float:
    time.sleep(PAUSE_SECONDS)
    run()
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def main() -> int:
    jax.config.update("jax_platforms", "meshwright")
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    print(f"| Median ms | Meshwright | PyTorch {torch.__version__} | Speed-up |")
    print("|---|---:|---:|---:|")
    speed_ups = []
    for name, build in (("Causal attention", attention), ("ResNet-18", inference)):
        ours, theirs = build()
        expected = theirs().numpy()
        np.testing.assert_allclose(ours(), expected, atol=1e-4 * np.abs(expected).max())
        turns = [(milliseconds(ours), milliseconds(theirs)) for _ in range(TURNS)]
        own, other = (statistics.median(times) for times in zip(*turns, strict=True))
        speed_ups.append(other / own)
        print(f"| {name} | {own:.1f} | {other:.1f} | {speed_ups[-1]:.2f}x |")
    return int(min(speed_ups) < 1)


if __name__ == "__main__":
    sys.exit(main())
