"""The default recipe: an ensemble, boosted trees and a Gaussian process teach one small MLP."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch

from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import ErrorPoint, Timing
from taskbook.training import gaps
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.base import Callback, FittedModel, ScalableLearner, ignore_progress
from taskbook.training.learners.distilled import cost, variances
from taskbook.training.learners.distilled.gaussian_process import GaussianProcess
from taskbook.training.learners.distilled.kernels import SmoothKernel
from taskbook.training.learners.distilled.student import Examples, Student
from taskbook.training.learners.distilled.teachers import Taught, Teachers
from taskbook.training.learners.distilled.transfer_set import MOST_REAL_ROWS, TransferSet
from taskbook.training.learners.ensemble import step_growth
from taskbook.training.learners.ensemble.mlp import MemberLosses

# The student's steps and rows are as given from this many records, and fall by a power below.
FULL_SIZE_ROWS = 400
SIZE_POWER = 0.75
LEAST_SIZE = 0.25
# The student's steps are as given where its teachers' E is this, and vary inversely within limits.
USUAL_ERROR = 0.6
# The teachers end with about this share of the E that a trial of the ensemble has.
TRIAL_ERROR_LEFT = 0.88
LEAST_CARE, MOST_CARE = 0.7, 1.7
# In lengths of a default fit: that of fitting every teacher, and of the student's usual lesson.
FIXED_EFFORT = 0.6
EFFORT_TO_DOUBLE = 0.7
# Limits on the mixed rows: how far they grow with a book, and what the memory holds.
MOST_GROWTH = 3
MOST_MIXED_FEATURES = 80_000_000
ALWAYS_ROOM_FOR_ROWS = 48_000
# This share of the answered rows are learnt again with gaps.
BLANKED_SHARE = 0.3
VARIANCE_ROWS = 5000
# E(t) is measured on at most so many of the real rows.
CHECKED_ROWS = 500


@dataclass(frozen=True)
class Distilled(ScalableLearner):
    """These defaults were tuned with `benchmarks/trainer.py`."""

    teachers: Teachers = field(default_factory=Teachers)
    student: Student = field(default_factory=Student)
    mixed_rows: int = 16_000

    measures_learning_curve = True
    # A linear model does not average over unknown values, so only a clear win lets it answer.
    standing = 2

    def with_effort(self, effort: float) -> Self:
        """Add a smooth kernel, and give the rest to the student. More teachers gain nothing."""
        others = (*self.teachers.others, GaussianProcess(SmoothKernel))
        growth = max((effort - FIXED_EFFORT) / EFFORT_TO_DOUBLE, 1)
        return replace(
            self,
            teachers=replace(self.teachers, others=others),
            student=replace(self.student, steps=round(growth * self.student.steps)),
            mixed_rows=round(growth * self.mixed_rows),
        )

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        trial = self.teachers.ensemble.trial(sample)
        timing = trial.timing(fit_sizes)
        for rows in fit_sizes:
            asked = min(rows, MOST_REAL_ROWS) + self._mixed_count(rows, trial.features)
            steps = self._steps(rows, TRIAL_ERROR_LEFT * trial.error)
            timing.seconds += cost.beside_the_ensemble(sample, trial, rows, asked, steps)
        return timing

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        random = np.random.default_rng(0)
        targets = EncodedTargets.standardised(data)
        inputs = Inputs.of(data, targets)
        may_blank = gaps.may_blank(data)
        bins = self.teachers.ensemble.bins_for(data)
        encoder = Encoder.fit(inputs.columns, inputs.x, bins, may_blank[inputs.owners])
        mixed_count = self._mixed_count(len(data), encoder.feature_count)
        asked = TransferSet.of(data.spec, inputs, may_blank, mixed_count, random)

        has_a_clock = asked.clocks.certain.any()
        teachers = replace(self.teachers, others=()) if has_a_clock else self.teachers
        taught = teachers.teach(data, inputs, encoder, targets, asked.x, lambda: callback(None))
        taught.answers[asked.ahead] = taught.by_ensemble[asked.ahead]

        network, points = self._distil(asked, taught, encoder, targets, random, callback)
        model = Model(data.spec, inputs.serving(encoder), _halved(network), targets.scales)
        return FittedModel(model, model.read(taught.out_of_fold[None]), points)

    def _distil(
        self,
        asked: TransferSet,
        taught: Taught,
        encoder: Encoder,
        targets: EncodedTargets,
        random: np.random.Generator,
        callback: Callback,
    ) -> tuple[Network, list[ErrorPoint]]:
        """Return the student and its E(t), which ends with its teachers' validation error."""
        again, blanked = asked.blank_some(round(BLANKED_SHARE * len(asked.x)), random)
        checked = asked.real[:CHECKED_ROWS]
        examples = Examples(
            features=encoder.apply(np.vstack([asked.x, blanked])),
            taught=np.vstack([taught.answers, taught.answers[again]]),
            is_blanked=np.arange(len(asked.x) + len(again)) >= len(asked.x),
            numbers=variances.Numbers.of(targets, taught.out_of_fold),
            real_features=encoder.apply(asked.inputs.x[checked]),
            real=targets[checked],
        )
        validation = MemberLosses(targets).error_on_all(torch.from_numpy(taught.out_of_fold[None]))
        student = replace(self.student, steps=self._steps(len(asked.inputs.x), validation))
        network, points = student.fit(examples, taught.start, random, callback)
        points[-1] = points[-1]._replace(validation=validation)

        if len(again) and examples.numbers.values and encoder.parts:
            # On gaps that the student has not met.
            again, blanked = asked.blank_some(VARIANCE_ROWS, random)
            network = variances.with_variances(
                network, encoder.apply(blanked), taught.answers[again], examples.numbers, random
            )
        return network, points

    def _mixed_count(self, rows: int, features: int) -> int:
        room = min(MOST_MIXED_FEATURES // max(features, 1), self.mixed_rows * MOST_GROWTH)
        return min(round(_size(rows) * self.mixed_rows), max(room, ALWAYS_ROOM_FOR_ROWS))

    def _steps(self, rows: int, error: float) -> int:
        return round(_care(error) * round(_size(rows) * self.student.steps))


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
