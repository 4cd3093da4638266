"""Keeps a test file running to its end, in one worker after another if they crash or hang."""

import dataclasses
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from scripts.jax_tests.journal import Journal, Outcome, Result

ROOT = Path(__file__).resolve().parents[2]
MESHWRIGHT, XLA = "meshwright", "cpu"
LOG_LIMIT = 6000


@dataclasses.dataclass(frozen=True)
class Run:
    """A test file, and all that decides which tests it has."""

    name: str
    file: Path
    x64: bool
    devices: int
    cases: int
    folder: Path

    def journal(self, platform: str) -> Journal:
        bits = 64 if self.x64 else 32
        stem = f"{self.name}.x{bits}.{self.devices}-devices.{self.cases}-cases"
        return Journal(self.folder / f"{stem}.{platform}.jsonl")

    def environment(self, platform: str) -> dict[str, str]:
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("JAX_")}
        return inherited | {
            "JAX_PLATFORMS": platform,
            "JAX_ENABLE_X64": str(int(self.x64)),
            "JAX_NUM_GENERATED_CASES": str(self.cases),
            "JAX_NUM_CPU_DEVICES": str(self.devices),
            "MESHWRIGHT_DEVICES": str(self.devices),
            # Some cases are drawn from sets, and must have the same numbers in every process.
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(ROOT)])),
        }


def devices_requested_by(file: Path) -> int:
    request = re.search(r"^jtu\.request_cpu_devices\((\d+)\)", file.read_text(), re.MULTILINE)
    return int(request[1]) if request else 1


def complete(
    run: Run, platform: str, pattern: str, tests: Sequence[str] | None, timeout: int
) -> None:
    """Gives a result to each test that lacks one, matches `pattern` and is among `tests`."""
    journal = run.journal(platform)
    request = {
        "file": str(run.file),
        "journal": str(journal.path),
        "platform": platform,
        "pattern": pattern,
        "tests": tests,
    }
    while _has_work(journal, pattern, tests):
        size = journal.size()
        fault = _run_worker(json.dumps(request), run.environment(platform), journal, timeout)
        if fault is None:
            return
        # A fault while the process exits goes against the last test too.
        culprit = journal.last_test_since(size)
        if culprit is None:
            sys.exit(f"{fault.detail}\n{run.file} could not be loaded on {platform}")
        journal.record(culprit, fault)


def _has_work(journal: Journal, pattern: str, tests: Sequence[str] | None) -> bool:
    results = journal.results()
    if not results:
        return tests is None or bool(tests)
    return any(
        test in results and not results[test].is_final and re.search(pattern, test)
        for test in (results if tests is None else tests)
    )


def _run_worker(
    request: str, environment: dict[str, str], journal: Journal, timeout: int
) -> Result | None:
    """What went wrong with the process, if anything."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        with tempfile.TemporaryFile("w+") as source:
            source.write(request)
            source.seek(0)
            command = [sys.executable, "-m", "scripts.jax_tests.worker"]
            worker = subprocess.Popen(
                command, stdin=source, stdout=log, stderr=log, cwd=folder, env=environment
            )
        try:
            ended = _wait_while_it_writes(worker, journal, timeout)
        finally:
            worker.kill()
            worker.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_LIMIT))
        detail = log.read().decode(errors="replace")
    status = worker.returncode
    if not ended:
        return Result(Outcome.HUNG, f"no result after {timeout} s", detail)
    if status == 0 and not _stopped_in_a_test(journal):
        return None
    cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    return Result(Outcome.CRASHED, cause, detail)


def _stopped_in_a_test(journal: Journal) -> bool:
    last = journal.results().get(journal.last_test_since(0) or "")
    return last is not None and last.outcome == Outcome.STARTED


def _wait_while_it_writes(worker: "subprocess.Popen[bytes]", journal: Journal, limit: int) -> bool:
    # Counting waits, and not reading a clock, leaves out the time for which the job is suspended.
    size, silent_seconds = journal.size(), 0
    # Loading a large file may take longer than any one of its tests is allowed.
    allowed = max(limit, 300)
    while silent_seconds < allowed:
        try:
            worker.wait(1)
        except subprocess.TimeoutExpired:
            silent_seconds += 1
            if journal.size() != size:
                size, silent_seconds, allowed = journal.size(), 0, limit
        else:
            return True
    return False
