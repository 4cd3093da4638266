"""Linear algebra, and the layers of networks with their gradients."""

import numpy as np
import tensorflow as tf

from .graph import Case, apply, each, unexported


def with_gradients(g, layer, *inputs):
    """A layer's result, and through TensorFlow's own gradient ops the gradient of each input."""
    result = layer(*inputs)
    return result, tf.gradients(result, inputs, g.like(result))


def in_both_layouts(g, layer, x, *weights):
    """Checks `layer(x, *weights, order, data_format)`, where `order` arranges a list of axes.

    With channels first, the reference is TensorFlow's result with channels last.
    """
    space = "DHW"[5 - len(x.shape) :]
    axes = [0, len(space) + 1, *range(1, len(space) + 1)]
    last = layer(x, *weights, list, f"N{space}C")
    first = layer(tf.transpose(x, axes), *weights, lambda at: [at[d] for d in axes], f"NC{space}")
    gradient = g.like(last)
    found, expected = (
        [y, tf.gradients(y, [x, *weights], gradient)]
        for y in (tf.transpose(first, np.argsort(axes)), last)
    )
    return Case([found, expected], [expected, expected])


def products(g):
    a, b = g.floats(3, 4), g.floats(4, 5)
    yield apply("MatMul", a, b), apply("MatMul", b, a, transpose_a=True, transpose_b=True)
    yield apply("MatMul", g.floats(2, 0), g.floats(0, 3))
    yield apply("MatMul", g.integers(2, 3), g.integers(3, 2))
    yield apply("MatMul", g.floats(2, 3, dtype=np.float16), g.floats(3, 1, dtype=np.float16))
    yield apply("BatchMatMul", g.complexes(2, 4, 3), g.complexes(2, 5, 4), adj_x=True, adj_y=True)
    yield apply("BatchMatMulV2", g.floats(2, 1, 3, 4), g.floats(3, 4, 2))
    yield apply("BatchMatMulV2", g.floats(2, 3, 4), b)
    narrow = g.integers(2, 2, 9, low=50, high=99, dtype=np.int8)
    yield apply("BatchMatMulV3", narrow, narrow, tf.int32, adj_y=True)
    for equation, *shapes in [
        ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
        ("aecd,abcd->acbe", (2, 3, 2, 4), (2, 5, 2, 4)),
        ("...ij,j...k->k...i", (2, 1, 3, 4), (4, 3, 2)),
        ("ab,cd->ca", (2, 3), (4, 5)),
        ("iij,jk->ik", (3, 3, 2), (2, 4)),
        (",->", (), ()),
        ("ii->", (3, 3)),
        ("ij->jii", (2, 3)),
    ]:
        yield apply("Einsum", [g.floats(*shape) for shape in shapes], equation)

    square = g.floats(2, 3, 3) + 5 * tf.eye(3)
    yield apply("Cholesky", tf.matmul(square, square, transpose_b=True))
    yield apply("MatrixTriangularSolve", square, a)
    yield apply("MatrixTriangularSolve", square, a, lower=False, adjoint=True)


def spectra(g):
    z, x = g.complexes(2, 4, 6), g.floats(2, 4, 6)
    yield each("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", z)
    for suffix, lengths in ("", [5]), ("2D", [3, 6]), ("3D", [2, 4, 4]):
        spectrum = apply("RFFT" + suffix, x, lengths)
        yield spectrum, apply("IRFFT" + suffix, spectrum, lengths)


