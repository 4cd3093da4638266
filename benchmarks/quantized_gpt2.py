"""Quantizes GPT-2 with `meshwright quantize`, and compares its size, speed and perplexity.

Both models read a sample text a token at a time, taking turns. The exit status is 1 unless the
quantized one is under 30% of the size, at least twice as fast, and within 2% in perplexity.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.extend.backend
import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

sys.path.append(str(Path(__file__).parents[1] / "examples"))
import gpt2  # type: ignore[import-not-found]

MOST_SIZE, LEAST_SPEEDUP, MOST_PERPLEXITY_CHANGE = 0.3, 2, 0.02
COMMAND = Path(sys.executable).with_name("meshwright")


class Decoder:
    """A program that takes the weights in order of name, the cache, a token and its position."""

    def __init__(self, program: Path, weights: Path, cache: list[np.ndarray]) -> None:
        backend = jax.extend.backend.get_backend()
        self.executable = backend.compile_and_load(program.read_bytes(), backend.devices()[:1])
        self.weights = [jax.numpy.array(each) for _, each in sorted(load_file(weights).items())]
        self.cache = [jax.numpy.array(each) for each in cache]
        self.bytes = program.stat().st_size + weights.stat().st_size
        self.seconds: list[float] = []
        self.losses: list[float] = []

    def read(self, position: int, token: int, following: int) -> None:
        start = time.perf_counter()
        inputs = jax.device_put([np.array([token], np.int32), np.int32(position)])
        result, *self.cache = self.executable.execute([*self.weights, *self.cache, *inputs])
        logits = np.asarray(result)
        self.seconds.append(time.perf_counter() - start)
        self.losses.append(np.logaddexp.reduce(logits, dtype=float) - logits[following])

    def figures(self) -> tuple[float, float, float]:
        perplexity = np.exp(statistics.mean(self.losses))
        return self.bytes / 1e6, statistics.median(self.seconds) * 1e3, perplexity


def save_step(model: str, length: int, program: Path, weights_path: Path) -> list[np.ndarray]:
    """Saves one step of decoding and the weights that it takes, and returns an empty cache."""
    config = gpt2.load_config(gpt2.model_file(model, "config.json"))
    weights = gpt2.load_weights(gpt2.model_file(model, "model.safetensors"))
    save_file({name: np.asarray(array) for name, array in weights.items()}, weights_path)
    empty = np.zeros((config.n_head, length, config.n_embd // config.n_head), np.float32)
    cache = [(empty, empty)] * config.n_layer
    step = jax.jit(gpt2.score, static_argnames="config", donate_argnames="cache")
    program.write_text(step.lower(config, weights, cache, np.zeros(1, np.int32), 0).as_text())
    return jax.tree.leaves(cache)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2", help="a hub name or a folder")
    parser.add_argument("--text", type=Path, default=Path(__file__).with_name("sample_text.txt"))
    parser.add_argument("--tokens", type=int, default=512, help="the most to read")
    options = parser.parse_args()
    jax.config.update("jax_platforms", "meshwright")
    tokenizer = Tokenizer.from_file(str(gpt2.model_file(options.model, "tokenizer.json"))).compile()
    tokens = list(tokenizer.encode(options.text.read_text()).ids)[: options.tokens]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program, weights = folder / "gpt2.mlir", folder / "gpt2.safetensors"
        small, small_weights = folder / "int8.mlir", folder / "int8.weights.safetensors"
        cache = save_step(options.model, len(tokens), program, weights)
        subprocess.run(
            [COMMAND, "quantize", program, "--weights", weights, "-o", small],
            check=True,
            stdout=sys.stderr,
        )
        exact, quantized = Decoder(program, weights, cache), Decoder(small, small_weights, cache)
    for position in range(len(tokens) - 1):
        for decoder in (exact, quantized):
            decoder.read(position, tokens[position], tokens[position + 1])

    print(f"{len(tokens)} tokens {'MB':>10} {'ms a token':>12} {'perplexity':>12}")
    size, seconds, perplexity = np.divide(quantized.figures(), exact.figures())
    for label, figures in [("f32", exact.figures()), ("int8", quantized.figures())]:
        print("{:10} {:10.1f} {:12.2f} {:12.3f}".format(label, *figures))
    print(f"{size:.1%} of the size, {1 / seconds:.2f}x the speed, perplexity {perplexity - 1:+.2%}")
    return int(
        size >= MOST_SIZE
        or 1 / seconds < LEAST_SPEEDUP
        or not abs(perplexity - 1) <= MOST_PERPLEXITY_CHANGE
    )


if __name__ == "__main__":
    sys.exit(main())
