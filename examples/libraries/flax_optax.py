"""Trains a small transformer, written in Flax, with Optax's AdamW to reverse sequences.

JAX_PLATFORMS=meshwright python examples/libraries/flax_optax.py
"""

import argparse

import jax
import numpy as np
import optax
from flax import nnx

TOKENS, LENGTH, WIDTH, HEADS, BATCH = 32, 32, 64, 4, 32


class Block(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.before_attention = nnx.LayerNorm(WIDTH, rngs=rngs)
        self.attention = nnx.MultiHeadAttention(HEADS, WIDTH, decode=False, rngs=rngs)
        self.feed_forward = nnx.Sequential(
            nnx.LayerNorm(WIDTH, rngs=rngs),
            nnx.Linear(WIDTH, 4 * WIDTH, rngs=rngs),
            nnx.gelu,
            nnx.Linear(4 * WIDTH, WIDTH, rngs=rngs),
            nnx.Dropout(0.1, rngs=rngs),
        )

    def __call__(self, x: jax.Array) -> jax.Array:
        x += self.attention(self.before_attention(x))
        return x + self.feed_forward(x)


class Transformer(nnx.Module):
    def __init__(self, layers: int, rngs: nnx.Rngs) -> None:
        self.tokens = nnx.Embed(TOKENS, WIDTH, rngs=rngs)
        self.positions = nnx.Embed(LENGTH, WIDTH, rngs=rngs)
        self.blocks = nnx.Sequential(*(Block(rngs) for _ in range(layers)))

    def __call__(self, tokens: jax.Array) -> jax.Array:
        return self.tokens.attend(self.blocks(self.tokens(tokens) + self.positions.embedding[...]))


def cross_entropy(model: Transformer, tokens: jax.Array) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(model(tokens), tokens[:, ::-1]).mean()


@nnx.jit
def train(
    model: Transformer, optimizer: nnx.Optimizer[Transformer], tokens: jax.Array
) -> jax.Array:
    loss, gradients = nnx.value_and_grad(cross_entropy)(model, tokens)
    optimizer.update(model, gradients)
    return loss


def run(steps: int, layers: int = 2) -> list[jax.Array]:
    """The loss at each step."""
    model = Transformer(layers, nnx.Rngs(0))
    schedule = optax.cosine_decay_schedule(1e-3, steps)
    rule = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule))
    optimizer = nnx.Optimizer(model, rule, wrt=nnx.Param)
    batches = np.random.default_rng(0).integers(TOKENS, size=(steps, BATCH, LENGTH), dtype=np.int32)
    return [train(model, optimizer, jax.device_put(batch)) for batch in batches]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100)
    losses = run(parser.parse_args().steps)
    print(f"first loss: {losses[0]:.4f}\nlast loss: {losses[-1]:.4f}")
