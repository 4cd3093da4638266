"""GraphDefs of any size, in the shapes that make a careless clustering algorithm quadratic."""

import random
from collections.abc import Callable
from typing import Any

from tensorflow.core.framework import graph_pb2, types_pb2

FLOAT, BOOL = types_pb2.DT_FLOAT, types_pb2.DT_BOOL


class Builder:
    def __init__(self, nodes: int) -> None:
        self.graph = graph_pb2.GraphDef()
        self.nodes = nodes
        self.x = self.add("Placeholder", dtype=FLOAT)

    def below(self, share: float = 1.0) -> bool:
        return len(self.graph.node) < share * self.nodes

    def add(self, op: str, *inputs: str, **types: Any) -> str:
        node = self.graph.node.add(name=f"{op}_{len(self.graph.node)}", op=op, input=inputs)
        for name, dtype in (types or ({"T": FLOAT} if op != "NoOp" else {})).items():
            node.attr[name].type = dtype
        return str(node.name)

    def conditional(self, x: str, predicate: str) -> str:
        switch = self.add("Switch", x, predicate)
        merge = self.add("Merge", self.add("Sin", switch), self.add("Cos", f"{switch}:1"))
        self.graph.node[-1].attr["N"].i = 2
        return merge

    def through_strings(self, x: str) -> str:
        return self.add("StringToNumber", self.add("AsString", x), out_type=FLOAT)


def chain(build: Builder) -> None:
    x = build.x
    while build.below():
        x = build.add("Sin", x)


def shared_constant(build: Builder) -> None:
    """Cloning the constant doubles the graph."""
    x, half = build.x, build.add("Const", dtype=FLOAT)
    value = build.graph.node[-1].attr["value"].tensor
    value.dtype = FLOAT
    value.float_val.append(0.5)
    while build.below():
        x = build.add("Mul", x, half)


def wide(build: Builder) -> None:
    """One node feeds all of a layer, which one node then sums."""
    hub, layer = build.add("Sin", build.x), []
    while build.below():
        layer.append(build.add("Cos", build.add("Sin", hub)))
    build.add("AddN", *layer)
    build.graph.node[-1].attr["N"].i = len(layer)


def tangled(build: Builder) -> None:
    """Random edges, with a tenth of the nodes unfit for clusters."""
    choose, values = random.Random(0), [build.x]
    while build.below():
        x = build.add("AddV2", choose.choice(values[-100:]), choose.choice(values))
        values.append(build.through_strings(x) if choose.random() < 0.05 else x)


def variables(build: Builder) -> None:
    """Each variable is read, updated, and read again."""
    x, reads = build.x, []
    while build.below(3 / 7):
        handle = build.add("VarHandleOp", dtype=FLOAT)
        x = build.add("Mul", x, build.add("ReadVariableOp", handle, dtype=FLOAT))
        reads.append(handle)
    total = build.x
    for handle in reversed(reads):
        x = build.add("Sin", x)
        update = build.add("AssignSubVariableOp", handle, x, dtype=FLOAT)
        value = build.add("ReadVariableOp", handle, f"^{update}", dtype=FLOAT)
        total = build.add("AddV2", total, value)


def conditionals(build: Builder) -> None:
    """A forward pass through conditionals, and a backward pass that uses each step's result."""
    x, saved = build.x, []
    while build.below(6 / 7):
        x = build.add("Tanh", build.conditional(x, build.add("Placeholder", dtype=BOOL)))
        saved.append(x)
    for value in reversed(saved):
        x = build.add("Mul", x, value)


def nested_conditionals(build: Builder) -> None:
    x, others = build.x, []
    while build.below(4 / 6):
        switch = build.add("Switch", x, build.add("Placeholder", dtype=BOOL))
        x = build.add("Sin", f"{switch}:1")
        others.append(build.add("Cos", switch))
    for other in reversed(others):
        merge = build.add("Merge", x, other)
        build.graph.node[-1].attr["N"].i = 2
        x = build.add("Tanh", merge)


def skip_connections(build: Builder) -> None:
    """Each long edge would make a cycle, by way of all that it skips."""
    x, saved = build.x, []
    while build.below(1 / 2):
        x = build.add("Sin", build.through_strings(x))
        saved.append(x)
    for value in reversed(saved):
        x = build.add("Mul", build.through_strings(x), value)


def stages(build: Builder) -> None:
    x = build.x
    while build.below():
        for _ in range(4):
            x = build.add("Sin", x)
        stage = build.graph.node.add(name=f"{x}_stage", op="Stage", input=[x])
        stage.attr["dtypes"].list.type.append(FLOAT)


SHAPES = (
    chain,
    shared_constant,
    wide,
    tangled,
    variables,
    conditionals,
    nested_conditionals,
    skip_connections,
    stages,
)


def generate(shape: Callable[[Builder], None], nodes: int) -> bytes:
    build = Builder(nodes)
    shape(build)
    return bytes(build.graph.SerializeToString())
