"""Compiles a sharded training step for 8 and for 1,024 devices, and prints how the time grows.

Each device has the same shards on both meshes, so only the number of devices differs. The exit
status is 1 if the larger mesh takes over twice as long.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

MESHES = ((2, 4), (32, 32))
LAYERS = 12
ROUNDS = 5
MOST_RATIO = 2


def loss(weights: Any, tokens: Array) -> Array:
    x = weights["table"][tokens[:, :-1]]
    for layer in weights["layers"]:
        query, key, value = jnp.einsum("btd,pdhk->pbthk", jax.nn.standardize(x), layer["qkv"])
        heads = jax.nn.dot_product_attention(query, key, value, is_causal=True)
        x += jnp.einsum("bthk,hkd->btd", heads, layer["mix"])
        x += jax.nn.gelu(jax.nn.standardize(x) @ layer["up"]) @ layer["down"]
    scores = jax.nn.log_softmax(x @ weights["table"].T)
    return -jnp.take_along_axis(scores, tokens[:, 1:, None], axis=-1).mean()


def step(weights: Any, tokens: Array) -> Any:
    return jax.tree.map(lambda w, g: w - 0.1 * g, weights, jax.grad(loss)(weights, tokens))


def program_for(data: int, model: int) -> str:
    """Weights are divided over both axes, and the batch over `data`."""
    mesh = AbstractMesh((data, model), ("data", "model"), (AxisType.Auto, AxisType.Auto))

    def array(*dimensions: int | tuple[int, str], dtype: Any = jnp.float32) -> Any:
        """A dimension is its size, or that of a shard and the axis that divides it."""
        axes = [None if isinstance(each, int) else each[1] for each in dimensions]
        shape = [
            each if isinstance(each, int) else each[0] * mesh.shape[each[1]] for each in dimensions
        ]
        return jax.ShapeDtypeStruct(
            shape, dtype, sharding=NamedSharding(mesh, PartitionSpec(*axes))
        )

    width, hidden, heads = (128, "data"), (512, "model"), (2, "model")
    layer = {
        "qkv": array(3, width, heads, 64),
        "mix": array(heads, 64, width),
        "up": array(width, hidden),
        "down": array(hidden, width),
    }
    weights = {"table": array((1000, "model"), width), "layers": [layer] * LAYERS}
    tokens = array((4, "data"), 129, dtype=jnp.int32)
    return jax.jit(step).trace(weights, tokens).lower(lowering_platforms=("meshwright",)).as_text()


def seconds_for(*words: str | Path) -> float:
    start = time.perf_counter()
    tool = Path(sys.executable).with_name("meshwright")
    subprocess.run([tool, *words, "--threads=1"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> int:
    print("| Command | Seconds, 8 devices | 1,024 | Ratio |\n|---|---:|---:|---:|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        sources = [Path(folder, f"{data}x{model}.mlir") for data, model in MESHES]
        for source, mesh in zip(sources, MESHES, strict=True):
            source.write_text(program_for(*mesh))
        for command in (("compile", "-o", f"{folder}/saved.mwx"), ("explain",)):
            rounds = [[seconds_for(*command, source) for source in sources] for _ in range(ROUNDS)]
            few, many = (min(times) for times in zip(*rounds, strict=True))
            ratios.append(many / few)
            print(f"| {command[0]} | {few:.3f} | {many:.3f} | {many / few:.2f} |")
    return int(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
