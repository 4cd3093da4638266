"""Keras models under the plugin, beside plain TensorFlow."""

import dataclasses

import numpy as np
import pytest

keras = pytest.importorskip("keras")
models = pytest.importorskip("tensorflow_models")

STEPS = 5


def small_convnet(sizes):
    """The layers of ResNet50 and MobileNetV2, once each."""
    layers = keras.layers
    images = keras.Input((sizes.image, sizes.image, 3))
    x = layers.Conv2D(8, 3, strides=2)(layers.ZeroPadding2D()(images))
    x = layers.MaxPooling2D(3, strides=2)(layers.ReLU()(layers.BatchNormalization()(x)))
    y = layers.ReLU(6.0)(layers.DepthwiseConv2D(3, padding="same", use_bias=False)(x))
    x = layers.GlobalAveragePooling2D()(x + layers.Conv2D(8, 1)(y))
    return keras.Model(images, layers.Dense(sizes.classes)(x))


class Trial:
    """Predicts and fits, each time from the same state."""

    def __init__(self, name, sizes):
        self.model, self.batch = models.build(name, sizes), sizes.batch
        self.inputs, self.labels = models.examples(self.model, sizes, STEPS)
        self.model.optimizer.build(self.model.trainable_variables)
        variables = [*self.model.variables, *self.model.optimizer.variables]
        self.start = [(variable, variable.numpy()) for variable in variables]

    def run(self, inputs):
        for variable, value in self.start:
            variable.assign(value)
        model, options, losses = self.model, {"batch_size": self.batch, "verbose": 0}, []
        logits = model.predict(inputs, **options)
        weights, statistics = flat(model.trainable_weights), flat(model.non_trainable_weights)
        record = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda _, logs: losses.append(logs["loss"])
        )
        model.fit(inputs, self.labels, shuffle=False, callbacks=[record], **options)
        return {
            "logits": logits,
            "losses": np.array(losses),
            "updates": flat(model.trainable_weights) - weights,
            "statistics": flat(model.non_trainable_weights) - statistics,
        }


def flat(variables):
    return np.concatenate([[], *(variable.numpy().ravel() for variable in variables)])


def distances(actual, expected):
    return {
        key: float(np.linalg.norm(actual[key] - value) / np.linalg.norm(value))
        for key, value in expected.items()
        if value.size
    }


def check(plugin, name, sizes):
    limits = {"logits": 1e-4, "losses": 1e-4, "updates": 1e-2, "statistics": 1e-4}
    with plugin.off():
        plain = Trial(name, sizes)
        expected = plain.run(plain.inputs)
        if name in ("resnet50", "mobilenet_v2"):
            # At random weights, fifty normalised layers magnify rounding in the gradients. We may
            # differ from TensorFlow about as it differs from itself when images move by one bit.
            own = distances(plain.run(np.nextafter(plain.inputs.numpy(), np.inf)), expected)
            assert own["updates"] < 0.1
            limits["updates"] = 3 * own["updates"]
    assert plugin.report().clusters == 0
    ours = Trial(name, sizes)
    found = distances(ours.run(ours.inputs), expected)
    report = plugin.report()
    assert {key: value for key, value in found.items() if not value <= limits[key]} == {}
    assert report.fallbacks == 0
    assert report.launches == report.clusters * STEPS
    return {op for cluster in report.details for op in cluster.ops}


@pytest.mark.parametrize(
    ("name", "op"),
    [("small_convnet", "Conv2DBackpropFilter"), ("transformer", "Einsum"), ("lstm", "TanhGrad")],
)
def test_a_small_model_matches(plugin, monkeypatch, name, op):
    monkeypatch.setitem(models.MODELS, "small_convnet", small_convnet)
    assert {op, "MatMul", "AssignAddVariableOp"} <= check(plugin, name, models.TINY)


def test_the_text_model_matches_and_leaves_its_strings(plugin):
    assert {"GatherV2", "MatMul", "AssignAddVariableOp"} <= check(plugin, "text", models.TINY)
    assert {"StringLower", "LookupTableFindV2"} <= {left.op for left in plugin.report().left}


@pytest.mark.full_models
@pytest.mark.parametrize("name", models.MODELS)
def test_a_full_model_matches(plugin, name):
    sizes = dataclasses.replace(models.Sizes(), image=64)
    assert "AssignAddVariableOp" in check(plugin, name, sizes)