def convolutions(g):
    x, w = g.floats(2, 7, 6, 4), g.floats(3, 2, 4, 2)
    margins = [0, 0, 2, 1, 0, 3, 0, 0]
    for name in "Conv2D", "DepthwiseConv2dNative":

        def strided(x, w, order, data_format, name=name):
            return apply(name, x, w, order([1, 2, 2, 1]), padding="SAME", data_format=data_format)

        def padded(x, w, name=name):
            return apply(name, x, w, [1, 3, 3, 1], padding="EXPLICIT", explicit_paddings=margins)

        yield in_both_layouts(g, strided, x, w)
        yield with_gradients(g, padded, x, w)
    yield with_gradients(g, lambda x, w: apply("Conv2D", x, w, [1, 3, 2, 1], "VALID"), x, w)
    yield apply("Conv2D", g.floats(0, 3, 2, 4), w, [1] * 4, "VALID")
    yield apply("Conv2DBackpropInput", [7, 6], w, g.floats(2, 4, 3, 2), [1, 2, 2, 1], "SAME")

    # TensorFlow has no CPU kernels for the gradients of these, so they are built from others.
    def compare(layer, reference, w):
        y, expected = layer(x, w), reference(x, w)
        gradient = g.like(y)
        return Case(*([z, tf.gradients(z, [x, w], gradient)] for z in (y, expected)))

    def by_groups(x, w):
        pairs = zip(tf.split(x, 2, -1), tf.split(w, 2, -1), strict=True)
        return tf.concat([tf.nn.conv2d(*pair, 2, "SAME") for pair in pairs], -1)

    def with_holes(x, w):
        holes = tf.scatter_nd([[0], [2], [4]], w, [5, 2, 4, 2])
        return tf.nn.conv2d(x, holes, 1, "SAME")

    yield compare(lambda x, w: tf.nn.conv2d(x, w, 2, "SAME"), by_groups, g.floats(3, 2, 2, 6))
    yield compare(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME", dilations=[2, 1]), with_holes, w)

    def solid(x, w, order, data_format):
        return apply("Conv3D", x, w, order([1, 2, 1, 2, 1]), "SAME", data_format)

    yield in_both_layouts(g, solid, g.floats(2, 4, 3, 5, 2), g.floats(2, 3, 2, 2, 3))


def pooling(g):
    # Whole numbers tie, and the gradient must go to the same one.
    x = g.given(g.rng.integers(-3, 3, (2, 7, 6, 3)), np.float32)
    for name in "MaxPool", "MaxPoolV2", "AvgPool", "MaxPool3D", "AvgPool3D":
        is_solid = name.endswith("3D")
        window, strides = [1, *[2] * is_solid, 3, 4, 1], [1, *[1] * is_solid, 2, 3, 1]
        images = g.floats(1, 3, 5, 4, 2) if is_solid else x

        def pool(x, order, data_format, name=name, window=window, strides=strides):
            return apply(name, x, order(window), order(strides), "SAME", data_format=data_format)

        yield in_both_layouts(g, pool, images)
    yield with_gradients(g, lambda x: tf.nn.max_pool2d(x, 2, 3, "VALID"), x)
    yield with_gradients(g, lambda x: tf.nn.avg_pool2d(x, 2, 3, "VALID"), x)
    yield tf.nn.max_pool2d(x, 3, 2, [[0, 0], [1, 2], [2, 0], [0, 0]])
    yield apply("MaxPool", g.integers(1, 2, 2, 4), [1, 1, 1, 2], [1, 1, 1, 2], "VALID")
    corners = g.given(
        np.reshape([1, np.nan, np.nan, 2, -np.inf, -np.inf], (1, 1, 6, 1)), np.float64
    )
    yield tf.nn.max_pool2d(corners, [1, 2], [1, 2], "VALID")
    yield apply("ExtractImagePatches", x, [1, 3, 2, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME")
    yield with_gradients(g, lambda x: apply("LRN", x, 2, 2.0, 0.3, 0.75), g.floats(1, 2, 2, 7))


def normalization(g):
    x, gradient = g.floats(3, 4, 2, 5), g.floats(3, 4, 2, 5)
    scale, offset, mean, variance = (g.floats(5, low=0.5) for _ in range(4))

    def normalize(version, is_training, factor, data_format="NHWC"):
        axes = ["NHWC".index(letter) for letter in data_format]
        images, slope = tf.transpose(x, axes), tf.transpose(gradient, axes)
        options = {"data_format": data_format, "is_training": is_training, "epsilon": 0.01}
        y, *statistics = apply(
            "FusedBatchNorm" + version,
            images,
            scale,
            offset,
            mean,
            variance,
            exponential_avg_factor=factor,
            **options,
        )
        # In inference, the outputs after the running statistics are not defined.
        saved = [*(statistics[2:4] if is_training else (mean, variance)), *statistics[4:]]
        dx, *others = apply("FusedBatchNormGrad" + version, slope, images, scale, *saved, **options)
        return [tf.transpose(z, np.argsort(axes)) for z in (y, dx)], statistics[:2], others[:2]

    for mode in (True, 1.0), (True, 0.25), (False, 1.0):
        yield [normalize(version, *mode) for version in ("", "V2", "V3")]
        yield Case(normalize("V3", *mode, "NCHW"), normalize("V3", *mode))
    yield apply("FusedBatchNormV3", tf.cast(x, tf.half), scale, offset, [], [])[:3]
    yield apply("BiasAdd", x, offset), apply("BiasAddV1", x, offset)
    yield apply("BiasAdd", x, g.floats(4), "NCHW")

    logits = g.floats(3, 5, low=-30, high=30)
    yield each("Softmax LogSoftmax", x), each("Softmax LogSoftmax", logits)
    yield apply("Softmax", g.given([[-np.inf, 0, 1], [-np.inf] * 3]))
    yield apply("Softmax", g.floats(2, 9, dtype=np.float16))
    yield apply("SoftmaxCrossEntropyWithLogits", logits, g.floats(1, 5, low=0, high=1))
    yield apply("SparseSoftmaxCrossEntropyWithLogits", logits, g.given([4, 0, 2], np.int64))


def resizing(g):
    x = g.floats(1, 5, 4, 2)
    for name in "ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic":
        for options in {}, {"align_corners": True}, {"half_pixel_centers": True}:

            def resize(x, name=name, options=options):
                return apply(name, x, [3, 11], **options)

            yield with_gradients(g, resize, x)
        yield apply(name, g.integers(1, 3, 3, 1, low=0, high=255, dtype=np.uint8), [1, 6])


def fused(g):
    x, w, bias = g.floats(1, 5, 5, 4), g.floats(2, 2, 4, 4), g.floats(4)
    geometry = {"strides": [1, 2, 2, 1], "padding": "SAME"}
    statistics = [g.floats(4, low=0.5) for _ in range(4)]
    normalized, *_ = apply(
        "FusedBatchNormV3", tf.nn.conv2d(x, w, **geometry), *statistics, is_training=False
    )
    inputs = {"input": x, "filter": w, "args": statistics, "host_args": []}
    steps = ["FusedBatchNorm", "Relu6"]
    yield Case(
        unexported("_FusedConv2D", inputs, num_args=4, fused_ops=steps, **geometry),
        tf.nn.relu6(normalized),
    )
    inputs = {"input": x, "filter": w[..., :1], "args": [bias]}
    yield Case(
        unexported("_FusedDepthwiseConv2dNative", inputs, fused_ops=["BiasAdd"], **geometry),
        tf.nn.depthwise_conv2d(x, w[..., :1], **geometry) + bias,
    )
    a, b = g.floats(3, 2), g.floats(4, 2)
    for step, activation in {
        "LeakyRelu": lambda y: tf.nn.leaky_relu(y, 0.4),
        "GeluExact": tf.nn.gelu,
        "GeluApproximate": lambda y: tf.nn.gelu(y, approximate=True),
    }.items():
        options = {"fused_ops": ["BiasAdd", step], "leakyrelu_alpha": 0.4, "transpose_b": True}
        yield Case(
            unexported("_FusedMatMul", {"a": a, "b": b, "args": [bias]}, **options),
            activation(tf.matmul(a, b, transpose_b=True) + bias),
        )
    inputs = dict(zip(["scale", "offset", "mean", "variance"], statistics, strict=True))
    y, *rest = apply("FusedBatchNormV3", x, *statistics)
    results = unexported(
        "_FusedBatchNormEx", inputs | {"x": x, "side_input": [x]}, activation_mode="Relu"
    )
    yield Case(results[:3], [tf.nn.relu(y + x), *rest[:2]])
    yield unexported("_UnaryOpsComposition", {"x": x}, op_names=["Sin", "Relu", "Sqrt", "Neg"])


FAMILIES = [products, spectra, convolutions, pooling, normalization, resizing, fused]
