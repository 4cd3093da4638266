"""Timing one function on Meshwright and on XLA's CPU back end."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

PLATFORMS = ("meshwright", "cpu")
TIMING_SECONDS = 0.5


class Measurement(NamedTuple):
    compile_seconds: float
    run_seconds: float
    results: list[np.ndarray]


def first_device(platform: str) -> Any:
    return jax.devices(platform)[0]


def start_compilers() -> None:
    """The first compilation on a platform also starts its compiler, which would distort times."""
    jax.config.update("jax_platforms", ",".join(PLATFORMS))
    for platform in PLATFORMS:
        jax.device_put(np.float32(0), first_device(platform)) + 1


def measure(placement: Any, function: Callable[..., Any], arguments: Sequence[Any]) -> Measurement:
    arguments = jax.device_put(jax.device_get(arguments), placement)
    lowered = jax.jit(function).lower(*arguments)
    start = time.perf_counter()
    compiled = lowered.compile()
    compile_seconds = time.perf_counter() - start
    results = jax.device_get(compiled(*arguments))

    runs: list[float] = []
    while len(runs) < 3 or sum(runs) < TIMING_SECONDS:
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arguments))
        runs.append(time.perf_counter() - start)
    return Measurement(compile_seconds, statistics.median(runs), jax.tree.leaves(results))


def compare(
    title: str,
    function: Callable[..., Any],
    *arguments: Any,
    place: Callable[[str], Any] = first_device,
) -> str:
    """A table of times. `place` gives a platform's device for the arguments, or their shardings.

    Call it before anything else compiles `function`: Meshwright would reuse those kernels, and its
    compile time would be flattered.
    """
    ours, xla = (measure(place(platform), function, arguments) for platform in PLATFORMS)
    difference = np.max(
        [np.abs(a - b).max() for a, b in zip(ours.results, xla.results, strict=True)]
    )
    rows = [f"\n  {title:<22}{'Meshwright':>12}{'XLA':>12}{'speed-up':>11}"]
    for label, mine, theirs in [
        ("run", ours.run_seconds, xla.run_seconds),
        ("compile", ours.compile_seconds, xla.compile_seconds),
    ]:
        times = f"{mine * 1e3:9.2f} ms{theirs * 1e3:9.2f} ms"
        rows.append(f"  {label:<22}{times}{theirs / mine:10.1f}x")
    return "\n".join([*rows, f"  largest difference in results: {difference:.1e}"])
