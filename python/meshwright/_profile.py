"""Timing the kernels that run. docs/profiling.md defines each figure."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from meshwright import _plugin
from meshwright._report import Source, build_record


@dataclass(frozen=True)
class TimedKernel:
    """The steps of a program that do the same for the same line, as those of repeated layers do."""

    program: str
    kind: str
    ops: tuple[str, ...]
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    source: Source | None
    calls: int
    seconds: float
    """Of all calls."""
    operations: int
    bytes: int
    """Like `operations`, of one call."""
    gflops: float
    gigabytes_per_second: float
    share_of_limit: float
    bound: str
    """`"arithmetic"` or `"memory"`: the limit that it comes nearer to."""


class Profile:
    """Where the time went. It is filled when its `with` block ends, and prints as a table."""

    def __init__(self) -> None:
        self.kernels: list[TimedKernel] = []
        """Slowest first."""
        self.runs = 0
        self.seconds = 0.0
        self._texts = ("The profile is still being taken.",) * 2
        self._trace: str | None = None

    def to_text(self, *, all_rows: bool = False) -> str:
        """Only the slowest kernels are listed, unless `all_rows` is set."""
        return self._texts[all_rows].rstrip("\n")

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline of each device, which Perfetto opens."""
        if self._trace is None:
            raise RuntimeError("save the trace after the `with` block of the profile")
        Path(path).write_text(self._trace, encoding="utf-8")

    def __repr__(self) -> str:
        return self.to_text()

    def _fill(self, document: str, brief_text: str, complete_text: str, trace: str) -> None:
        fields = json.loads(document)
        self.kernels = [build_record(TimedKernel, each) for each in fields["kernels"]]
        self.runs, self.seconds = fields["runs"], fields["seconds"]
        self._texts, self._trace = (brief_text, complete_text), trace


@contextlib.contextmanager
def recording(start: Callable[[], None], stop: Callable[[], list[str]]) -> Iterator[Profile]:
    result = Profile()
    start()
    try:
        yield result
    finally:
        result._fill(*stop())


def profile() -> contextlib.AbstractContextManager[Profile]:
    """Times every kernel that JAX runs on Meshwright during a `with` block, on any thread.

    It waits for the work under way at both ends. Compilation is not counted.
    """
    return recording(_plugin.start_profile, _plugin.stop_profile)
