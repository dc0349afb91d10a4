"""Learns the variance that unknown values add to a number, in a few neurons of its own.

The student's own outputs of variance serve only to weigh its rows. They share neurons with the
values, and so miss that two stand-ins matter only when both are unknown.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from taskbook.methods.arrays import Floats
from taskbook.methods.conformal import COVERAGE, NORMAL_REACH
from taskbook.model.network import GREATEST_LOG_VARIANCE, Layer, Network
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.objective import SquaredError
from taskbook.training.optimiser import AdamW

LEAST_NOISE = 1e-4
NEURONS = 24
STEPS = 200
BATCH = 256
RATE = 0.045
DECAY = 0.05
# The second layer hands on each logarithm plus this, as it would cut off a negative one.
LIFT = 30.0


class Numbers(NamedTuple):
    """The targets that are numbers: their places among a student's outputs, and their noise."""

    values: list[int]
    variances: list[int]
    noise: Tensor  # The teachers' squared error on rows that they had not seen.
    bends: Tensor  # How far a unit of variance on the learnt scale raises the mean.

    @classmethod
    def of(cls, targets: EncodedTargets, out_of_fold: Floats) -> Self:
        values, variances, noise, bends = [], [], [], []
        for position, objective in enumerate(targets.objectives):
            if isinstance(objective, SquaredError):
                place = objective.columns.start
                errors = (out_of_fold - targets.wanted)[targets.weight[:, place] > 0, place]
                values.append(place)
                variances.append(targets.output_count + position)
                noise.append((errors**2).sum() / max(len(errors), 1) + LEAST_NOISE)
                scale = targets.scales[position]
                bends.append(scale.spread * scale.warp.curvature(scale.centre) / 2)
        return cls(values, variances, *torch.tensor([noise, bends], dtype=torch.float32))


def excess_coverage(squares: Tensor, added: Tensor, noise: Tensor) -> Tensor:
    """Return the chance that a 90% interval holds a noisy truth, less 90%.

    As the gradient of the `added` variance, this lowers one that holds too much.
    """
    reach, miss = NORMAL_REACH * (1 + added / noise).sqrt(), (squares / noise).sqrt()
    held: Tensor = torch.special.ndtr(reach - miss) - torch.special.ndtr(-reach - miss)
    return held - COVERAGE


def with_variances(
    network: Network,
    features: Floats,
    taught: Floats,
    numbers: Numbers,
    random: np.random.Generator,
) -> Network:
    """Return the student with variances that suit its misses on these blanked rows."""
    plain = features[:, : network.skip.input_count]
    [outputs] = network.outputs(features)
    squares = (outputs[:, numbers.values] - taught[:, numbers.values]) ** 2
    hidden, last = _fit(plain, squares, numbers.noise, random)

    first, second, third = network.layers
    reading = np.pad(hidden.weight, [(0, 0), (0, first.input_count - plain.shape[1]), (0, 0)])
    handing_on = np.eye(outputs.shape[1])[numbers.variances]
    is_kept = ~handing_on.any(axis=0)
    layers = [
        Layer(np.dstack([first.weight, reading]), np.dstack([first.bias, hidden.bias])),
        Layer(
            block_diag(second.weight[0], last.weight[0])[None],
            np.dstack([second.bias, last.bias + LIFT]),
        ),
        Layer(np.hstack([third.weight * is_kept, handing_on[None].astype(np.float32)]), third.bias),
    ]
    skip_bias = np.where(is_kept, network.skip.bias, np.float32(-LIFT))
    return Network(layers, Layer(network.skip.weight * is_kept, skip_bias))


def _fit(
    features: Floats, squares: Floats, noise: Tensor, random: np.random.Generator
) -> tuple[Layer, Layer]:
    """Return the two layers that give the logarithm of each number's added variance."""
    inputs, outputs = features.shape[1], squares.shape[1]
    arrays = [
        random.normal(0, 1 / math.sqrt(inputs), (inputs, NEURONS)),
        np.zeros((1, NEURONS)),
        np.zeros((NEURONS, outputs)),
        np.log(squares.mean(axis=0, keepdims=True) + noise.numpy()) - 1,
    ]
    tensors = [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in arrays]
    weight1, bias1, weight2, bias2 = tensors
    optimiser = AdamW(tensors, RATE, DECAY)
    x, squared = torch.from_numpy(features).contiguous(), torch.from_numpy(squares).float()
    for step, rows in enumerate(torch.from_numpy(random.integers(len(x), size=(STEPS, BATCH)))):
        hidden = torch.addmm(bias1, x.index_select(0, rows), weight1).relu()
        logarithms = torch.addmm(bias2, hidden, weight2)
        added = logarithms.detach().clamp_max(GREATEST_LOG_VARIANCE).exp()
        excess = excess_coverage(squared.index_select(0, rows), added, noise)
        # Given a gradient instead of a loss, torch would load SymPy, which takes a second.
        torch.autograd.backward((logarithms * excess).sum() / BATCH)
        optimiser.step(1 - step / STEPS)
    weights = [tensor.detach().numpy()[None] for tensor in tensors]
    return Layer(*weights[:2]), Layer(*weights[2:])
