"""Programs for two replicas of two partitions, against the definitions in the specification."""

import numpy as np
import pytest
from importer import serialize

# By device: replica 0 with partitions 0 and 1, and then replica 1.
X = np.random.default_rng(0).integers(1, 9, (4, 4, 2)).astype("i4")
CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"
PARTITIONED = ', mhlo.spmd_output_sharding = "{manual}"'
GLOBAL = CHANNEL + ", use_global_device_ids"


def type_of(array):
    element = {"int32": "i32", "int64": "i64"}[array.dtype.name]
    return f"tensor<{''.join(f'{size}x' for size in array.shape[1:])}{element}>"


def table(name, rows):
    return f"{name} = dense<{rows}> : tensor<{len(rows)}x{len(rows[0])}xi64>"


def groups(rows, *more):
    return ", ".join([table("replica_groups", rows), *more])


def region(element="i32", *steps):
    lines = "\n".join(f"{step} : tensor<{element}>" for step in steps)
    return f"""({{ ^bb0(%u: tensor<{element}>, %v: tensor<{element}>):
        {lines}
        stablehlo.return %w : tensor<{element}> }})"""


ADD = region("i32", "%w = stablehlo.add %u, %v")
# Associative, but not commutative: the later number, unless that is 8.
LATER = region(
    "i32",
    "%c = stablehlo.constant dense<8>",
    "%e = stablehlo.compare EQ, %v, %c : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "%w = stablehlo.select %e, %u, %v : tensor<i1>,",
).replace(", : ", ", ")


def later(parts):
    result = parts[0]
    for part in parts[1:]:
        result = np.where(part == 8, result, part)
    return result


def within(device_groups, result_at):
    """`result_at` takes the members' inputs and a position. Devices in no group get zeros."""
    found = {d: result_at(X[g], p) for g in device_groups for p, d in enumerate(g)}
    zeros = np.zeros_like(next(iter(found.values())))
    return np.stack([found.get(device, zeros) for device in range(4)])


def total(parts, _):
    return parts.sum(0, dtype="i4")


def joined(parts, _):
    return np.concatenate(parts, 1)


CASES = {
    "across replicas": ("all_reduce", ADD, groups([[0, 1]]), within([[0, 2], [1, 3]], total)),
    "with partitions": (
        "all_gather",
        "",
        groups([[1, 0]], CHANNEL, "all_gather_dim = 1"),
        within([[2, 0, 3, 1]], joined),
    ),
    "by device": (
        "all_gather",
        "",
        groups([[3, 0], [1, 2]], GLOBAL, "all_gather_dim = 1"),
        within([[3, 0], [1, 2]], joined),
    ),
    "ragged": (
        "all_reduce",
        ADD,
        groups([[0, 1, 3], [2, -1, -1]], GLOBAL),
        within([[0, 1, 3], [2]], total),
    ),
    "promoted": (
        "all_reduce",
        region("i64", "%w = stablehlo.multiply %u, %v"),
        groups([[0, 1]], CHANNEL),
        within([[0, 1, 2, 3]], lambda parts, _: parts.prod(0, dtype="i8")),
    ),
    "any body": (
        "all_reduce",
        LATER,
        groups([[2, 0, 3, 1]], GLOBAL),
        within([[2, 0, 3, 1]], lambda parts, _: later(parts)),
    ),
    "any body, scattered": (
        "reduce_scatter",
        LATER,
        groups([[2, 0, 3, 1]], GLOBAL, "scatter_dimension = 0"),
        within([[2, 0, 3, 1]], lambda parts, p: later(parts)[p : p + 1]),
    ),
    "across partitions": (
        "all_to_all",
        "",
        groups([[1, 0]], CHANNEL, "split_dimension = 0, concat_dimension = 1, split_count = 2"),
        within([[1, 0], [3, 2]], lambda parts, p: joined(parts[:, 2 * p : 2 * p + 2], p)),
    ),
    "broadcast": (
        "collective_broadcast",
        "",
        groups([[1, 0]]),
        within([[2, 0], [3, 1]], lambda parts, _: parts[0]),
    ),
    "permute": (
        "collective_permute",
        "",
        table("source_target_pairs", [[1, 0]]) + ", " + CHANNEL,
        within([[1, 0], [3, 2]], lambda parts, p: parts[0] * p),
    ),
}


def program(body, result):
    return f"""module attributes {{mhlo.num_replicas = 2 : i32, mhlo.num_partitions = 2 : i32
        {PARTITIONED}}} {{
      func.func @main(%a: {type_of(X)}) -> {result} {{
        {body}
        return %r : {result}
    }} }}"""


def collective(op, body, attributes, result):
    text = f'%r = "stablehlo.{op}"(%a) {body} {{{attributes}}} : ({type_of(X)}) -> {result}'
    return program(text, result)


