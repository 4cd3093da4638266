"""Ops that compute shapes, and that move, select or place elements."""

import numpy as np
import tensorflow as tf
from tensorflow import raw_ops as ops

from .graph import Case, apply, each


def shapes(g):
    x = g.floats(2, 3, 4)
    yield each("Shape Size Rank", x), ops.ShapeN(input=[x, x[0]], out_type=tf.int64)
    for a, b in ([1, 3, 1], [1, 3, 1]), ([1, 3, 1], [3, 1]), ([1, 3, 1], [1, 1, 4]), ([0], [1]):
        yield each("BroadcastArgs BroadcastGradientArgs", a, b)
    yield ops.ConcatOffset(concat_dim=-1, shape=[[2, 3], [2, 5], [2, 1]])
    yield ops.InvertPermutation(x=[2, 0, 1]), ops.ListDiff(x=[5, 1, 7, 1, 2], y=[1, 9])
    for bounds in (3, 18, 4), (5, -4, -3), (2, 2, 1), (-(2**31), 2**31 - 1, 2**30), (0.0, 1.0, 0.1):
        yield apply("Range", *bounds)
    yield [apply("LinSpace", g.given(-1.0), 0.7, count) for count in (1, 6)]
    yield tf.range(2**62, 2**62 + 3, dtype=tf.int64)
    # Without static shapes, gradients are built with the arithmetic of shapes.
    unknown = tf.compat.v1.placeholder_with_default(x, None)
    loss = tf.reduce_prod(tf.reduce_mean(tf.concat([unknown, unknown * 2], 1), -1), 0)
    yield tf.gradients(tf.reduce_max(loss * g.floats(2, 1), 1), x)


def movement(g):
    x, ones = g.floats(2, 3, 4), g.integers(1, 3, 1)
    yield apply("Reshape", x, [-1, 6]), apply("Reshape", g.floats(0, 6), [0, -1, 2])
    yield apply("ExpandDims", x, -1), apply("Squeeze", ones), apply("Squeeze", ones, [-1])
    yield apply("Transpose", x, [2, 0, 1]), apply("ConjugateTranspose", g.complexes(2, 3), [1, 0])
    yield apply("ReverseV2", x, [-1, 0]), apply("Reverse", x, [False, True, True])
    yield apply("BroadcastTo", ones, [2, 2, 3, 4])
    yield apply("Tile", x, [2, 1, 3]), apply("Tile", ones, [2, 2, 1]), apply("Tile", x, [1, 0, 1])
    parts = [x, g.floats(2, 0, 4), g.floats(2, 1, 4)]
    yield apply("Concat", 1, parts), apply("ConcatV2", parts, -2)
    yield apply("Pack", [x, x * 2], -2), apply("Unpack", x, 3, 1)
    yield apply("Split", 2, x, 2), apply("SplitV", x, [1, -1, 0], -1, 3)
    yield apply("Roll", x, g.given([1, -6, 5]), [0, 2, 0])

    margins = [[0, 1], [2, 1], [0, 0]]
    yield apply("Pad", x, margins), apply("PadV2", x, margins, g.given(7.0))
    for mode in "REFLECT", "SYMMETRIC":
        mirrored = apply("MirrorPad", x, margins, mode)
        yield mirrored, apply("MirrorPadGrad", g.like(mirrored), margins, mode)
    images, square = g.floats(4, 4, 6, 8), [[1, 1], [0, 2]]
    yield each("SpaceToBatch BatchToSpace", images, square, 2)
    yield apply("SpaceToBatchND", images, [3, 2], square), apply("SpaceToBatchND", x, [2], [[1, 0]])
    yield apply("BatchToSpaceND", g.floats(12, 2, 3, 2), [3, 2], square)
    for name in "DepthToSpace", "SpaceToDepth":
        last = apply(name, images, 2)
        first = apply(name, tf.transpose(images, [0, 3, 1, 2]), 2, "NCHW")
        yield last, Case(first, tf.transpose(last, [0, 3, 1, 2]))


