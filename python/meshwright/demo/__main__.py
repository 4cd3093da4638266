"""Trains a transformer, solves an ODE and shards a training step, each next to XLA."""

import argparse
import codecs
import contextlib
import importlib
import io
import subprocess
import sys
import time

import jax
import numpy as np

import meshwright
from meshwright.demo import oscillator, transformer
from meshwright.demo.comparison import compare, start_compilers

BATCH_SIZE = 16
BAR_WIDTH = 30


def zen_of_python() -> np.ndarray:
    """Text that every Python has, as character codes."""
    with contextlib.redirect_stdout(io.StringIO()):
        text = codecs.decode(importlib.import_module("this").s, "rot13")
    return np.array([ord(character) for character in text], np.int32)


class ProgressBar:
    """Redraws one line on a terminal. Elsewhere, prints a line for each fifth of the way."""

    def __init__(self) -> None:
        self._ticks = 100 if sys.stdout.isatty() else 5
        self._drawn = -1

    def update(self, fraction: float, note: str) -> None:
        tick = int(fraction * self._ticks)
        if tick == self._drawn:
            return
        self._drawn = tick
        bar = "#" * int(fraction * BAR_WIDTH)
        end = "\r" if sys.stdout.isatty() and fraction < 1 else "\n"
        print(f"  [{bar:.<{BAR_WIDTH}}] {note}", end=end, flush=True)


def train(seconds: float) -> None:
    rng = np.random.default_rng(0)
    text = zen_of_python()
    windows = np.lib.stride_tricks.sliding_window_view(text, transformer.CONTEXT + 1)
    state = jax.device_put(transformer.initial_state(rng))
    size = sum(weight.size for weight in jax.tree.leaves(state.weights))
    print(f"\nTeaching the Zen of Python to a transformer with {size:,} weights")

    batch = rng.choice(windows, BATCH_SIZE)
    comparison = compare("one training step", transformer.train_step, state, batch)
    step = jax.jit(transformer.train_step, donate_argnums=0).lower(state, batch).compile()
    bar, start, fraction = ProgressBar(), time.perf_counter(), 0.0
    while fraction < 1:
        state, loss = step(state, rng.choice(windows, BATCH_SIZE))
        note = f"step {int(state.step):5}  loss {float(loss):.3f}"
        fraction = min((time.perf_counter() - start) / seconds, 1)
        bar.update(fraction, note)

    generate = jax.jit(transformer.continue_text, static_argnames="length")
    tokens = generate(state.weights, text[: transformer.CONTEXT], length=130)
    print("\n  Given its first two lines, the model goes on:")
    for line in "".join(map(chr, tokens.tolist())).strip().splitlines():
        print("    " + "".join(filter(str.isprintable, line)))
    print(comparison)


def solve() -> None:
    print(f"\nSolving Van der Pol's oscillator in {oscillator.STEPS:,} Runge-Kutta steps")
    start, damping = np.array([0.1, 0], np.float32), np.float32(1.5)
    comparison = compare("the whole solution", oscillator.solve, start, damping)
    positions = np.asarray(jax.jit(oscillator.solve)(start, damping))
    samples = positions[:: len(positions) // 72]
    levels = "_.-~^" if sys.stdout.encoding.lower() != "utf-8" else "▁▂▃▄▅▆▇█"
    heights = np.interp(samples, [samples.min(), samples.max()], [0, len(levels) - 1]).round()
    print("  " + "".join(levels[int(height)] for height in heights))
    print(comparison)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m meshwright.demo", description=__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="how long to train")
    seconds = parser.parse_args().seconds
    if not seconds > 0:
        parser.error("--seconds must be positive")

    start_compilers()
    print(f"Meshwright {meshwright.__version__} under JAX {jax.__version__}: {jax.devices()}")
    train(seconds)
    solve()
    # A process cannot change its number of devices, and the parts above deserve all the cores.
    sys.stdout.flush()
    subprocess.run([sys.executable, "-m", "meshwright.demo.sharded"], check=True)
    print("\nTo run your own program: JAX_PLATFORMS=meshwright python script.py")


if __name__ == "__main__":
    main()
