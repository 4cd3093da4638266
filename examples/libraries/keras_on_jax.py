"""Trains a convolutional network with Keras, on its JAX back end, to find a bright patch.

JAX_PLATFORMS=meshwright python examples/libraries/keras_on_jax.py
"""

import argparse
import os

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers

SIZE, PLACES, BATCH = 28, 7, 64


def run(steps: int) -> keras.Model:
    """The model after two epochs of so many steps."""
    rng = np.random.default_rng(0)
    labels = rng.integers(PLACES, size=steps * BATCH)
    images = rng.standard_normal((len(labels), SIZE, SIZE, 1), np.float32)
    images[np.arange(SIZE) // (SIZE // PLACES) == labels[:, None], 12:16] += 0.5

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input(images.shape[1:]),
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3),
            layers.BatchNormalization(),
            layers.ReLU(),
            layers.AveragePooling2D(2),
            layers.Flatten(),
            layers.Dropout(0.2),
            layers.Dense(PLACES, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(images, labels, batch_size=BATCH, epochs=2, shuffle=False, verbose=0)
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100)
    losses = run(parser.parse_args().steps).history.history["loss"]
    print(f"first loss: {losses[0]:.4f}\nlast loss: {losses[-1]:.4f}")