@pytest.mark.parametrize("name", CASES)
def test_collective(importer, name):
    op, body, attributes, expected = CASES[name]
    text = collective(op, body, attributes, type_of(expected))
    assert importer.run(text.encode(), X) == [expected.tobytes()]
    assert importer.run(serialize(text), X) == [expected.tobytes()]


@pytest.mark.parametrize(
    ("axes", "members"),
    [
        (['"y"', '"x"'], [[0, 4, 1, 5, 2, 6, 3, 7]]),
        (['"y", sub_axis_info = (1)2'], [[0, 2], [1, 3], [4, 6], [5, 7]]),
    ],
)
def test_groups_along_the_axes_of_a_mesh(importer, axes, members):
    listed = ", ".join(f"#stablehlo.axis_ref<name = {axis}>" for axis in axes)
    size, rows = len(members[0]), '[<@mesh, [{"x", "y"}, {}]>]'
    text = f"""module attributes {{mhlo.num_partitions = 8 : i32}} {{
      sdy.mesh @mesh = <["x"=2, "y"=4]>
      func.func @main(%a: tensor<8x1xi32>) -> tensor<8x{size}xi32> {{
        %r = sdy.manual_computation(%a) in_shardings={rows} out_shardings={rows}
            manual_axes={{"x", "y"}} (%b: tensor<1x1xi32>) {{
          %g = "stablehlo.all_gather"(%b) {{all_gather_dim = 1, {GLOBAL}, replica_groups =
              #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [{listed}]>}}
            : (tensor<1x1xi32>) -> tensor<1x{size}xi32>
          sdy.return %g : tensor<1x{size}xi32>
        }} : (tensor<8x1xi32>) -> tensor<8x{size}xi32>
        return %r : tensor<8x{size}xi32>
    }} }}"""
    expected = np.int32([group for device in range(8) for group in members if device in group])
    for source in (text.encode(), serialize(text, "1.17.0")):
        assert importer.run(source, np.arange(8, dtype="i4")) == [expected.tobytes()]


def test_numbers_of_replicas_and_partitions(importer):
    body = """%replica = stablehlo.replica_id : tensor<ui32>
        %partition = stablehlo.partition_id : tensor<ui32>
        %twice = stablehlo.add %replica, %replica : tensor<ui32>
        %r = stablehlo.add %twice, %partition : tensor<ui32>"""
    # `partition_id` is enough to show that it is the program of one partition.
    text = program(body, "tensor<ui32>").replace(PARTITIONED, "")
    assert importer.run(text.encode(), X) == [np.uint32(range(4)).tobytes()]


def test_replicas_of_a_sharded_program_have_a_row_each(importer):
    text = collective("all_reduce", ADD, groups([[0, 1]]), type_of(X))
    text = text.replace(PARTITIONED, "")
    assert importer.run(text.encode(), X[:2]) == [np.stack([X[0] + X[1]] * 2).tobytes()]


def transfer(received="tensor<4x2xi32>", channel=CHANNEL):
    pairs = table("source_target_pairs", [[0, 1]])
    return program(
        f"""%t = stablehlo.after_all : !stablehlo.token
        %s = "stablehlo.send"(%a, %t) {{{CHANNEL}, {pairs}}}
          : ({type_of(X)}, !stablehlo.token) -> !stablehlo.token
        %r, %u = "stablehlo.recv"(%s) {{{channel}, {pairs}}}
          : (!stablehlo.token) -> ({received}, !stablehlo.token)""",
        received,
    )


def test_sends_between_pairs(importer):
    expected = within([[0, 1], [2, 3]], lambda parts, p: parts[0] * p)
    assert importer.run(transfer().encode(), X) == [expected.tobytes()]


def gather(rows):
    attributes = groups(rows, GLOBAL, "all_gather_dim = 1")
    return collective("all_gather", "", attributes, "tensor<4x4xi32>")


REFUSED = {
    "needs device 4, but the program has only 4": gather([[0, 1], [2, 4]]),
    "nothing occurs twice": gather([[0, 1], [2, 1]]),
    "groups of one size that include every device": gather([[0, 1]]),
    "a size that 4 devices divide, not 2": collective(
        "reduce_scatter", ADD, groups([[0, 1]], CHANNEL, "scatter_dimension = 1"), type_of(X)
    ),
    "distinct targets": collective(
        "collective_permute", "", table("source_target_pairs", [[0, 1], [1, 1]]), type_of(X)
    ),
    "the type that its channel carries": transfer("tensor<9xi32>"),
    "nothing is sent": transfer(channel=CHANNEL.replace("handle = 1", "handle = 2")),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refuses(importer, message):
    assert message in importer.read(REFUSED[message].encode()).error
