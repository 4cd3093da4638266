"""Functions of elements, reductions and random numbers."""

import numpy as np
import tensorflow as tf
from tensorflow import raw_ops as ops

from .graph import Case, apply, each

NAN, INF = np.nan, np.inf
BF16 = tf.bfloat16.as_numpy_dtype
CORNERS = [NAN, INF, -INF, 0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, -2.5, 0.001, 6, 7.25, -20.5, 30]


def unary(g):
    x = g.given(CORNERS)
    yield each("Abs Neg Sign Floor Ceil Rint Round Square Sqrt Rsqrt Reciprocal Inv", x)
    yield each("Exp Expm1 Log Log1p Sigmoid Sin Cos Tan Tanh Sinh Cosh Erf Erfc Erfinv", x)
    yield each("Acos Acosh Asin Asinh Atan Atanh IsFinite IsInf IsNan", x)
    yield each("Lgamma Digamma BesselI1e", g.floats(9, low=0.1, high=9))
    yield each("Relu Relu6 Elu Selu Softplus Softsign LeakyRelu", x)
    yield ops.LeakyRelu(features=x, alpha=2.0)
    # The far tail, in relative terms.
    yield tf.math.log(ops.Erfc(x=g.given(np.linspace(0.5, 9, 200), np.float32)))
    yield each("Erfc Softplus", g.floats(9, dtype=np.float64))
    for narrow in np.float16, BF16:
        yield each("Exp Erfc Rsqrt Sigmoid Relu6", g.floats(9, low=0.1, dtype=narrow))
    yield each("Abs Neg Sign Square Round Invert PopulationCount Relu Relu6", g.integers(9))
    yield each("Real Imag Conj Angle ComplexAbs Exp Sqrt Square Sign Reciprocal", g.complexes(5))
    yield ops.LogicalNot(x=g.given([True, False]))
    yield ops.Bucketize(input=x, boundaries=[-1, 0, 0, 6])
    yield ops.Bucketize(input=g.integers(2, 3), boundaries=[-0.5, 3])


def binary(g):
    x, y = g.given([[corner] for corner in CORNERS]), g.given(CORNERS)
    yield each("Add AddV2 Sub Mul Div RealDiv DivNoNan MulNoNan Maximum Minimum Pow Atan2", x, y)
    yield each("FloorDiv FloorMod Mod TruncateMod TruncateDiv SquaredDifference", x, y)
    yield each("Xdivy Xlogy Xlog1py Equal NotEqual Less LessEqual Greater GreaterEqual", x, y)
    yield ops.ClipByValue(t=y, clip_value_min=-1.0, clip_value_max=g.given(2.0))
    yield ops.Complex(real=g.floats(3), imag=g.floats(2, 1))
    yield each("Mul RealDiv SquaredDifference Equal", g.complexes(2, 3), g.complexes(3))
    yield ops.ApproximateEqual(x=g.given([1.0, 1.0, 1.0]), y=[1.125, 1.25, 2], tolerance=0.25)
    yield each("Equal NotEqual", g.floats(2), g.floats(3), incompatible_shape_error=False)
    yield ops.AddN(inputs=[g.floats(3), g.floats(3), g.floats(3)])
    yield ops.AccumulateNV2(inputs=[g.floats(3), g.floats(3)], shape=[3])
    yield ops.Cross(a=g.floats(2, 3), b=g.floats(2, 3))
    yield ops.AddV2(x=g.floats(0, 3), y=g.floats(3))

    i, j = g.given([[-7], [7], [0], [6], [-(2**31)]]), g.given([2, -2, 3, -3, 1, 40])
    yield each("Div FloorDiv FloorMod Mod TruncateDiv TruncateMod Maximum Less", i, j)
    yield each("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", i, j)
    yield ops.Pow(x=g.integers(6), y=g.integers(6, low=0, high=5))
    small = g.given([[200], [7]], np.uint8), g.given([3, 9, 255], np.uint8)
    yield each("FloorDiv FloorMod RightShift LeftShift", *small)
    yield each("LogicalAnd LogicalOr", g.given([[True], [False]]), g.given([True, False]))

    rows, a, b = g.given([True, False]), g.floats(2, 2), g.floats(2, 2)
    yield each("Select SelectV2", rows, a, b)
    yield ops.Select(condition=g.given(False), x=a, y=b)
    yield ops.SelectV2(condition=a > 0, t=g.floats(3, 1, 1), e=1.0)


def gradients(g):
    grid = np.meshgrid(np.float32(CORNERS), np.float32([0, 1.5, -2, NAN]))
    x, gradient = (g.given(part) for part in grid)
    yield each("ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad", gradient, x)
    yield ops.LeakyReluGrad(gradients=gradient, features=x, alpha=0.3)
    yield each("TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad", x, gradient)
    z = g.complexes(4), g.complexes(4)
    yield each("TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad", *z)


