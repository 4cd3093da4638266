"""Runs one of JAX's test files in this process. The request is JSON on standard input."""

import collections
import faulthandler
import gc
import importlib.util
import json
import re
import sys
import traceback
import unittest
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
from jax._src import compiler, test_util
from scripts.jax_tests.journal import Journal, Outcome, Result

DETAIL_LIMIT = 6000
# JAX keeps megabytes of IR for each program that it has compiled.
PROGRAMS_KEPT = 400


class Recorder(unittest.TestResult):
    def __init__(self, journal: Journal, platform: str) -> None:
        super().__init__()
        self.journal, self.platform = journal, platform
        self.compilations = count_compilations()
        self.programs_kept = 0
        self.result = Result()
        self.unstarted: list[str] = []

    def startTest(self, test: unittest.TestCase) -> None:
        name = name_of(test)
        self.settle_tests_before(name)
        self.journal.record(name, Result(Outcome.STARTED))
        self.result = Result()
        self.compilations.clear()

    def stopTest(self, test: unittest.TestCase) -> None:
        self.programs_kept += self.compilations.total()
        if self.programs_kept > PROGRAMS_KEPT:
            self.programs_kept = 0
            jax.clear_caches()
            gc.collect()
        self.journal.record(name_of(test), self.result)

    def settle_tests_before(self, name: str | None) -> None:
        """If the set-up of a class fails or skips, its tests never start, and share its result."""
        while self.unstarted and (first := self.unstarted.pop(0)) != name:
            self.journal.record(first, self.result)

    def addSuccess(self, test: unittest.TestCase) -> None:
        elsewhere = self.compilations and self.platform not in self.compilations
        self.result = Result(Outcome.ELSEWHERE if elsewhere else Outcome.PASSED)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        if self.result.outcome != Outcome.FAILED or not isinstance(test, unittest.TestCase):
            self.result = Result(Outcome.SKIPPED, reason)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        error = err[1]
        trace = "".join(traceback.format_exception(error))[-DETAIL_LIMIT:]
        reason = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]
        self.result = Result(Outcome.FAILED, reason, f"{test}\n{trace}")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addError(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addError(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.result = Result(Outcome.PASSED)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.result = Result(Outcome.FAILED, "it was expected to fail")


def count_compilations() -> collections.Counter[str]:
    """A count by platform, which stays up to date."""
    counts: collections.Counter[str] = collections.Counter()
    original = compiler.compile_or_get_cached

    def counted(backend: Any, *args: Any, **kwargs: Any) -> Any:
        counts[backend.platform] += 1
        return original(backend, *args, **kwargs)

    compiler.compile_or_get_cached = counted
    return counts


def name_of(test: unittest.TestCase) -> str:
    return f"{type(test).__name__}.{test._testMethodName}"


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from flatten(each)
        else:
            yield each


def import_file(path: Path) -> ModuleType:
    """Leaves `sys.path` alone, so that `jax` is the installed one and not the checkout's."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    request = json.load(sys.stdin)
    journal, platform = Journal(Path(request["journal"])), request["platform"]
    faulthandler.enable()
    # Skips, tolerances and dtypes follow this setting. Where programs run does not.
    jax.config.update("jax_test_dut", "cpu")
    module = import_file(Path(request["file"]))
    jax.config.parse_flags_with_absl()
    if jax.default_backend() != platform:
        sys.exit(f"the default back end is {jax.default_backend()}, and not {platform}")

    suite = test_util.JaxTestLoader().loadTestsFromModule(module)
    tests = {name_of(test): test for test in flatten(suite)}
    if list(tests) != list(journal.results()):
        journal.list_tests(list(tests))
    wanted = set(tests if request["tests"] is None else request["tests"])
    recorder = Recorder(journal, platform)
    recorder.unstarted = [
        name
        for name, result in journal.results().items()
        if name in wanted and not result.is_final and re.search(request["pattern"], name)
    ]
    # Otherwise each collection walks through every test case.
    gc.freeze()
    # As in JAX's own configuration of pytest.
    warnings.simplefilter("error")
    unittest.TestSuite(tests[name] for name in recorder.unstarted).run(recorder)
    recorder.settle_tests_before(None)


if __name__ == "__main__":
    main()
