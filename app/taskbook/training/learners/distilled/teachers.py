"""Fits every teacher on every target, and gives the answers of their blend."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from taskbook.methods.arrays import Floats
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Model, Network
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.distilled.blend import blend
from taskbook.training.learners.distilled.gaussian_process import GaussianProcess
from taskbook.training.learners.distilled.photo_teacher import PhotoTeacher
from taskbook.training.learners.distilled.teacher import Task, Teacher
from taskbook.training.learners.distilled.trees import Trees
from taskbook.training.learners.ensemble import Ensemble

# Beside other teachers, it loses little by learning faster than it would alone.
HASTY_ENSEMBLE = Ensemble(rate=0.009, decay=0.7, patience=90)


class Taught(NamedTuple):
    """The blend's outputs, as (rows, outputs)."""

    answers: Floats
    by_ensemble: Floats  # The answers of the ensemble alone.
    out_of_fold: Floats
    start: Network  # The ensemble, from whose hidden layers the student starts.


@dataclass(frozen=True)
class Teachers:
    ensemble: Ensemble = HASTY_ENSEMBLE
    others: tuple[Trees | GaussianProcess | PhotoTeacher, ...] = (
        Trees(),
        GaussianProcess(),
        PhotoTeacher(),
    )

    def teach(
        self,
        data: Dataset,
        inputs: Inputs,
        encoder: Encoder,
        targets: EncodedTargets,
        asked: Floats,
        tick: Callable[[], None],
    ) -> Taught:
        """Return what they make of the `asked` rows. The ensemble reads the encoder's features."""
        folds = data.folds(self.ensemble.members)
        fit = self.ensemble.fit_members(encoder, inputs.x, targets, folds, lambda _: tick())
        members = Model(data.spec, encoder, fit.network, targets.scales)
        by_ensemble = np.vstack([_pooled(each, targets) for each in members.outputs(asked)])

        answered, unseen = [], []
        for objective in targets.objectives:
            columns = objective.columns
            wanted = targets.wanted[:, columns]
            weight = np.ascontiguousarray(targets.weight[:, columns.start])
            task = Task(inputs.columns, asked, inputs.x, wanted, weight, folds, columns.start)
            ensemble = Teacher(fit.out_of_fold[:, columns], by_ensemble[:, columns].copy)
            teacher = blend([ensemble, *self._fit_others(task, tick)], task)
            answered.append(teacher.answer())
            unseen.append(teacher.out_of_fold)
        return Taught(np.hstack(answered), by_ensemble, np.hstack(unseen), fit.network)

    def _fit_others(self, task: Task, tick: Callable[[], None]) -> list[Teacher]:
        if len(task.settled) == 0 or not np.ptp(task.wanted[task.settled], axis=0).any():
            return []
        return [other.fit(task, tick) for other in self.others if other.can_teach(task)]


def _pooled(outputs: Floats, targets: EncodedTargets) -> Floats:
    """Return the members' mean of each number, and the logarithms of their mean chances."""
    pooled = np.asarray(outputs.mean(axis=0))
    for objective in targets.objectives:
        own = outputs[..., objective.columns]
        if own.shape[2] > 1:
            log_chances = log_softmax(own, axis=2)
            pooled[:, objective.columns] = logsumexp(log_chances, axis=0, b=1 / len(own))
    return pooled
