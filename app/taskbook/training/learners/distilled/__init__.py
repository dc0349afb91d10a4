"""The default recipe: an ensemble, boosted trees and a Gaussian process teach one small MLP."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import Timing
from taskbook.training import gaps
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.base import Callback, FittedModel, ScalableLearner, ignore_progress
from taskbook.training.learners.distilled import cost, made_rows, variances
from taskbook.training.learners.distilled.clocks import Clocks, move_ahead
from taskbook.training.learners.distilled.made_rows import Mixing
from taskbook.training.learners.distilled.student import Examples, Student
from taskbook.training.learners.distilled.teachers import Teachers
from taskbook.training.learners.ensemble import step_growth
from taskbook.training.learners.ensemble.mlp import MemberLosses

# The student's steps and rows are as given from this many records, and fall by a power below.
FULL_SIZE_ROWS = 400
SIZE_POWER = 0.75
LEAST_SIZE = 0.25
# The student's steps are as given where its teachers' E is this, and vary inversely within limits.
USUAL_ERROR = 0.6
LEAST_CARE, MOST_CARE = 0.7, 1.7
MOST_REAL_ROWS = 30_000
MOST_MIXED_ROWS = 48_000
VARIANCE_ROWS = 5000
# E(t) is measured on at most so many of the real rows.
CHECKED_ROWS = 500


@dataclass(frozen=True)
class Distilled(ScalableLearner):
    """These defaults were tuned with `benchmarks/trainer.py`."""

    teachers: Teachers = field(default_factory=Teachers)
    mixing: Mixing = field(default_factory=Mixing)
    student: Student = field(default_factory=Student)
    mixed_rows: int = 16_000
    blanked_share: float = 0.3  # So many of the answered rows are learnt again with gaps.

    measures_learning_curve = True
    # A linear model does not average over unknown values, so only a clear win lets it answer.
    standing = 2

    def with_effort(self, effort: int) -> Self:
        return replace(
            self,
            teachers=replace(self.teachers, repeats=max(effort // 2, 1)),
            student=replace(self.student, steps=effort * self.student.steps),
            mixed_rows=min(effort, 3) * self.mixed_rows,
        )

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        trial = self.teachers.ensemble.trial(sample)
        timing = trial.timing(fit_sizes)
        for rows in fit_sizes:
            asked = min(rows, MOST_REAL_ROWS) + self._mixed_count(rows)
            timing.seconds += cost.beside_the_ensemble(
                sample, trial, rows, asked, self._steps(rows)
            )
        return timing

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        random = np.random.default_rng(0)
        targets = EncodedTargets.standardised(data)
        inputs = Inputs.of(data, targets)
        may_blank = gaps.may_blank(data)
        bins = self.teachers.ensemble.bins_for(data)
        encoder = Encoder.fit(inputs.columns, inputs.x, bins, may_blank[inputs.owners])

        whole = made_rows.filled(data.spec, inputs, may_blank, random)
        real = random.permutation(len(data))[:MOST_REAL_ROWS]
        mixed_count = self._mixed_count(len(data))
        mixed = self.mixing.rows(data.spec, whole, mixed_count, random)
        clocks = Clocks.among(inputs)
        ahead = len(real) + move_ahead(mixed, inputs.x, clocks.possible, random)
        asked = np.vstack([whole.x[real], mixed])
        teachers = replace(self.teachers, others=()) if clocks.certain.any() else self.teachers
        taught = teachers.teach(data, inputs, encoder, targets, asked, lambda: callback(None))
        taught.answers[ahead] = taught.by_ensemble[ahead]

        def blank_some(count: int) -> tuple[Ints, Floats]:
            """Return some of the asked rows, by position and with gaps."""
            rows = random.choice(len(asked), count * may_blank.any())
            rows[::3] %= len(real)  # Only real rows show how far parameters go together.
            return rows, made_rows.blanked(data.spec, inputs, asked[rows], may_blank, random)

        again, blanked = blank_some(round(self.blanked_share * len(asked)))
        examples = Examples(
            features=encoder.apply(np.vstack([asked, blanked])),
            taught=np.vstack([taught.answers, taught.answers[again]]),
            is_blanked=np.arange(len(asked) + len(again)) >= len(asked),
            numbers=variances.Numbers.of(targets, taught.out_of_fold),
            real_features=encoder.apply(inputs.x[real[:CHECKED_ROWS]]),
            real=targets[real[:CHECKED_ROWS]],
        )
        unseen = taught.out_of_fold[None]
        validation = MemberLosses(targets).error_on_all(torch.from_numpy(unseen))
        student = replace(self.student, steps=round(_care(validation) * self._steps(len(data))))
        network, points = student.fit(examples, taught.start, random, callback)
        if len(again) and examples.numbers.values and encoder.parts:
            # On gaps that the student has not met.
            again, blanked = blank_some(VARIANCE_ROWS)
            network = variances.with_variances(
                network, encoder.apply(blanked), taught.answers[again], examples.numbers, random
            )

        points[-1] = points[-1]._replace(validation=validation)
        model = Model(data.spec, inputs.serving(encoder), _halved(network), targets.scales)
        return FittedModel(model, model.read(unseen), points)

    def _mixed_count(self, rows: int) -> int:
        return min(round(_size(rows) * self.mixed_rows), MOST_MIXED_ROWS)

    def _steps(self, rows: int) -> int:
        return round(_size(rows) * self.student.steps)


def _size(rows: int) -> float:
    """Return the factor on the student's steps and made rows for a book of this size."""
    share = (rows / FULL_SIZE_ROWS) ** SIZE_POWER
    return float(np.clip(share, LEAST_SIZE, 1) * step_growth(rows))


def _care(error: float) -> float:
    """Return the factor on the student's steps. The better its teachers, the more a slip shows."""
    return max(USUAL_ERROR / max(error, USUAL_ERROR / MOST_CARE), LEAST_CARE)


def _halved(network: Network) -> Network:
    """Return the network with its hidden weights in half precision, for terminals to download."""
    *hidden, last = network.layers
    halved = [Layer(layer.weight.astype(np.float16), layer.bias) for layer in hidden]
    return Network([*halved, last], network.skip)
