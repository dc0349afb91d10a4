"""The default recipe: one small MLP for each cross-validation fold, all trained as one tensor."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import Point
from taskbook.training import linear
from taskbook.training.adamw import AdamW
from taskbook.training.losses import Losses
from taskbook.training.problem import Fit, Goals, Watcher

Weights = dict[str, Tensor]

# Step counts hold up to this many rows, and grow beyond it.
TUNED_ROWS = 3000
# E(t) is measured on this many of a member's training rows; stopping, on this many of its fold.
CURVE_ROWS = 128
VALIDATION_ROWS = 2000


@dataclass(frozen=True)
class Ensemble:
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
    # Stopping
    check_every: int = 10
    patience: int = 100
    least_gain: float = 3e-3
    most_steps: int = 1500
    seed: int = 0

    def __call__(self, data: Dataset, watch: Watcher) -> Fit:
        encoder = Encoder.fit(data.spec.parameters, data.x, self.bins)
        features, goals, folds = encoder.apply(data.x), Goals.of(data), data.folds(self.members)
        skip = linear.members(features[:, : encoder.plain_width], goals, folds)
        best, points = self._descend(features, goals, folds, skip, watch)
        network = export(best)

        outputs = np.empty_like(goals.wanted)
        for member in range(len(skip.bias)):
            own = {name: tensor[member : member + 1] for name, tensor in best.items()}
            outputs[folds == member] = export(own).outputs(features[folds == member])[0]
        return Fit(Model(encoder, network, goals.heads), goals.heads.read(outputs[None]), points)

    def growth(self, rows: int) -> float:
        """Return the factor by which step counts grow for a table of this size."""
        return math.sqrt(max(1.0, rows / TUNED_ROWS))

    def _descend(
        self, features: Floats, goals: Goals, folds: Ints, skip: Layer, watch: Watcher
    ) -> tuple[Weights, list[Point]]:
        """Train every member until none improves, and return each one's best weights."""
        random = np.random.default_rng(self.seed)
        weights = self.first_weights(features.shape[1], skip, random)
        averaged = {name: tensor.detach().clone() for name, tensor in weights.items()}
        optimisers = self._optimisers(weights)
        x, losses = torch.from_numpy(features), Losses(goals)
        held = folds == np.arange(len(skip.bias))[:, None]
        judge, batches = (
            _Judge(x, losses, held, averaged, random),
            _Batches(x, ~held, self.batch, random),
        )
        masks = self._dropout_masks(len(held), batches.size, random)

        growth = self.growth(len(x))
        points: list[Point] = []
        started, last_gain = time.perf_counter(), 0
        for step in range(round(self.most_steps * growth) + 1):
            if step % round(self.check_every * growth) == 0:
                gain, *errors = judge.check(averaged)
                if not math.isfinite(sum(errors)):
                    break
                points.append(Point(time.perf_counter() - started if step else 0.0, *errors))
                watch(points[-1])
                last_gain = step if gain > self.least_gain else last_gain
                if step - last_gain >= self.patience * growth:
                    break

            rows, inputs = batches.draw()
            dropped = [masks[at] for at in random.integers(len(masks), size=2)]
            torch.autograd.backward(losses.by_member(forward(weights, inputs, dropped), rows).sum())
            for optimiser in optimisers:
                optimiser.step(min(1, (step + 1) / self.warm_up))
            for name, tensor in averaged.items():
                # Early on the average is short, or it would cling to the first weights.
                tensor.lerp_(weights[name].detach(), max(1 - self.averaging, 4 / (step + 5)))
        return judge.best, points

    def first_weights(self, columns: int, skip: Layer, random: np.random.Generator) -> Weights:
        """The last layer starts at zero, so each member starts as its linear model."""
        count, _, outputs = skip.weight.shape

        def uniform(inputs: int, *shape: int) -> Floats:
            return (
                self.first_spread
                * random.uniform(-1, 1, (count, *shape))
                / math.sqrt(max(inputs, 1))
            )

        is_ramp = np.arange(columns) >= skip.weight.shape[1]
        arrays = {
            "gain": np.tile(np.where(is_ramp, self.ramp_gain, 1)[:, None], (count, 1, 1)),
            "weight1": uniform(columns, columns, self.width),
            "bias1": uniform(columns, 1, self.width),
            "weight2": uniform(self.width, self.width, self.width),
            "bias2": uniform(self.width, 1, self.width),
            "weight3": np.zeros((count, self.width, outputs)),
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
            AdamW(free, self.rate, 0),
            AdamW([weights["gain"]], self.gain_rate, self.gain_decay),
        ]

    def _dropout_masks(self, members: int, rows: int, random: np.random.Generator) -> Tensor:
        """Drawing a mask at every step would cost as much as a layer, so a few are reused."""
        kept = random.random((16, members, rows, self.width), dtype=np.float32) >= self.dropout
        return torch.from_numpy(kept) / (1 - self.dropout)


