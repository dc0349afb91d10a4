"""Trains the one MLP that serves, on its teachers' answers.

After the targets' outputs it has one more for each target. For a number, that is the logarithm
of the variance that a case's unknown values add, as a normal 90% interval would have it.
"""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg import block_diag
from scipy.special import softmax
from torch import Tensor

from taskbook.methods.arrays import Flags, Floats
from taskbook.model.network import GREATEST_LOG_VARIANCE, Network
from taskbook.model.report import ErrorPoint
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.learners.base import Callback
from taskbook.training.learners.distilled.variances import Numbers, excess_coverage
from taskbook.training.learners.ensemble import mlp
from taskbook.training.learners.ensemble.mlp import MemberLosses, Weights
from taskbook.training.optimiser import AdamW

# E is measured so many times.
CHECKS = 30
# The checks crowd toward the start, where E falls fastest.
CHECK_CROWDING = 2
# How much a blanked row counts. With more, their noise blurs whole cases.
BLANKED_WEIGHT = 0.15
# The sum of a gap's neuron for a typical case, without that gap and with it.
ASLEEP = -3.0
AWAKE = 0.5


@dataclass(frozen=True)
class Examples:
    """What the student learns, and the real rows on which its E is measured."""

    features: Floats
    taught: Floats  # (rows, outputs): the blend's, from before any value was blanked
    is_blanked: Flags
    numbers: Numbers
    real_features: Floats
    real: EncodedTargets


