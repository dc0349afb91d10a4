"""Refits a trained student's outputs of variance, on rows blanked afresh.

During descent they lag behind the values, and learn from gaps that the student has met before.
"""

from dataclasses import replace

import numpy as np

from taskbook.methods import spread
from taskbook.methods.arrays import Floats
from taskbook.methods.conformal import COVERAGE, NORMAL_REACH
from taskbook.model.network import GREATEST_LOG_VARIANCE, Layer, Network
from taskbook.training.encoded_targets import EncodedTargets

# Against the penalty of `spread.fit_bound`, for neurons of deviation 1.
FEATURE_SCALE = 0.6
LEAST_DEVIATION = 0.01


def refitted(
    network: Network, features: Floats, taught: Floats, targets: EncodedTargets
) -> Network:
    """Return the network with variances whose reach holds nine in ten of its misses on these."""
    *earlier, last = network.layers
    straight = features[:, : network.skip.input_count]
    [hidden] = np.maximum(replace(network, layers=earlier).onward(earlier[0].apply(features)), 0)
    [outputs] = network.outputs(features)
    read = np.hstack([straight, hidden])
    centre, scaling = (
        read.mean(axis=0),
        FEATURE_SCALE / np.maximum(read.std(axis=0), LEAST_DEVIATION),
    )
    scaled = (read - centre) * scaling

    changes = np.zeros((read.shape[1] + 1, outputs.shape[1]), np.float32)
    for position, objective in enumerate(targets.objectives):
        value, variance = objective.columns, targets.output_count + position
        if value.stop - value.start == 1:
            reach = NORMAL_REACH * np.exp(
                np.minimum(outputs[:, variance], GREATEST_LOG_VARIANCE) / 2
            )
            misses = np.abs(outputs[:, value] - taught[:, value])[:, 0]
            *weights, intercept = 2 * spread.fit_bound(scaled, misses / reach, 1 - COVERAGE)
            slopes = scaling * weights
            changes[:, variance] = [*slopes, intercept - centre @ slopes]

    of_straight, of_hidden, of_bias = np.split(changes, [straight.shape[1], -1])
    skip = Layer(network.skip.weight + of_straight, network.skip.bias + of_bias)
    return Network([*earlier, Layer(last.weight + of_hidden, last.bias)], skip)
