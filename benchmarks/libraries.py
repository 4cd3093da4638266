"""Times the programs of examples/libraries from start to exit, on Meshwright and on XLA.

Each run is a fresh process with no cache of compiled code, so it pays for imports, tracing and
compilation. The platforms take turns, and a figure is the median of its runs. If what a program
prints differs between them, it gets no figures and the exit status is 1.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

EXAMPLES = {
    path.stem: path for path in sorted(Path(__file__).parents[1].glob("examples/libraries/*.py"))
}
OURS, XLA = PLATFORMS = ("meshwright", "cpu")
TOLERANCE = 0.05
"""Rounding sends long training runs and Markov chains apart. The tests compare closely."""


def run(example: Path, platform: str) -> tuple[float, list[float]]:
    environment = {name: value for name, value in os.environ.items() if "CACHE_DIR" not in name}
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, example],
        env=environment | {"JAX_PLATFORMS": platform},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"{example.name} failed on {platform}:\n{process.stderr[-2000:]}")
    return seconds, [float(line.split(":")[1]) for line in process.stdout.splitlines()]


def print_row(first: str, *rest: str) -> None:
    print(f"| {first:<17} | " + " | ".join(f"{cell:>10}" for cell in rest) + " |", flush=True)


def compare(name: str, runs: int) -> bool:
    seconds: dict[str, list[float]] = {platform: [] for platform in PLATFORMS}
    printed = {}
    for platform in runs * PLATFORMS:
        elapsed, printed[platform] = run(EXAMPLES[name], platform)
        seconds[platform].append(elapsed)
    if not np.allclose(printed[OURS], printed[XLA], rtol=TOLERANCE, atol=0):
        print_row(name, str(printed[OURS]), str(printed[XLA]), "differ")
        return False
    ours, xla = (statistics.median(seconds[platform]) for platform in PLATFORMS)
    print_row(name, f"{ours:.1f}", f"{xla:.1f}", f"{xla / ours:.2f}x")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(EXAMPLES), help="names, separated by commas")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    names = arguments.only.split(",")
    if unknown := set(names) - set(EXAMPLES):
        parser.error(f"there is no example '{min(unknown)}'; they are {', '.join(EXAMPLES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    print_row("Seconds", "Meshwright", "XLA", "Speed-up")
    print_row("---", *["---:"] * 3)
    agreements = [compare(name, arguments.runs) for name in names]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
