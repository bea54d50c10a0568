"""Trains the autoencoder in Keras. Nothing else in Mailsift imports TensorFlow."""

import functools
import gc
import importlib.util
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from models.autoencoder import BOTTLENECK
from sources.errors import InputError


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch: int
    learning_rate: float
    epsilon: float
    most_steps: float
    """Past this the network has settled, so an epoch of a large collection is a sample of it."""


CLASSIC = Recipe(epochs=100, batch=32, learning_rate=1e-3, epsilon=1e-7, most_steps=math.inf)
# Mean errors on unit-length rows are so small that Keras's usual epsilon would stall Adam.
DEFAULT = Recipe(epochs=30, batch=64, learning_rate=3e-3, epsilon=1e-12, most_steps=3000)


@functools.cache
def load_tensorflow() -> tuple[Any, Any]:
    """TensorFlow and Keras, quiet and repeatable."""
    if importlib.util.find_spec("tensorflow") is None:
        raise InputError("Training needs TensorFlow, which this installation leaves out.")
    os.environ.update(
        KERAS_BACKEND="tensorflow", TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0"
    )
    import keras
    import tensorflow as tf

    # Their modules are never garbage, and going over them takes a second when the program ends.
    gc.freeze()
    # One thread makes sums the same on any number of cores, and layers this small need no more.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.get_logger().setLevel("ERROR")
    return tf, keras


def fit_network(
    inputs: csr_array, recipe: Recipe, seed: int, on_epoch: Callable[[], None]
) -> tuple[Any, tuple[float, ...]]:
    """A Keras model that reconstructs the rows of `inputs`, and its loss in each epoch."""
    tf, keras = load_tensorflow()
    count, width = inputs.shape
    start = keras.initializers.GlorotUniform
    network = keras.Sequential(
        [
            keras.Input((width,)),
            keras.layers.Dense(BOTTLENECK, activation="relu", kernel_initializer=start(seed)),
            keras.layers.Dense(width, kernel_initializer=start(seed + 1)),
        ]
    )
    optimiser = keras.optimizers.Adam(recipe.learning_rate, epsilon=recipe.epsilon)
    optimiser.build(network.trainable_variables)

    def step(places: Any, values: Any, size: Any) -> Any:
        # Only one batch is ever dense.
        batch = tf.reshape(tf.scatter_nd(places[:, None], values, [size * width]), [size, width])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(network(batch) - batch))
        optimiser.apply(tape.gradient(loss, network.trainable_variables))
        return loss

    # Model.fit would take longer to set up each epoch than a small collection takes to train.
    signature = [
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None]),
        tf.TensorSpec([], tf.int32),
    ]
    compiled = tf.function(step, autograph=False).get_concrete_function(*signature)
    random = np.random.default_rng(seed)
    per_epoch = int(min(count, recipe.most_steps / recipe.epochs * recipe.batch))
    losses = []
    for _ in range(recipe.epochs):
        rows = inputs[random.permutation(count)[:per_epoch]]
        offsets = np.arange(per_epoch) % recipe.batch * width
        places = (offsets.repeat(np.diff(rows.indptr)) + rows.indices).astype(np.int32)
        total = 0.0
        for first in range(0, per_epoch, recipe.batch):
            size = min(recipe.batch, per_epoch - first)
            entries = slice(rows.indptr[first], rows.indptr[first + size])
            total += size * float(compiled(places[entries], rows.data[entries], np.int32(size)))
        losses.append(total / per_epoch)
        on_epoch()
    return network, tuple(losses)
