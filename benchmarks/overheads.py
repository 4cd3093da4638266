"""Times what a call costs besides its arithmetic, on Meshwright and on XLA's CPU back end.

That is an eager op on a shape that it has not met, tracing and compiling included, and a call of a
compiled trivial function. Each measurement is a fresh process, and the platforms take turns.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

PLATFORMS = ("meshwright", "cpu")
ROUNDS = 3
SHAPES = [(rows, 2 * rows + 1) for rows in range(5, 26)]
CALLS = 20_000
TRIVIAL_CALL = "a compiled trivial function"

EAGER_OPS: dict[str, Callable[[jax.Array], Any]] = {
    "x + x": lambda x: x + x,
    "2.5 * x": lambda x: 2.5 * x,
    "tanh(x)": jnp.tanh,
    "x > 0": lambda x: x > 0,
    "x.T": lambda x: x.T,
    "x.astype(int32)": lambda x: x.astype(np.int32),
    "x.sum()": lambda x: x.sum(),
    "x.mean(0)": lambda x: x.mean(0),
    "x.max(1)": lambda x: x.max(1),
    "concatenate([x, x])": lambda x: jnp.concatenate([x, x]),
}


def seconds_for(function: Callable[[jax.Array], Any], x: jax.Array) -> float:
    start = time.perf_counter()
    function(x).block_until_ready()
    return time.perf_counter() - start


def measure() -> dict[str, float]:
    first, *others = (jax.device_put(np.ones(shape, np.float32)) for shape in SHAPES)
    seconds = {}
    for name, op in EAGER_OPS.items():
        op(first)
        seconds[name] = statistics.mean(seconds_for(op, x) for x in others)
    trivial, scalar = jax.jit(lambda x: x + 1), jax.device_put(np.float32(0))
    seconds[TRIVIAL_CALL] = statistics.median(seconds_for(trivial, scalar) for _ in range(CALLS))
    return seconds


def measure_on(platform: str) -> dict[str, float]:
    environment = os.environ | {"JAX_PLATFORMS": platform}
    command = [sys.executable, __file__, "--here"]
    return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    rounds = [[measure_on(platform) for platform in PLATFORMS] for _ in range(ROUNDS)]
    print("| Call | Microseconds | XLA | Speed-up |\n|---|---:|---:|---:|")
    ratios = {}
    for name in (*EAGER_OPS, TRIVIAL_CALL):
        ours, theirs = (
            1e6 * statistics.median(each[name] for each in side)
            for side in zip(*rounds, strict=True)
        )
        ratios[name] = theirs / ours
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ratios[name]:.2f}x |")
    mean = statistics.geometric_mean(ratios[name] for name in EAGER_OPS)
    print(f"| Geometric mean of the eager ops | | | {mean:.2f}x |")


if __name__ == "__main__":
    if sys.argv[1:] == ["--here"]:
        print(json.dumps(measure()))
    else:
        main()
