"""The record of one test file on one platform: a line of JSON for each event, as it happens."""

import dataclasses
import enum
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

FORMAT = 1


class Outcome(enum.StrEnum):
    PENDING = "pending"
    STARTED = "started"
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    CRASHED = "crashed"
    HUNG = "hung"
    # It passed, but all that it compiled was for another platform.
    ELSEWHERE = "elsewhere"


@dataclasses.dataclass(frozen=True)
class Result:
    outcome: Outcome = Outcome.PENDING
    reason: str = ""
    detail: str = ""

    @property
    def is_final(self) -> bool:
        return self.outcome not in (Outcome.PENDING, Outcome.STARTED)


@dataclasses.dataclass(frozen=True)
class Journal:
    path: Path

    def list_tests(self, tests: Sequence[str]) -> None:
        self._append({"format": FORMAT, "tests": tests})

    def record(self, test: str, result: Result) -> None:
        self._append({"test": test, **dataclasses.asdict(result)})

    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def results(self) -> dict[str, Result]:
        """The latest result of each test of the latest listing."""
        tests: list[str] = []
        latest = {}
        for event in self._events():
            if "tests" not in event:
                latest[event["test"]] = Result(
                    Outcome(event["outcome"]), event["reason"], event["detail"]
                )
            elif event["format"] == FORMAT:
                tests = event["tests"]
            else:
                raise SystemExit(f"{self.path} is in another format; remove it to start afresh")
        return {test: latest.get(test, Result()) for test in tests}

    def last_test_since(self, size: int) -> str | None:
        tests = [event["test"] for event in self._events(size) if "test" in event]
        return tests[-1] if tests else None

    def _events(self, offset: int = 0) -> list[Any]:
        if not self.path.exists():
            return []
        events = []
        for line in self.path.read_bytes()[offset:].splitlines():
            try:
                events.append(json.loads(line))
            except json.JSONDecodeError:
                continue  # Its writer was killed.
        return events

    def _append(self, event: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # The newline comes first, so that it also ends a line that was cut short.
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(event))
