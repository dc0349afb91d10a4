"""An ensemble: one small MLP for each cross-validation fold, all trained as one tensor."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import ErrorPoint, Timing
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners import linear
from taskbook.training.learners.base import Callback, FittedModel, ScalableLearner, ignore_progress
from taskbook.training.learners.ensemble import mlp
from taskbook.training.learners.ensemble.batches import Batches
from taskbook.training.learners.ensemble.early_stopping import EarlyStopping
from taskbook.training.learners.ensemble.mlp import MemberLosses, Weights
from taskbook.training.optimiser import AdamW

# Step counts hold up to this many rows, and grow beyond it.
TUNED_ROWS = 3000
# When a fit stops gaining, on average over the benchmark's tables.
USUAL_STEPS_FOR_A_NUMBER = 210
USUAL_STEPS_FOR_LEVELS = 160
TRIAL_STEPS = 15
# An outcome is rare if at most this share of the rows are outside the commonest level.
RARE_SHARE = 0.25
RARE_CASES_A_BIN = 20
FEWEST_BINS = 8
MOST_MEMBERS = 40
# Drawing a dropout mask at every step would cost as much as a layer, so a few are reused.
DROPOUT_MASKS = 16


class Members(NamedTuple):
    """A trained ensemble, before it has an encoder."""

    network: Network
    out_of_fold: Floats  # (rows, outputs): the outputs of the member that did not see each row
    points: list[ErrorPoint]


class Trial(NamedTuple):
    """What a step of an ensemble took on this machine."""

    sample: Dataset
    batch: int
    features: int
    step_seconds: float
    error: float  # E on unseen rows after those few steps.

    def timing(self, fit_sizes: Sequence[int]) -> Timing:
        """Return how long that ensemble's fits on so many rows each will take in all."""
        spec = self.sample.spec
        usual_steps = USUAL_STEPS_FOR_A_NUMBER if spec.number_targets else USUAL_STEPS_FOR_LEVELS
        steps = sum(usual_steps * step_growth(size) for size in fit_sizes)
        k2 = self.step_seconds / (spec.n * self.batch)
        return Timing(seconds=self.step_seconds * steps, k2=k2)


