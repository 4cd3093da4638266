"""Sweeps common ops over shapes, axes and types, inside and outside loops, to find cliffs.

A case is flagged if it takes over twice as long as on XLA's CPU back end or in NumPy, if its time
grows over twice as fast as its work, or if its result differs from XLA's. The exit status is then
1. The sides take turns, each figure is a minimum, and a slow case is timed again before it counts.
"""

import argparse
import fnmatch
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from cliff_cases import Case, cases

OURS, XLA, NUMPY, SHRUNK = "meshwright", "cpu", "NumPy", "shrunk"
MOST_RATIO = 2
SHRINKING = 8
# Time for each element also grows as arrays outgrow a cache.
CACHE_ALLOWANCE = 2
# Beyond this it may jump by more, as they outgrow the last one.
MOST_GROWN_BYTES = 6 << 20
TURN_SECONDS = 0.002
ROUNDS, CONFIRMING_ROUNDS = 2, 15

Run = Callable[[], Any]
Times = dict[str, float]


def compiled_for(platform: str, function: Callable[..., Any], *arguments: np.ndarray) -> Run:
    placed = jax.device_put(arguments, jax.devices(platform)[0])
    compiled = jax.jit(function).lower(*placed).compile()
    return lambda: compiled(*placed).block_until_ready()


def least_times(runs: dict[str, Run], rounds: int) -> Times:
    least = dict.fromkeys(runs, math.inf)
    for _ in range(rounds):
        for side, run in runs.items():
            end = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < end:
                run()
                least[side] = min(least[side], time.perf_counter() - start)
    return least


def slowness(case: Case, times: Times, call_seconds: float) -> list[str]:
    """NumPy does not pay for a call through JAX, so that is left out of comparisons with it."""
    ratios = {"XLA's time": times[OURS] / times[XLA]}
    if NUMPY in times:
        ratios["NumPy's time"] = times[OURS] / (times[NUMPY] + call_seconds)
    faults = [f"{ratio:.1f}x {what}" for what, ratio in ratios.items() if ratio > MOST_RATIO]
    if SHRUNK in times:
        growth, work = times[OURS] / times[SHRUNK], case.work / case.shrunk(SHRINKING).work
        if growth > MOST_RATIO * CACHE_ALLOWANCE * work:
            faults.append(f"{growth:.0f}x the time for {work:.0f}x the work")
    return faults


def agree(got: np.ndarray, wanted: np.ndarray) -> bool:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    if not jax.numpy.issubdtype(wanted.dtype, np.floating):
        return np.array_equal(got, wanted)
    # Sums of many terms may be taken in any order.
    tolerance = min(1000 * float(jax.numpy.finfo(wanted.dtype).eps), 0.02)
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    return bool(np.abs(got - wanted).max() <= tolerance * np.abs(wanted).max())


def examine(case: Case, call_seconds: float) -> tuple[Times, list[str]]:
    arguments = case.arguments()
    runs = {side: compiled_for(side, case.in_jax, *arguments) for side in (OURS, XLA)}
    if not agree(np.asarray(runs[OURS]()), np.asarray(runs[XLA]())):
        return {}, ["the result differs from XLA's"]
    if not case.looped and sum(array.nbytes for array in arguments) <= MOST_GROWN_BYTES:
        runs[SHRUNK] = compiled_for(OURS, case.in_jax, *case.shrunk(SHRINKING).arguments())
    if not case.looped and case.op.in_numpy:
        runs[NUMPY] = lambda: case.op.function(np, *arguments)
    times = least_times(runs, ROUNDS)
    if slowness(case, times, call_seconds):
        times = least_times(runs, CONFIRMING_ROUNDS)
    return times, slowness(case, times, call_seconds)


def print_row(name: str, *cells: str, remark: str) -> None:
    print(f"{name:<44}{''.join(f'{cell:>11}' for cell in cells)}  {remark}".rstrip(), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="patterns separated by commas, such as 'sum_1,*/i8/'")
    parser.add_argument("--full", action="store_true", help="try every type at every shape")
    parser.add_argument("--verbose", action="store_true", help="also list what is not flagged")
    options = parser.parse_args()
    patterns = (options.only or "").split(",")
    chosen = [
        case
        for case in cases(options.full)
        if any(fnmatch.fnmatchcase(case.name, f"{pattern}*") for pattern in patterns)
    ]
    if not chosen:
        parser.error(f"no case's name starts with {options.only}")

    jax.config.update("jax_platforms", f"{OURS},{XLA}")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_enable_compilation_cache", False)
    trivial = compiled_for(OURS, lambda x: -x, np.ones(1))
    call_seconds = least_times({OURS: trivial}, CONFIRMING_ROUNDS)[OURS]

    print_row("Case", "Run, us", "XLA", "NumPy", remark="")
    flagged = 0
    for case in chosen:
        times, faults = examine(case, call_seconds)
        flagged += bool(faults)
        if faults or options.verbose:
            cells = (f"{times[s] * 1e6:.0f}" if s in times else "" for s in (OURS, XLA, NUMPY))
            print_row(case.name, *cells, remark=", ".join(faults))
    print(f"{flagged} of {len(chosen)} cases flagged")
    return 1 if flagged else 0


if __name__ == "__main__":
    sys.exit(main())
