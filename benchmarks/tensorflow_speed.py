"""Times Keras models under Meshwright and under each of TensorFlow's own ways to run them.

Each mode gets a fresh process, which times inference and a step of training through the
functions that `predict` and `fit` call. A figure is the median of its runs. The speed-up is over
the fastest of the other modes. If Meshwright's results differ from plain TensorFlow's, or it ran
nothing, the model gets no figures and the exit status is 1.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import meshwright.tensorflow

MODELS = ("resnet50", "mobilenet_v2", "transformer", "lstm", "text")
TASKS = ("inference", "training")
OURS, PLAIN, CLUSTERED, JIT = MODES = ("Meshwright", "Plain", "Auto-clustering", "jit_compile")
AUTO_CLUSTERING = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"
LEAST_RUNS = 3
LEAST_SECONDS = 0.5
MOST_SECONDS = 2
"""After this long, fewer runs will do."""
TOLERANCE = 1e-2

Figures = dict[str, Any]


def time_runs(step: Callable[[], Any]) -> Figures:
    def timed() -> tuple[float, Any]:
        start = time.perf_counter()
        result = step().numpy()
        return time.perf_counter() - start, result

    first, result = timed()
    # Auto-clustering may compile on the second run.
    runs = [timed()[0]]
    while sum(runs[1:]) < (LEAST_SECONDS if len(runs) > LEAST_RUNS else MOST_SECONDS):
        runs.append(timed()[0])
    return {"first": first, "run": statistics.median_low(runs[1:]), "result": result.tolist()}


def measure_here(name: str, mode: str) -> dict[str, Figures]:
    import tensorflow as tf

    import tensorflow_models as models

    if mode == OURS:
        meshwright.tensorflow.enable()
    sizes = models.Sizes()
    model = models.build(name, sizes, jit_compile=mode == JIT)
    if mode == JIT and not model.jit_compile:
        return {}
    inputs, labels = models.examples(model, sizes)
    model.make_predict_function()
    model.make_train_function()
    batches = iter(tf.data.Dataset.from_tensors((inputs, labels)).repeat())

    def train() -> Any:
        logs = model.train_function(batches)
        return (logs.get_value() if isinstance(logs, tf.experimental.Optional) else logs)["loss"]

    figures = {}
    steps = (lambda: model.predict_function([(inputs,)]), train)
    for task, step in zip(TASKS, steps, strict=True):
        before = meshwright.tensorflow.report() if mode == OURS else None
        figures[task] = time_runs(step)
        after = meshwright.tensorflow.report() if mode == OURS else None
        if before and after and (after.launches == before.launches or after.fallbacks > 0):
            sys.exit(f"Meshwright did not run all its clusters:\n{after}")
    return figures


def measure(names: list[str], mode: str) -> dict[str, dict[str, Figures]]:
    """By model. Empty for one that the mode cannot run."""
    print(f"Measuring: {mode}", file=sys.stderr)
    flags = {"TF_XLA_FLAGS": AUTO_CLUSTERING if mode == CLUSTERED else ""}
    figures: dict[str, dict[str, Figures]] = {}
    while pending := names[len(figures) :]:
        process = subprocess.run(
            [sys.executable, __file__, "--measure", mode, "--only", ",".join(pending)],
            env=os.environ | flags | {"TF_CPP_MIN_LOG_LEVEL": "2"},
            capture_output=True,
            text=True,
        )
        figures |= zip(pending, map(json.loads, process.stdout.splitlines()), strict=False)
        if len(figures) < len(names):
            print(f"{names[len(figures)]}: {process.stderr[-2000:]}", file=sys.stderr)
            figures[names[len(figures)]] = {}
    return figures


def agree(ours: dict[str, Figures], plain: dict[str, Figures]) -> bool:
    def is_close(task: str) -> bool:
        actual, expected = (np.array(figures[task]["result"]) for figures in (ours, plain))
        return bool(np.abs(actual - expected).max() <= TOLERANCE * np.abs(expected).max())

    return bool(ours and plain) and all(map(is_close, TASKS))


def print_row(*cells: str) -> None:
    first, *rest = cells
    print(f"| {first:<23} | " + " | ".join(f"{cell:>15}" for cell in rest) + " |", flush=True)


def compare(names: list[str]) -> bool:
    measured = {mode: measure(names, mode) for mode in MODES}
    print_row("Milliseconds", *MODES, "Speed-up", "First run, s", "Its rival's")
    print_row("---", *["---:"] * (len(MODES) + 3))
    speedups = []
    for name in names:
        figures = {mode: measured[mode][name] for mode in MODES}
        if not agree(figures[OURS], figures[PLAIN]):
            print_row(name, "failed", *[""] * (len(MODES) + 2))
            continue
        for task in TASKS:
            runs = {mode: figures[mode][task]["run"] for mode in MODES if figures[mode]}
            rival = min(runs.keys() - {OURS}, key=runs.__getitem__)
            speedups.append(runs[rival] / runs[OURS])
            print_row(
                f"{name} {task}",
                *(f"{runs[mode] * 1e3:.2f}" if mode in runs else "cannot" for mode in MODES),
                f"{speedups[-1]:.2f}x",
                *(f"{figures[mode][task]['first']:.1f}" for mode in (OURS, rival)),
            )
    if speedups:
        mean = f"{statistics.geometric_mean(speedups):.2f}x"
        print_row("**Geometric mean**", *[""] * len(MODES), mean, "", "")
    return len(speedups) == len(names) * len(TASKS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(MODELS), help="models, separated by commas")
    parser.add_argument("--measure", choices=MODES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    names = list(dict.fromkeys(arguments.only.split(",")))
    if unknown := set(names) - set(MODELS):
        parser.error(f"there is no model '{min(unknown)}'; the models are {', '.join(MODELS)}")
    if arguments.measure:
        for name in names:
            print(json.dumps(measure_here(name, arguments.measure)), flush=True)
        return 0
    return 0 if compare(names) else 1


if __name__ == "__main__":
    sys.exit(main())