def conversions(g):
    x = g.given([0.0, 1.0, 1.7, 2.5, 100.9, 1.00390625, 1.01171875, 1.0078])
    for target in tf.bool, tf.uint8, tf.int64, tf.half, tf.bfloat16, tf.double, tf.complex64:
        yield Case(ops.Cast(x=x, DstT=target), exact=True)
    yield ops.Cast(x=g.given([-1.7, -0.2]), DstT=tf.int32)
    for target in tf.half, tf.bfloat16:
        yield Case(ops.Cast(x=x, DstT=target, Truncate=True), exact=True)
    for target in tf.bool, tf.int8, tf.uint16, tf.uint64, tf.float32:
        yield ops.Cast(x=g.given([0, -1, 300, 2**31 - 1]), DstT=target)
    for target in tf.bool, tf.float32, tf.complex128:
        yield ops.Cast(x=g.given([1j, 2 + 1j]), DstT=target)
    yield ops.Bitcast(input=x, type=tf.int32)
    yield each("Identity Snapshot StopGradient PreventGradient DeepCopy GuaranteeConst", x)
    yield each("ZerosLike OnesLike", x)
    yield each("CheckNumerics CheckNumericsV2", x, "finite")
    yield ops.IdentityN(input=[x, g.integers(2)])
    yield ops.EnsureShape(input=x, shape=[None]), ops.PlaceholderWithDefault(input=x, shape=[8])
    yield ops.Fill(dims=[2, 3], value=g.given(7)), ops.Empty(shape=[2], dtype=tf.int32, init=True)
    yield tf.constant([True] * 3), tf.constant([True, False, True]), tf.constant(2.5, shape=[2, 2])
    with tf.control_dependencies([ops.Assert(condition=x[1] > 0, data=["text", x]), ops.NoOp()]):
        yield x + 1


def reductions(g):
    x = g.floats(2, 3, 4)
    reducers = "Sum Prod Max Min Mean EuclideanNorm"
    yield each(reducers, x, [-1, 0])
    yield each(reducers, x, 1, keep_dims=True)
    yield each("Sum Mean EuclideanNorm", x, tf.zeros([0], tf.int32))
    yield each(reducers, g.floats(2, 0), 1)
    yield each("Max Min", g.given([[1, NAN, 2], [-INF, -INF, 0]]), 1)
    yield each("Sum Prod Max Min Mean", g.integers(2, 3), 1)
    yield ops.Mean(input=g.given([100, 101, 103], np.int8), axis=0)
    yield each("Sum Mean", g.floats(300, low=0, dtype=BF16), 0)
    yield each("Sum Mean EuclideanNorm", g.complexes(4), 0)
    yield each("All Any", g.given([[True, True], [True, False], [False, False]]), 1)
    yield ops.L2Loss(t=x), ops.BiasAddGrad(out_backprop=x)
    yield ops.BiasAddGrad(out_backprop=x, data_format="NCHW")

    for exclusive, reverse in np.ndindex(2, 2):
        options = {"exclusive": bool(exclusive), "reverse": bool(reverse)}
        yield each("Cumsum Cumprod CumulativeLogsumexp", x, -2, **options)
    yield ops.Cumsum(x=g.integers(5), axis=0)

    ties = g.given([[1, 3, 3, 1], [NAN, 1, 2, 0], [-INF] * 4, [NAN] * 4, [-0.0, 0, -0.0, 0]])
    yield each("ArgMax ArgMin", ties, 1)
    yield each("ArgMax ArgMin", g.integers(5, 3), 0, output_type=tf.int32)
    yield ops.ArgMax(input=g.given([False, True, True]), dimension=0)
    yield ops.TopKV2(input=x, k=2), ops.TopKV2(input=g.given([-0.0, 0, 1, 1]), k=4)
    yield ops.TopKV2(input=g.integers(2, 9), k=3, index_type=tf.int64), ops.TopKV2(input=x, k=0)
    scores = g.given([[1, 2, 3], [1, 2, 3], [2, 2, 2], [1, NAN, 3], [1, 2, 3.0]])
    targets = g.given([0, 1, 2, 2, 7])
    yield each("InTopK InTopKV2", scores, targets, 2)


def random_numbers(g):
    seed, shape = g.given([1, -2]), [3, 7]
    key, counter = ops.StatelessRandomGetKeyCounter(seed=seed)
    state = key, counter, ops.StatelessRandomGetAlg()
    yield state, ops.StatelessRandomGetKeyCounterAlg(seed=g.given([2**40, 5], np.int64))
    for dtype in tf.float32, tf.float64, tf.half, tf.bfloat16:
        yield Case(apply("StatelessRandomUniformV2", shape, *state, dtype), exact=True)
    yield Case(apply("StatelessRandomUniform", [], seed), exact=True)
    # The low half of this counter overflows into the high half.
    carrying = g.given(np.array([2**64 - 2, 9], np.uint64))
    yield Case(apply("StatelessRandomUniformV2", shape, key, carrying, 3), exact=True)
    yield apply("StatelessRandomNormal", shape, seed)
    yield apply("StatelessRandomNormalV2", shape, *state, tf.float64)
    yield apply("StatelessRandomUniformFullInt", shape, seed, tf.uint32)
    yield apply("StatelessRandomUniformFullIntV2", shape, *state, tf.int64)
    yield apply("StatelessRandomUniformInt", shape, seed, g.given(-(2**31)), 2**30)
    bounds = g.given(-5, np.int64), g.given(2**40, np.int64)
    yield apply("StatelessRandomUniformIntV2", shape, *state, *bounds)


FAMILIES = [unary, binary, gradients, conversions, reductions, random_numbers]
