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


def predict_and_fit(name, sizes):
    model = models.build(name, sizes)
    inputs, labels = models.examples(model, sizes, STEPS)
    logits = model.predict(inputs, batch_size=sizes.batch, verbose=0)
    before = model.get_weights()
    losses = []
    record = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: losses.append(logs["loss"])
    )
    model.fit(inputs, labels, batch_size=sizes.batch, shuffle=False, verbose=0, callbacks=[record])
    changes = [(new - old).ravel() for old, new in zip(before, model.get_weights(), strict=True)]
    return logits, np.array(losses), np.concatenate(changes)


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def check(plugin, name, sizes):
    with plugin.off():
        logits, losses, changes = predict_and_fit(name, sizes)
    assert plugin.report().clusters == 0
    our_logits, our_losses, our_changes = predict_and_fit(name, sizes)
    report = plugin.report()
    assert distance(our_logits, logits) < 1e-4
    assert distance(our_losses, losses) < 1e-4
    assert distance(our_changes, changes) < 1e-2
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
