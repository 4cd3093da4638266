"""What the plugin has done."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from meshwright.tensorflow import _library

_MOST_REASONS = 2


@dataclass(frozen=True)
class Change:
    """How an input differs from what the cluster's previous program was compiled for."""

    input: str
    """The name of a function's argument, or of the node that computes the input."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"input '{self.input}' changed from {self.before} to {self.after}"


@dataclass(frozen=True)
class Compilation:
    cluster: str
    changes: tuple[Change, ...]
    """Empty for a cluster's first."""
    seconds: float
    error: str
    """Empty if it gave a program."""

    def __str__(self) -> str:
        cause = f" because {'; '.join(map(str, self.changes))}" if self.changes else ""
        if self.error:
            return f"failed to compile{cause}: {self.error}"
        return f"{'recompiled' if self.changes else 'compiled'} in {self.seconds:.2f} s{cause}"


@dataclass(frozen=True)
class Cluster:
    name: str
    ops: Mapping[str, int]
    """How many nodes of each op it has, apart from those that only connect others."""
    launches: int
    compilations: tuple[Compilation, ...]
    """Those that failed too."""
    fallbacks: Mapping[str, int]
    """How often TensorFlow ran the original ops instead, by reason."""

    def __str__(self) -> str:
        commonest = _listed(sorted(self.ops, key=lambda op: (-self.ops[op], op)), most=5)
        lines = [
            f"{self.name}: {_counted(sum(self.ops.values()), 'op')} ({commonest}), "
            f"{_counted(self.launches, 'launch', 'launches')}",
            *map(str, self.compilations),
            *(f"fell back {_counted(n, 'time')}: {why}" for why, n in self.fallbacks.items()),
        ]
        return "\n  ".join(lines)


@dataclass(frozen=True)
class LeftNodes:
    """The nodes of one op that stayed in TensorFlow for one reason."""

    op: str
    reason: str
    nodes: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.op} ({_listed(self.nodes, most=1)}): {self.reason}"


@dataclass(frozen=True, repr=False)
class Report:
    """A snapshot of everything since `enable`. Print it for an account in words."""

    details: tuple[Cluster, ...]
    """Each cluster, oldest first."""
    left: tuple[LeftNodes, ...]
    problems: tuple[str, ...]
    """The errors for which whole graphs were left as they were."""

    @property
    def clusters(self) -> int:
        return len(self.details)

    @property
    def launches(self) -> int:
        """The runs of compiled programs."""
        return sum(cluster.launches for cluster in self.details)

    @property
    def compilations(self) -> int:
        """The programs compiled."""
        return sum(not compilation.error for compilation in self._attempts())

    @property
    def recompilations(self) -> tuple[Compilation, ...]:
        """The compilations after each cluster's first, with the inputs that caused them."""
        return tuple(one for one in self._attempts() if one.changes and not one.error)

    @property
    def fallbacks(self) -> int:
        """The times that TensorFlow ran a cluster's original ops instead."""
        return sum(sum(cluster.fallbacks.values()) for cluster in self.details)

    def _attempts(self) -> Iterator[Compilation]:
        return (one for cluster in self.details for one in cluster.compilations)

    def _describe_left(self) -> Iterator[str]:
        for op, group in itertools.groupby(self.left, key=lambda one: one.op):
            commonest = sorted(group, key=lambda one: -len(one.nodes))
            yield from map(str, commonest[:_MOST_REASONS])
            if others := sum(len(one.nodes) for one in commonest[_MOST_REASONS:]):
                yield f"{op}: {others} more, for reasons that `left` gives"

    def __repr__(self) -> str:
        totals = (
            _counted(self.clusters, "cluster"),
            _counted(self.launches, "launch", "launches"),
            _counted(self.compilations, "compilation"),
            _counted(self.fallbacks, "fall-back"),
        )
        sections = [", ".join(totals), "\n".join(map(str, self.details))]
        if self.left:
            sections.append("\n  ".join(["Left to TensorFlow:", *self._describe_left()]))
        if self.problems:
            sections.append("\n  ".join(["Graphs left as they were:", *self.problems]))
        return "\n\n".join(filter(None, sections))


def report() -> Report:
    """Says what was clustered, launched and compiled, what stayed in TensorFlow, and why."""
    ledger = _library.ledger()
    return Report(
        details=tuple(map(_cluster, ledger.get("clusters", ()))),
        left=tuple(
            LeftNodes(one["op"], one["reason"], tuple(one["nodes"]))
            for one in ledger.get("left", ())
        ),
        problems=tuple(ledger.get("problems", ())),
    )


def _cluster(entry: Mapping[str, Any]) -> Cluster:
    name = entry["name"]
    compilations = tuple(
        Compilation(name, tuple(Change(**c) for c in one["changes"]), one["seconds"], one["error"])
        for one in entry["compilations"]
    )
    return Cluster(name, entry["ops"], entry["launches"], compilations, entry["fallbacks"])


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def _listed(names: Sequence[str], *, most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
