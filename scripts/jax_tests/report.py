"""Compares the two platforms' journals, and prints counts by file and failures by kind."""

import collections
import dataclasses
import re
from collections.abc import Sequence

from scripts.jax_tests.journal import Outcome, Result
from scripts.jax_tests.supervisor import MESHWRIGHT, XLA, Run

FAULTS = (Outcome.CRASHED, Outcome.HUNG)
FAMILIES_SHOWN = 8


@dataclasses.dataclass
class Tally:
    run: Run
    passed: int = 0
    failures: dict[str, Result] = dataclasses.field(default_factory=dict)
    not_on_xla: int = 0
    elsewhere: int = 0
    pending: int = 0

    @property
    def percent(self) -> float:
        return 100 * self.passed / max(1, self.passed + len(self.failures))

    @property
    def crashes(self) -> int:
        return sum(result.outcome in FAULTS for result in self.failures.values())


def tally(run: Run, pattern: str) -> Tally:
    counts, references = Tally(run), run.journal(XLA).results()
    for test, ours in run.journal(MESHWRIGHT).results().items():
        if not re.search(pattern, test):
            continue
        reference = references.get(test, Result())
        if not ours.is_final:
            counts.pending += 1
        elif ours.outcome == Outcome.ELSEWHERE:
            counts.elsewhere += 1
        # A crash counts whatever XLA does.
        elif ours.outcome in FAULTS:
            counts.failures[test] = ours
        elif reference.is_final and reference.outcome != Outcome.PASSED:
            counts.not_on_xla += 1
        elif ours.outcome == Outcome.PASSED:
            counts.passed += 1
        else:
            counts.failures[test] = ours
    return counts


def kind_of(result: Result) -> str:
    """The reason without what varies between cases: types, shapes and numbers."""
    reason = re.sub(r"tensor<\S*>|\[[^\]]*\]|\S*\.py[:\d]*", "_", result.reason)
    reason = re.sub(r"\b\d[\d.e+-]*", "N", reason)
    return f"{result.outcome}: {reason[:160]}"


def print_counts(tallies: Sequence[Tally]) -> None:
    headings = ["x64", "Devices", "Passed", "Failed", "Share", "Crashes"]
    headings += ["Not on XLA", "Only XLA ran", "Not run"]
    width = max(len(each.run.name) for each in tallies)
    print("  ".join(["File".ljust(width), *(heading.rjust(6) for heading in headings)]))
    for each in tallies:
        # Rounded down, so that only a full score reads 100.
        share = f"{int(each.percent * 10) / 10}%"
        cells = ["on" if each.run.x64 else "off", each.run.devices, each.passed, len(each.failures)]
        cells += [share, each.crashes, each.not_on_xla, each.elsewhere, each.pending]
        columns = zip(cells, headings, strict=True)
        padded = [str(cell).rjust(max(6, len(heading))) for cell, heading in columns]
        print("  ".join([each.run.name.ljust(width), *padded]))


def print_kinds(tallies: Sequence[Tally]) -> None:
    kinds: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for each in tallies:
        for test, result in each.failures.items():
            kinds[kind_of(result)][f"{each.run.name}: {test.rstrip('0123456789')}"] += 1
    for kind, families in sorted(kinds.items(), key=lambda item: -item[1].total()):
        print(f"{families.total():5}  {kind}")
        for family, count in families.most_common(FAMILIES_SHOWN):
            print(f"{count:12}  {family}")
        if len(families) > FAMILIES_SHOWN:
            print(f"{'':12}  and {len(families) - FAMILIES_SHOWN} more")


def print_details(tallies: Sequence[Tally]) -> None:
    for each in tallies:
        for test, result in each.failures.items():
            x64 = "on" if each.run.x64 else "off"
            print(f"==== {each.run.name}: {test}, x64 {x64}: {result.outcome}: {result.reason}")
            print(result.detail)
