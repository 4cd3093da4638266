"""Runs JAX's own tests on Meshwright, and counts them against XLA's CPU back end.

Each result is recorded as it comes, and a later run goes on from there. See docs/compatibility.md.
"""

import argparse
import importlib.metadata
import re
import sys
from pathlib import Path

from scripts.jax_tests import report
from scripts.jax_tests.journal import Outcome, Result
from scripts.jax_tests.supervisor import (
    MESHWRIGHT,
    ROOT,
    XLA,
    Run,
    complete,
    devices_requested_by,
)

DEFAULT_FILES = [
    "lax_test",
    "lax_numpy_test",
    "lax_numpy_indexing_test",
    "lax_numpy_reducers_test",
    "lax_control_flow_test",
    "lax_autodiff_test",
    "linalg_test",
    "random_test",
    "nn_test",
    "fft_test",
    "api_test",
    "pjit_test",
    "shard_map_test",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make jax-tests", description=__doc__)
    add = parser.add_argument
    add("checkout", type=Path, help="a checkout of JAX, at the tag of the installed version")
    add("files", nargs="*", default=DEFAULT_FILES, help="names in its tests/, such as lax_test")
    add("--x64", choices=["off", "on", "both"], default="both")
    add("--devices", type=int, help="by default, as many as each file asks for")
    add("--cases", type=int, default=10, help="generated cases for each test; JAX's default is 10")
    add("--match", default="", metavar="REGEX", help="only tests whose Class.method matches")
    add("--rerun", choices=["failed", "all"], help="forget these results on Meshwright first")
    add(
        "--xla",
        choices=["failed", "all"],
        default="failed",
        help="which tests also run on XLA; by default, those that did not pass on Meshwright",
    )
    add("--results", type=Path, default=ROOT / "build/jax-tests", metavar="FOLDER")
    add("--timeout", type=int, default=900, metavar="SECONDS", help="for one test")
    add("--report", action="store_true", help="run nothing, and print what is recorded")
    add("--verbose", action="store_true", help="print the traceback of each failure")
    add(
        "--require",
        type=float,
        default=95,
        metavar="PERCENT",
        help="fail if a file's share is lower, as for a crash; 95 by default",
    )
    options = parser.parse_intermixed_args()
    try:
        re.compile(options.match)
    except re.error as error:
        parser.error(f"--match: {error}")
    return options


def plan_runs(options: argparse.Namespace) -> list[Run]:
    folder = options.results.resolve() / f"jax-{importlib.metadata.version('jax')}"
    runs = []
    for x64 in {"off": [False], "on": [True], "both": [True, False]}[options.x64]:
        for given in options.files:
            name = given.removesuffix(".py")
            file = options.checkout.resolve() / "tests" / f"{name}.py"
            if not file.is_file():
                sys.exit(f"there is no {file}; name a checkout of JAX, and files in its tests/")
            devices = options.devices or devices_requested_by(file)
            runs.append(Run(name, file, x64, devices, options.cases, folder))
    return runs


def forget(run: Run, which: str, pattern: str) -> None:
    journal = run.journal(MESHWRIGHT)
    tests = report.tally(run, pattern).failures if which == "failed" else journal.results()
    for test in tests:
        if re.search(pattern, test):
            journal.record(test, Result())


def measure(run: Run, options: argparse.Namespace) -> None:
    print(f"{run.name}, x64 {'on' if run.x64 else 'off'}", file=sys.stderr)
    if options.rerun:
        forget(run, options.rerun, options.match)
    complete(run, MESHWRIGHT, options.match, None, options.timeout)
    compared = [
        test
        for test, result in run.journal(MESHWRIGHT).results().items()
        if result.is_final
        and (options.xla == "all" or result.outcome not in (Outcome.PASSED, Outcome.ELSEWHERE))
    ]
    complete(run, XLA, options.match, compared, options.timeout)


def main() -> int:
    options = parse_arguments()
    runs = plan_runs(options)
    if not options.report:
        for run in runs:
            measure(run, options)
    tallies = [report.tally(run, options.match) for run in runs]
    if options.verbose:
        report.print_details(tallies)
    report.print_kinds(tallies)
    report.print_counts(tallies)
    measured = [each for each in tallies if each.passed or each.failures]
    short = any(each.crashes or each.percent < options.require for each in measured)
    return 1 if short or not measured else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("interrupted; the same command goes on from here")