def forward(weights: Weights, x: Tensor, masks: list[Tensor] | None = None) -> Tensor:
    """Return (members, rows, outputs) for (members, rows, columns)."""
    hidden = torch.baddbmm(weights["bias1"], x, weights["gain"] * weights["weight1"]).relu_()
    hidden = hidden * masks[0] if masks else hidden
    hidden = torch.baddbmm(weights["bias2"], hidden, weights["weight2"]).relu_()
    hidden = hidden * masks[1] if masks else hidden
    straight = torch.baddbmm(weights["bias3"], x[..., : weights["skip"].shape[1]], weights["skip"])
    return torch.baddbmm(straight, hidden, weights["weight3"])


def export(weights: Weights) -> Network:
    array = {name: tensor.detach().numpy() for name, tensor in weights.items()}
    layers = [
        Layer(array["gain"] * array["weight1"], array["bias1"]),
        Layer(array["weight2"], array["bias2"]),
        Layer(array["weight3"], np.zeros_like(array["bias3"])),
    ]
    return Network(layers, Layer(array["skip"], array["bias3"]))


def _sample(own: Flags, most: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Pick up to `most` of each member's rows. Returns them padded alike, and which are real."""
    picked = [random.permutation(np.flatnonzero(rows))[:most] for rows in own]
    length = max(map(len, picked))
    real = np.arange(length) < np.array([[len(rows)] for rows in picked])
    padded = np.stack([np.resize(rows, length) for rows in picked])
    return torch.from_numpy(padded), torch.from_numpy(real)


class _Judge:
    """Keeps each member's best weights, by its own fold."""

    def __init__(
        self, x: Tensor, losses: Losses, held: Flags, weights: Weights, random: np.random.Generator
    ) -> None:
        self.losses = losses
        self.validation, self.training = (
            _sample(held, VALIDATION_ROWS, random),
            _sample(~held, CURVE_ROWS, random),
        )
        self.validation_x, self.training_x = x[self.validation[0]], x[self.training[0]]
        self.best = {name: tensor.clone() for name, tensor in weights.items()}
        self.lowest = torch.full((len(held),), math.inf)

    @torch.no_grad()
    def check(self, weights: Weights) -> tuple[float, float, float]:
        """Return the share by which the best loss fell, and E on training and validation rows."""
        outputs = forward(weights, self.validation_x)
        loss = self.losses.by_member(outputs, *self.validation)
        # One small fold is a noisy judge, so the other folds have half the say.
        loss = (loss + loss.mean()) / 2
        before, better = self.lowest.sum(), loss < self.lowest
        self.lowest = torch.where(better, loss, self.lowest)
        for name, tensor in self.best.items():
            tensor[better] = weights[name][better]
        return (
            float(1 - self.lowest.sum() / before),
            self.losses.relative_error(forward(weights, self.training_x), *self.training),
            self.losses.relative_error(outputs, *self.validation),
        )


class _Batches:
    """Deals each member its own training rows, reshuffled when they run out."""

    def __init__(self, x: Tensor, own: Flags, size: int, random: np.random.Generator) -> None:
        self.x, self.own, self.random = x, own, random
        self.size = min(size, int(own.sum(axis=1).max()))
        self.left = torch.empty(len(own), 0, dtype=torch.int64)
        # Fresh memory for each batch would cost a tenth of the step.
        self.inputs = torch.empty(len(own), self.size, x.shape[1])

    def draw(self) -> tuple[Tensor, Tensor]:
        if self.left.shape[1] < self.size:
            shuffled, _ = _sample(self.own, self.own.shape[1], self.random)
            self.left = torch.cat([self.left, shuffled], dim=1)
        rows, self.left = self.left[:, : self.size], self.left[:, self.size :]
        torch.index_select(self.x, 0, rows.ravel(), out=self.inputs.flatten(end_dim=1))
        return rows, self.inputs
