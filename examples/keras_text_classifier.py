"""Trains a Keras model on sentences, and shows how TensorFlow and Meshwright shared the work.

    python examples/keras_text_classifier.py

Apart from the two lines that name Meshwright, this is an ordinary Keras program. The string ops
stay in TensorFlow, and the rest of each step, the optimizer included, is compiled.
"""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

import meshwright.tensorflow

NEUTRAL = ["the", "film", "plot", "cast", "was", "quite", "rather", "and", "ending", "music"]
VERDICTS = [["dull", "awful", "tedious", "flat"], ["superb", "moving", "clever", "fine"]]
WORDS = 8


def reviews(count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Random sentences, each with one word that tells whether it is favourable."""
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, count)
    sentences = [
        " ".join(random.permutation([*random.choice(NEUTRAL, WORDS - 1), random.choice(verdicts)]))
        for verdicts in (VERDICTS[label] for label in labels)
    ]
    return tf.constant(sentences), tf.constant(labels, tf.float32)


def main() -> None:
    meshwright.tensorflow.enable()

    keras.utils.set_random_seed(0)
    sentences, labels = reviews(2048)
    vectorize = layers.TextVectorization(output_sequence_length=WORDS)
    vectorize.adapt(sentences)
    model = keras.Sequential(
        [
            vectorize,
            layers.Embedding(vectorize.vocabulary_size(), 16),
            layers.LSTM(32),
            layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile(optimizer="adam", loss="binary_crossentropy", metrics=["accuracy"])
    model.fit(sentences, labels, batch_size=32, epochs=3, verbose=2)

    unseen = ["The plot was quite clever and the music fine", "The film and the cast: rather dull!"]
    for sentence, (score,) in zip(
        unseen, model.predict(tf.constant(unseen), verbose=0), strict=True
    ):
        print(f"{score:.2f}  {sentence}")

    print(f"\n{meshwright.tensorflow.report()}")


if __name__ == "__main__":
    main()
