"""Five Keras models with seeded random weights, and batches of data for them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers


@dataclass(frozen=True)
class Sizes:
    batch: int = 8
    image: int = 128
    """The side of an image, 32 or more."""
    sequence: int = 64
    width: int = 128
    """Of embeddings and hidden states. A multiple of 4."""
    depth: int = 2
    """The transformer's blocks."""
    vocabulary: int = 2000
    classes: int = 10


TINY = Sizes(batch=4, image=32, sequence=6, width=8, depth=1, vocabulary=30, classes=5)


def resnet50(sizes: Sizes) -> keras.Model:
    model = _application(keras.applications.ResNet50, sizes)
    # Residual branches start small, as is usual for training. Otherwise the gradients explode.
    for layer in model.layers:
        if layer.name.endswith("_3_bn"):
            layer.gamma.assign(layer.gamma * 0.1)
    return model


def mobilenet_v2(sizes: Sizes) -> keras.Model:
    return _application(keras.applications.MobileNetV2, sizes)


def transformer(sizes: Sizes) -> keras.Model:
    tokens = keras.Input((sizes.sequence,), dtype="int32")
    x = layers.Embedding(sizes.vocabulary, sizes.width)(tokens)
    for _ in range(sizes.depth):
        attention = layers.MultiHeadAttention(num_heads=4, key_dim=sizes.width // 4)
        attended = layers.Dropout(0.1)(attention(x, x, use_causal_mask=True))
        x = layers.LayerNormalization()(x + attended)
        hidden = layers.Dense(4 * sizes.width, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(sizes.width)(hidden))
    return keras.Model(tokens, layers.Dense(sizes.classes)(layers.GlobalAveragePooling1D()(x)))


def lstm(sizes: Sizes) -> keras.Model:
    tokens = keras.Input((sizes.sequence,), dtype="int32")
    x = layers.LSTM(sizes.width)(layers.Embedding(sizes.vocabulary, sizes.width)(tokens))
    return keras.Model(tokens, layers.Dense(sizes.classes)(x))


def text(sizes: Sizes) -> keras.Model:
    sentences = keras.Input((), dtype="string")
    tokens = layers.TextVectorization(
        vocabulary=_words(sizes.vocabulary - 2), output_sequence_length=sizes.sequence
    )(sentences)
    x = layers.Embedding(sizes.vocabulary, sizes.width)(tokens)
    x = layers.Dense(sizes.width, activation="relu")(layers.GlobalAveragePooling1D()(x))
    return keras.Model(sentences, layers.Dense(sizes.classes)(x))


MODELS: dict[str, Callable[[Sizes], keras.Model]] = {
    model.__name__: model for model in (resnet50, mobilenet_v2, transformer, lstm, text)
}


def build(name: str, sizes: Sizes, *, jit_compile: bool | str = "auto") -> keras.Model:
    """A classifier that gives logits and is ready for `fit`. Every call gives the same weights."""
    keras.utils.set_random_seed(0)
    model = MODELS[name](sizes)
    # At a usual rate, two runs of a deep convolutional model that round differently soon part ways.
    rate = {"resnet50": 1e-5, "mobilenet_v2": 1e-6}.get(name)
    model.compile(
        optimizer=keras.optimizers.SGD(rate, momentum=0.9) if rate else "adam",
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=jit_compile,
    )
    return model


def examples(model: keras.Model, sizes: Sizes, batches: int = 1) -> tuple[Any, Any]:
    """Tensors of inputs and of labels."""
    random = np.random.default_rng(0)
    count = batches * sizes.batch
    shape = (count, *model.input_shape[1:])
    inputs: Any
    if model.inputs[0].dtype == "string":
        words = _words(sizes.vocabulary)
        lengths = random.integers(1, sizes.sequence, count)
        inputs = [" ".join(random.choice(words, length)).title() + "!" for length in lengths]
    elif model.inputs[0].dtype == "int32":
        inputs = random.integers(0, sizes.vocabulary, shape, np.int32)
    else:
        inputs = random.standard_normal(shape, np.float32)
    return tf.constant(inputs), tf.constant(random.integers(0, sizes.classes, count, np.int32))


def _application(make: Callable[..., keras.Model], sizes: Sizes) -> keras.Model:
    return make(
        weights=None,
        input_shape=(sizes.image, sizes.image, 3),
        classes=sizes.classes,
        classifier_activation=None,
    )


def _words(count: int) -> list[str]:
    return [f"word{number}" for number in range(count)]