@dataclass(frozen=True)
class Ensemble(ScalableLearner):
    """These defaults were tuned with `benchmarks/trainer.py`."""

    # Structure
    members: int = 10
    bins: int = 64
    width: int = 64
    dropout: float = 0.1
    first_spread: float = 2.5
    ramp_gain: float = 1.0
    # Descent
    rate: float = 0.007
    decay: float = 0.8
    gain_rate: float = 0.25
    gain_decay: float = 0.02
    warm_up: int = 20
    batch: int = 128
    averaging: float = 0.97
    # Early stopping
    check_every: int = 10
    patience: int = 100
    least_gain: float = 3e-3
    most_steps: int = 1500

    measures_learning_curve = True

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        targets = EncodedTargets.standardised(data)
        inputs = Inputs.of(data, targets)
        encoder = Encoder.fit(inputs.columns, inputs.x, self.bins_for(data))
        members = self.fit_members(encoder, inputs.x, targets, data.folds(self.members), callback)
        model = Model(data.spec, inputs.serving(encoder), members.network, targets.scales)
        return FittedModel(model, model.read(members.out_of_fold[None]), members.points)

    def with_effort(self, effort: float) -> Self:
        return replace(self, members=min(round(effort * self.members), MOST_MEMBERS))

    def fit_members(
        self, encoder: Encoder, x: Floats, targets: EncodedTargets, folds: Ints, callback: Callback
    ) -> Members:
        """Train one member for each fold, on the rows outside it."""
        features = encoder.apply(x)
        skip = linear.fit_members(features[:, : encoder.plain_feature_count], targets, folds)
        best, points = self._descend(features, targets, folds, skip, callback)
        out_of_fold_outputs = np.empty_like(targets.wanted)
        for member in range(len(skip.bias)):
            alone = mlp.export({name: tensor[member : member + 1] for name, tensor in best.items()})
            out_of_fold_outputs[folds == member] = alone.outputs(features[folds == member])[0]
        return Members(mlp.export(best), out_of_fold_outputs, points)

    def bins_for(self, data: Dataset) -> int:
        """Return how many bins a number may have: fewer if there are only rare outcomes to learn.

        With a few such cases to a bin, the network would learn the very days they were on.
        """
        informative_rows = 0
        for head in data.heads:
            y = data.y[data.weight[:, head.position] > 0, head.position]
            if not head.target.options:
                return self.bins
            uncommon = len(y) - np.bincount(y.astype(int), minlength=1).max()
            if uncommon > RARE_SHARE * len(y):
                return self.bins
            informative_rows = max(informative_rows, uncommon)
        return min(self.bins, max(informative_rows // RARE_CASES_A_BIN, FEWEST_BINS))

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        return self.trial(sample).timing(fit_sizes)

    def trial(self, sample: Dataset) -> Trial:
        """Time a few steps on a few of these rows."""
        # Any rows will do for timing, but they must make as many folds as the real ones.
        few = sample[np.random.default_rng(0).permutation(len(sample))[: 2 * self.batch]]
        few = replace(few, group=np.arange(len(few)))
        fit = replace(self, check_every=TRIAL_STEPS // 3, most_steps=TRIAL_STEPS).fit(few)
        # The first steps are slow, so only those after the second check are timed.
        seconds = fit.points[-1].seconds - fit.points[:2][-1].seconds
        return Trial(
            few,
            batch=min(self.batch, len(few)),
            features=fit.model.encoder.feature_count,
            step_seconds=seconds / (TRIAL_STEPS * 2 // 3),
            error=fit.points[-1].validation or 1,
        )

    def _descend(
        self,
        features: Floats,
        targets: EncodedTargets,
        folds: Ints,
        skip: Layer,
        callback: Callback,
    ) -> tuple[Weights, list[ErrorPoint]]:
        """Train every member until none improves, and return each one's best weights, and E(t)."""
        random = np.random.default_rng(0)
        weights = self.first_weights(features.shape[1], skip, random)
        averaged = {name: tensor.detach().clone() for name, tensor in weights.items()}
        optimisers = self._optimisers(weights)
        x = torch.from_numpy(features)
        losses = MemberLosses(targets)
        in_fold = folds == np.arange(len(skip.bias))[:, None]
        stopping = EarlyStopping(x, losses, in_fold, averaged, random)
        batches = Batches(x, ~in_fold, self.batch, random)
        masks = self._dropout_masks(len(in_fold), batches.size, random)

        growth = step_growth(len(x))
        points: list[ErrorPoint] = []
        started = time.perf_counter()
        last_gain_step = 0
        for step in range(round(self.most_steps * growth) + 1):
            if step % round(self.check_every * growth) == 0:
                check = stopping.check(averaged)
                if not math.isfinite(check.training_error + check.validation_error):
                    break
                seconds = time.perf_counter() - started if step else 0.0
                points.append(ErrorPoint(seconds, check.training_error, check.validation_error))
                callback(points[-1])
                if check.gain > self.least_gain:
                    last_gain_step = step
                if step - last_gain_step >= self.patience * growth:
                    break

            rows, inputs = batches.draw()
            layer_masks = [masks[drawn] for drawn in random.integers(len(masks), size=2)]
            outputs = mlp.forward(weights, inputs, layer_masks)
            torch.autograd.backward(losses.by_member(outputs, rows).sum())
            for optimiser in optimisers:
                optimiser.step(min(1, (step + 1) / self.warm_up))
            self._update_average(averaged, weights, step)
        return stopping.best, points

    def first_weights(self, features: int, skip: Layer, random: np.random.Generator) -> Weights:
        """Return weights whose last layer is zero, so that each member starts as its `skip`."""
        members, _, outputs = skip.weight.shape

        def uniform(fan_in: int, *shape: int) -> Floats:
            drawn = random.uniform(-1, 1, (members, *shape))
            return self.first_spread * drawn / math.sqrt(max(fan_in, 1))

        is_ramp = np.arange(features) >= skip.input_count
        arrays = {
            "gain": np.tile(np.where(is_ramp, self.ramp_gain, 1)[:, None], (members, 1, 1)),
            "weight1": uniform(features, features, self.width),
            "bias1": uniform(features, 1, self.width),
            "weight2": uniform(self.width, self.width, self.width),
            "bias2": uniform(self.width, 1, self.width),
            "weight3": np.zeros((members, self.width, outputs)),
            "skip": skip.weight,
            "bias3": skip.bias,
        }
        return {
            name: torch.tensor(array, dtype=torch.float32, requires_grad=True)
            for name, array in arrays.items()
        }

    def _optimisers(self, weights: Weights) -> list[AdamW]:
        decayed = [tensor for name, tensor in weights.items() if name.startswith("weight")]
        free = [tensor for name, tensor in weights.items() if name.startswith(("bias", "skip"))]
        return [
            AdamW(decayed, self.rate, self.decay),
            AdamW(free, self.rate),
            AdamW([weights["gain"]], self.gain_rate, self.gain_decay),
        ]

    def _update_average(self, averaged: Weights, weights: Weights, step: int) -> None:
        # Early on the average is short, or it would cling to the first weights.
        share_of_new = max(1 - self.averaging, 4 / (step + 5))
        for name, tensor in averaged.items():
            tensor.lerp_(weights[name].detach(), share_of_new)

    def _dropout_masks(self, members: int, rows: int, random: np.random.Generator) -> Tensor:
        shape = (DROPOUT_MASKS, members, rows, self.width)
        kept = random.random(shape, dtype=np.float32) >= self.dropout
        return torch.from_numpy(kept) / (1 - self.dropout)


def step_growth(rows: int) -> float:
    """Return the factor by which step counts grow for a table of this size."""
    return math.sqrt(max(1.0, rows / TUNED_ROWS))
