"""What `explain` returns. docs/explain.md defines each field."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    """The innermost line of the user's own code."""

    file: str
    line: int
    column: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Array:
    """An argument, a result, or the values of one line that lie alike."""

    name: str
    shape: str
    shard: str
    layout: tuple[tuple[str, ...], ...]
    """The mesh axes that divide each dimension, major first."""
    unreduced: tuple[str, ...]
    donated: bool
    source: Source | None
    mesh: int
    """A position in `Report.meshes`, or 0 if that is empty."""


@dataclass(frozen=True)
class _Step:
    kind: str
    step: int
    """Its place among the kernels and collectives, in the order of the program."""
    executions: int | None
    """How often it runs in one call; `None` inside a loop of unknown length."""
    conditional: bool
    """Whether it is in a branch, so that `executions` is only the most."""
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    mesh: int


@dataclass(frozen=True)
class Kernel(_Step):
    ops: tuple[str, ...]
    sources: tuple[Source, ...]
    operations: int
    """The arithmetic of one execution."""
    bytes: int
    """What one execution must read and write at the least."""


@dataclass(frozen=True)
class Cause:
    source: Source | None
    reason: str
    fallback: bool


@dataclass(frozen=True)
class Collective(_Step):
    combiner: str
    axes: tuple[str, ...]
    group_size: int
    bytes: int
    """What the busiest device receives in one execution."""
    overlapped: bool
    fallback: bool
    """Whether it replicates an array because an op could not be divided as the array was."""
    causes: tuple[Cause, ...]
    """There are several if independent collectives were combined into this one."""

    @property
    def source(self) -> Source | None:
        """That of the first cause."""
        return self.causes[0].source

    @property
    def reason(self) -> str:
        """Those of all causes."""
        return "; ".join(dict.fromkeys(cause.reason for cause in self.causes))


@dataclass(frozen=True)
class Buffer:
    role: str
    name: str
    shape: str
    bytes: int
    source: Source | None


@dataclass(frozen=True)
class Memory:
    """That of each device."""

    argument_bytes: int
    result_bytes: int
    constant_bytes: int
    temporary_bytes: int
    timeline: tuple[int, ...] = field(repr=False)
    """For each step, the bytes of the temporary arrays that are live."""
    staging_bytes: int
    filed_bytes: int
    """Of the arguments and results that a budget leaves on file."""
    spill_bytes: int
    loaded_bytes: int
    stored_bytes: int
    spill_timeline: tuple[int, ...] = field(repr=False)
    largest_buffers: tuple[Buffer, ...]


@dataclass(frozen=True)
class Transfer:
    """An array that goes from one mesh to another."""

    sender: int
    receiver: int
    """Like `sender`, a position in `Report.meshes`."""
    step: int
    executions: int | None
    conditional: bool
    shape: str
    sent_layout: tuple[tuple[str, ...], ...]
    received_layout: tuple[tuple[str, ...], ...]
    bytes: int
    """What the busiest device receives in one execution."""
    source: Source | None
    reason: str


@dataclass(frozen=True)
class Mesh:
    """One of several, and its part of the program."""

    axes: dict[str, int]
    devices: tuple[int, ...]
    order: str
    """Its sends and receives, among its other steps."""
    schedules: tuple[str, ...]
    """For each stage of a pipeline that it runs, the order of that stage's microbatches."""
    peak_bytes: int
    memory: Memory


class Report:
    """What the compiler decided for a function. It prints as tables, and a notebook draws it."""

    def __init__(
        self, document: str, brief_text: str, complete_text: str, element: str, page: str
    ) -> None:
        self._element, self._page = element, page
        self._document, self._texts = document, (brief_text, complete_text)
        fields = json.loads(document)
        self.name: str = fields["name"]
        self.devices: int = fields["devices"]
        self.mesh: dict[str, int] = _sizes(fields["mesh"])
        self.arguments: list[Array] = [build_record(Array, each) for each in fields["arguments"]]
        self.results: list[Array] = [build_record(Array, each) for each in fields["results"]]
        self.values: list[Array] = [build_record(Array, each) for each in fields["values"]]
        self.kernels: list[Kernel] = [build_record(Kernel, each) for each in fields["kernels"]]
        self.collectives: list[Collective] = [
            build_record(Collective, each) for each in fields["collectives"]
        ]
        self.transfers: list[Transfer] = [
            build_record(Transfer, each) for each in fields["transfers"]
        ]
        self.meshes: list[Mesh] = [
            replace(build_record(Mesh, {**each, "axes": None}), axes=_sizes(each["axes"]))
            for each in fields["meshes"]
        ]
        self.memory: Memory = build_record(Memory, fields["memory"])
        self.peak_bytes: int = fields["peak_bytes"]

    def to_text(self, *, all_rows: bool = False) -> str:
        """Long tables keep only their largest rows, unless `all_rows` is set."""
        return self._texts[all_rows].rstrip("\n")

    def to_json(self) -> str:
        """What `meshwright explain --json` prints."""
        return self._document

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """A web page that needs no other file. It is also written to `path`, if that is given."""
        if path is not None:
            Path(path).write_text(self._page, encoding="utf-8")
        return self._page

    def _repr_html_(self) -> str:
        return self._element

    def __repr__(self) -> str:
        return self.to_text()


_RECORDS = {
    "source": Source,
    "sources": Source,
    "causes": Cause,
    "largest_buffers": Buffer,
    "memory": Memory,
}


def _sizes(axes: list[dict[str, Any]]) -> dict[str, int]:
    return {axis["name"]: axis["size"] for axis in axes}


def build_record(record: Any, value: Any) -> Any:
    """Makes JSON's objects records, and its arrays tuples."""
    if isinstance(value, dict):
        return record(
            **{name: build_record(_RECORDS.get(name), each) for name, each in value.items()}
        )
    if isinstance(value, list):
        return tuple(build_record(record, each) for each in value)
    return value
