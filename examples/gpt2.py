"""Generates text with the real GPT-2 weights. It runs on any platform:

    JAX_PLATFORMS=meshwright .venv/bin/python examples/gpt2.py "The meaning of life is"
    JAX_PLATFORMS=cpu .venv/bin/python examples/gpt2.py "The meaning of life is"

The weights stay in their file until they are needed, so it also runs in a quarter of their size:

    JAX_PLATFORMS=meshwright MESHWRIGHT_MEMORY=128MiB .venv/bin/python examples/gpt2.py

Decoding is greedy, so all print the same text. Timings go to standard error, which leaves standard
output fit for `diff`. The first run downloads the model (about 550 MB).
"""

import argparse
import functools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import meshwright

Weights = dict[str, jax.Array]
# For each layer, the keys and the values so far, as [head, position, feature].
Cache = list[tuple[jax.Array, jax.Array]]


class Config(NamedTuple):
    n_layer: int
    n_head: int
    n_embd: int
    n_positions: int
    layer_norm_epsilon: float


def model_file(model: str, name: str) -> Path:
    return Path(model, name) if Path(model).is_dir() else Path(hf_hub_download(model, name))


def load_config(path: Path) -> Config:
    fields = json.loads(path.read_text())
    return Config(*(fields[name] for name in Config._fields))


def load_weights(path: Path) -> Weights:
    return {
        name.removeprefix("transformer."): array
        for name, array in meshwright.load(path).items()
        if not name.endswith((".attn.bias", ".attn.masked_bias"))  # Stored causal masks.
    }


def score(
    config: Config, weights: Weights, cache: Cache, tokens: jax.Array, start: int
) -> tuple[jax.Array, Cache]:
    """Reads `tokens`, which begin at position `start`, and returns the logits of the next one."""

    def normalise(name: str, x: jax.Array) -> jax.Array:
        centred = x - x.mean(-1, keepdims=True)
        scale = jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + config.layer_norm_epsilon)
        return centred * scale * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def project(name: str, x: jax.Array) -> jax.Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    positions = start + jnp.arange(len(tokens))
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][positions]
    new_cache = []
    for layer, (keys, values) in enumerate(cache):
        qkv = project(f"h.{layer}.attn.c_attn", normalise(f"h.{layer}.ln_1", x))
        query, key, value = qkv.reshape(len(tokens), 3, config.n_head, -1).transpose(1, 2, 0, 3)
        keys = jax.lax.dynamic_update_slice(keys, key, (0, start, 0))
        values = jax.lax.dynamic_update_slice(values, value, (0, start, 0))
        new_cache.append((keys, values))

        scores = jnp.einsum("hqf,hkf->hqk", query, keys) * query.shape[-1] ** -0.5
        visible = jnp.arange(keys.shape[1]) <= positions[:, None]
        attention = jax.nn.softmax(jnp.where(visible, scores, -jnp.inf))
        attended = jnp.einsum("hqk,hkf->qhf", attention, values).reshape(x.shape)
        x += project(f"h.{layer}.attn.c_proj", attended)

        hidden = project(f"h.{layer}.mlp.c_fc", normalise(f"h.{layer}.ln_2", x))
        x += project(f"h.{layer}.mlp.c_proj", jax.nn.gelu(hidden))
    return weights["wte.weight"] @ normalise("ln_f", x[-1]), new_cache


@functools.partial(jax.jit, static_argnames="config", donate_argnames="cache")
def predict(
    config: Config, weights: Weights, cache: Cache, tokens: jax.Array, start: int
) -> tuple[jax.Array, Cache]:
    logits, cache = score(config, weights, cache, tokens, start)
    return logits.argmax(keepdims=True), cache


def generate(config: Config, weights: Weights, prompt: list[int], count: int) -> Iterator[int]:
    shape = (config.n_head, len(prompt) + count, config.n_embd // config.n_head)
    empty = np.zeros(shape, np.float32)
    cache = [(jnp.array(empty), jnp.array(empty)) for _ in range(config.n_layer)]
    tokens, position = jnp.array(prompt), 0
    for _ in range(count):
        following, cache = predict(config, weights, cache, tokens, position)
        tokens, position = following, position + len(tokens)
        yield following.item()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prompt", nargs="?", default="Alan Turing theorized that computers would")
    parser.add_argument("--tokens", type=int, default=50, help="how many to generate")
    parser.add_argument("--model", default="openai-community/gpt2", help="a hub name or a folder")
    parser.add_argument("--ids", action="store_true", help="also print the tokens' numbers")
    options = parser.parse_args()

    config = load_config(model_file(options.model, "config.json"))
    tokenizer = Tokenizer.from_file(str(model_file(options.model, "tokenizer.json"))).compile()
    prompt = list(tokenizer.encode(options.prompt).ids)
    if not prompt:
        parser.error("the prompt is empty")
    if not 1 <= options.tokens <= config.n_positions - len(prompt):
        parser.error(
            f"--tokens must be at least 1, and with the prompt at most {config.n_positions}"
        )
    weights = load_weights(model_file(options.model, "model.safetensors"))

    tokens, times = [], [time.perf_counter()]
    for token in generate(config, weights, prompt, options.tokens):
        tokens.append(token)
        times.append(time.perf_counter())
    print(tokenizer.decode(prompt + tokens))
    if options.ids:
        print(tokens)
    print(
        f"{jax.default_backend()}: {len(tokens)} tokens in {times[-1] - times[0]:.2f} s with"
        f" compilation; median {np.median(np.diff(times)) * 1e3:.1f} ms a token",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