def slices(g):
    x, i, back = g.floats(4, 5, 6), g.given(2), g.given(-1, np.int64)
    yield apply("Slice", x, [1, 0, 2], [2, -1, 0]), apply("Slice", x, [1, 0, 2], [2, -1, 3])
    yield apply("Slice", x, g.given([2, 1, 0]), [2, 3, 6]), apply("Slice", x, [i, 1, 0], [1, -1, 2])
    s = np.s_
    for subscript in [
        s[1],
        s[-1, ..., None],
        s[None, 1:3, ::2],
        s[::-1, 4:0:-3, -100:100],
        s[..., 5:2],
        s[-2::-5, :, -3],
        s[i],
        s[:, back],
        s[1:, i, ::-2],
        s[i - 3, ..., i],
    ]:
        part = x[subscript]
        options = {
            name: part.op.get_attr(name) for name in part.op.node_def.attr if name.endswith("_mask")
        }
        bounds = part.op.inputs[1:]
        shape = tf.cast(tf.shape(x), bounds[0].dtype)
        yield part, apply("StridedSliceGrad", shape, *bounds, part * 2, **options)
        yield apply("TensorStridedSliceUpdate", x, *bounds, part * 3, **options)
    yield apply("TensorStridedSliceUpdate", x, [1], [3], [1], g.floats(1, 6))


def gathers(g):
    x, rows = g.floats(3, 4, 5), g.integers(3, 2, low=0, high=3)
    yield apply("Gather", x, rows), apply("GatherV2", x, g.given(1, np.int64), -1)
    yield apply("GatherV2", x, rows, 1), apply("GatherV2", x, rows, 2, batch_dims=1)
    yield apply("GatherV2", x, rows, 1, batch_dims=-1), apply("GatherV2", x, rows[:0], 0)
    yield apply("GatherNd", x, rows), apply("GatherNd", x, [2, 3, 4])
    yield apply("GatherNd", x, rows[:, :0])
    yield apply("GatherNd", x, g.given([[0, 4], [1, 1], [-1, 0]]), bad_indices_policy="IGNORE")
    hot = g.given([[0, -1], [3, 2]])
    yield apply("OneHot", hot, 3, 2.0, g.given(-1.0)), apply("OneHot", hot, 4, True, False, axis=1)
    yield apply("OneHot", g.given([255, 1], np.uint8), 300, 1, 0)
    data = [g.floats(2, 1, 2), g.floats(2), g.floats(2, 2)]
    yield apply("DynamicStitch", [[[3], [0]], 1, [3, 5]], data)
    yield apply("ParallelDynamicStitch", [[[3], [0]], 1, [4, 2]], data)
    ascending = g.given([[-5, -5, 0, 1, 1, 1, 8], [-9, -3, 2, 2, 4, 6, 6]])
    yield each("LowerBound UpperBound", ascending, g.given([range(-10, 10)] * 2))
    yield apply("ReverseSequence", x, g.given([3, 0, 1, 2, 3]), seq_dim=0, batch_dim=2)


def scatters(g):
    x, places, updates = g.floats(3, 4, 2), g.given([[0, 1], [2, 3], [0, 1]]), g.floats(3, 2)
    yield apply("ScatterNd", places, updates, [3, 4, 2])
    kinds = "Add Sub Max Min Update"
    yield [apply(f"TensorScatter{kind}", x, places, updates) for kind in kinds.split()]
    yield apply("TensorScatterAdd", x, places + 1, updates, bad_indices_policy="IGNORE")
    reducers = " ".join(f"UnsortedSegment{kind}" for kind in ["Sum", "Prod", "Max", "Min"])
    yield each(reducers, x, g.given([2, -1, 2]), 4)
    yield each(reducers, g.integers(3, 4), g.integers(3, 4, low=0, high=3, dtype=np.int64), 4)


def diagonals(g):
    x = g.floats(2, 3, 4)
    yield apply("MatrixBandPart", x, 1, -1), apply("MatrixBandPart", x, g.given(0), g.given(1))
    yield each("MatrixDiag MatrixDiagPart", x), apply("MatrixSetDiag", x, g.floats(2, 3))
    yield apply("Diag", x[0]), apply("DiagPart", g.floats(2, 3, 2, 3))
    for version, band, options in [
        ("V2", 1, {}),
        ("V2", [-1, 2], {}),
        ("V3", [-2, 2], {}),
        ("V3", [-2, 3], {"align": "LEFT_RIGHT"}),
        ("V3", [-2, -1], {"align": "RIGHT_RIGHT"}),
    ]:
        part = apply("MatrixDiagPart" + version, x, band, 9.0, **options)
        yield part, apply("MatrixSetDiag" + version, x, part * 2, band, **options)
        for size in (3, 4), (-1, -1):
            yield apply("MatrixDiag" + version, part, band, *size, 7.0, **options)


FAMILIES = [shapes, movement, slices, gathers, scatters, diagonals]