@dataclass(frozen=True)
class Student:
    width: int = 128
    gap_neurons: int = 32
    steps: int = 640
    batch: int = 192
    rate: float = 0.013
    decay: float = 0.15
    gain_rate: float = 0.13
    warm_up: int = 40

    def fit(
        self, examples: Examples, start: Network, random: np.random.Generator, callback: Callback
    ) -> tuple[Network, list[ErrorPoint]]:
        """Return the network and its E(t). Its hidden layers begin as those of `start`."""
        weights = self._first_weights(start, examples, random)
        others = [tensor for name, tensor in weights.items() if name != "gain"]
        optimisers = [
            AdamW(others, self.rate, self.decay),
            AdamW([weights["gain"]], self.gain_rate),
        ]
        x = torch.from_numpy(examples.features)
        loss = _Loss(examples)
        error = _RealError(examples)
        passes = math.ceil(self.steps * self.batch / len(x))
        order = np.concatenate([random.permutation(len(x)) for _ in range(passes)])
        checks = np.round(self.steps * np.linspace(0, 1, CHECKS + 1) ** CHECK_CROWDING)

        points: list[ErrorPoint] = []
        started = time.perf_counter()
        for step in range(self.steps + 1):
            if step in checks:
                seconds = time.perf_counter() - started if step else 0.0
                points.append(ErrorPoint(seconds, error.of(weights), None))
                callback(points[-1])
            if step < self.steps:
                rows = torch.from_numpy(order[step * self.batch : (step + 1) * self.batch])
                outputs = mlp.forward(weights, x.index_select(0, rows)[None])
                torch.autograd.backward(loss.of(outputs[0], rows))
                for optimiser in optimisers:
                    optimiser.step(min((step + 1) / self.warm_up, 1 - step / self.steps))
        return mlp.export(weights), points

    def _first_weights(
        self, start: Network, examples: Examples, random: np.random.Generator
    ) -> Weights:
        """Return an ensemble's first members side by side, giving one answer for every case."""
        first, second, _ = start.layers
        members = slice(self.width // second.input_count)
        weight1 = np.hstack(list(first.weight[members]))
        # The ensemble never saw a gap in these, so its weights on them are as they were drawn.
        is_gap = ~np.asarray(examples.features.any(axis=0, where=~examples.is_blanked[:, None]))
        weight1[is_gap] = 0
        plain = start.skip.input_count
        gap_weight = self._woken_by_gaps(is_gap, plain, random)
        weight2 = block_diag(*second.weight[members])
        bias3 = np.pad(examples.taught.mean(axis=0), (0, len(examples.real.objectives)))
        bias3[examples.numbers.variances] = examples.numbers.noise.log().numpy()
        arrays = {
            "gain": np.ones((len(weight1), 1)),
            "weight1": np.hstack([weight1, gap_weight]),
            "bias1": np.append(first.bias[members], np.full(self.gap_neurons, ASLEEP))[None],
            "weight2": np.pad(weight2, [(0, self.gap_neurons), (0, 0)]),
            "bias2": second.bias[members].reshape(1, -1),
            "weight3": np.zeros((weight1.shape[1], len(bias3))),
            "skip": np.zeros((plain, len(bias3))),
            "bias3": bias3[None],
        }
        return {
            name: torch.tensor(np.ascontiguousarray(array[None], np.float32), requires_grad=True)
            for name, array in arrays.items()
        }

    def _woken_by_gaps(self, is_gap: Flags, plain: int, random: np.random.Generator) -> Floats:
        """Return the first weights of neurons that sleep through whole cases.

        Only blanked rows move them, so they can learn to infer a value from the others.
        """
        weight = np.zeros((len(is_gap), self.gap_neurons))
        if is_gap[:plain].any():
            weight[:plain] = random.normal(0, 1 / math.sqrt(plain), (plain, self.gap_neurons))
            weight[is_gap] = 0
            turns = np.arange(max(is_gap[:plain].sum(), self.gap_neurons))
            gaps = np.resize(np.flatnonzero(is_gap[:plain]), len(turns))
            weight[gaps, turns % self.gap_neurons] = AWAKE - ASLEEP
        return weight


class _Loss:
    """How far outputs are from the teachers'. A blanked row's least loss is at the average."""

    def __init__(self, examples: Examples) -> None:
        values, variances, self.noise, self.bends = examples.numbers
        self.values, self.variances = torch.tensor(values), torch.tensor(variances)
        objectives = examples.real.objectives
        self.levels = [each.columns for each in objectives if each.columns.start not in values]
        wanted = examples.taught.astype(np.float32)
        for columns in self.levels:
            wanted[:, columns] = softmax(wanted[:, columns], axis=1)
        self.wanted = torch.from_numpy(wanted)
        self.is_blanked = torch.from_numpy(examples.is_blanked).float()[:, None]

    def of(self, outputs: Tensor, rows: Tensor) -> Tensor:
        wanted = self.wanted.index_select(0, rows)
        is_blanked = self.is_blanked.index_select(0, rows)
        weights = 1 - (1 - BLANKED_WEIGHT) * is_blanked
        # Softmax is many times faster along a long axis than along a few levels.
        losses = [
            -(outputs[:, columns].T.log_softmax(dim=0) * (weights * wanted[:, columns]).T).sum()
            for columns in self.levels
        ]
        if len(self.values):
            logarithms = outputs.index_select(1, self.variances)
            added = logarithms.detach().clamp_max(GREATEST_LOG_VARIANCE).exp()
            variances = self.noise + is_blanked * added
            # The mean of a warped number lies above the mean of its roots or logarithms.
            means = wanted[:, self.values] + is_blanked * self.bends * added.clamp_max(1)
            squares = (outputs.index_select(1, self.values) - means).square()
            # A vague row counts less, but not by its whole variance, or it would stay vague.
            of_values = weights * squares / (self.noise * variances).sqrt()
            excess = is_blanked * excess_coverage(squares.detach(), added, self.noise)
            # By its noise, so that neither a sharp number nor a vague one drowns other targets.
            losses.append((self.noise.sqrt() * (of_values + excess * logarithms)).sum())
        return torch.stack(losses).sum() / len(rows)


class _RealError:
    """Measures E on the real rows."""

    def __init__(self, examples: Examples) -> None:
        self.losses = MemberLosses(examples.real)
        self.x = torch.from_numpy(examples.real_features)[None]

    @torch.no_grad()
    def of(self, weights: Weights) -> float:
        return self.losses.error_on_all(mlp.forward(weights, self.x))
