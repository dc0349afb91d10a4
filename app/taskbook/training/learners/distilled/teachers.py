"""Fits every teacher on every target, and gives the answers of their blend."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Network, in_slices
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
    by_ensemble: Floats  # The answers of the first ensemble alone.
    out_of_fold: Floats
    start: Network  # The first ensemble, from whose hidden layers the student starts.


class _FittedEnsemble(NamedTuple):
    network: Network
    folds: Ints
    out_of_fold: Floats
    answers: Floats

    def teacher(self, columns: slice) -> Teacher:
        return Teacher(self.out_of_fold[:, columns], lambda: self.answers[:, columns])


@dataclass(frozen=True)
class Teachers:
    ensemble: Ensemble = HASTY_ENSEMBLE
    others: tuple[Trees | GaussianProcess | PhotoTeacher, ...] = (
        Trees(),
        GaussianProcess(),
        PhotoTeacher(),
    )
    repeats: int = 1  # Each kind is fitted so many times, on other folds and in other shapes.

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
        ensembles = []
        for seed in range(self.repeats):
            folds = data.folds(self.ensemble.members, seed)
            ensemble = self.ensemble.variant(seed)
            fit = ensemble.fit_members(encoder, inputs.x, targets, folds, lambda _: tick())
            by_slice = (fit.network.outputs(encoder.apply(rows)) for rows in in_slices(asked))
            answers = np.vstack([_pooled(outputs, targets) for outputs in by_slice])
            ensembles.append(_FittedEnsemble(fit.network, folds, fit.out_of_fold, answers))

        answered, unseen = [], []
        for objective in targets.objectives:
            wanted = targets.wanted[:, objective.columns]
            start = objective.columns.start
            weight = np.ascontiguousarray(targets.weight[:, start])
            task = Task(inputs.columns, asked, inputs.x, wanted, weight, ensembles[0].folds, start)
            teacher = self._blended(task, objective.columns, ensembles, tick)
            answered.append(teacher.answer())
            unseen.append(teacher.out_of_fold)
        first = ensembles[0]
        return Taught(np.hstack(answered), first.answers, np.hstack(unseen), first.network)

    def _blended(
        self, task: Task, columns: slice, ensembles: list[_FittedEnsemble], tick: Callable[[], None]
    ) -> Teacher:
        """Blend each kind's repeats, and then the kinds."""
        kinds = [[ensemble.teacher(columns) for ensemble in ensembles]]
        if len(task.settled) == 0 or not np.ptp(task.wanted[task.settled], axis=0).any():
            return kinds[0][0]
        tasks = [replace(task, folds=ensemble.folds) for ensemble in ensembles]
        for other in self.others:
            able = [(seed, dealt) for seed, dealt in enumerate(tasks) if other.can_teach(dealt)]
            kinds.append([other.variant(seed).fit(dealt, tick) for seed, dealt in able])
        return blend([blend(repeats, task) for repeats in kinds if repeats], task)


def _pooled(outputs: Floats, targets: EncodedTargets) -> Floats:
    """Return the members' mean of each number, and the logarithms of their mean chances."""
    pooled = np.asarray(outputs.mean(axis=0))
    for objective in targets.objectives:
        own = outputs[..., objective.columns]
        if own.shape[2] > 1:
            log_chances = log_softmax(own, axis=2)
            pooled[:, objective.columns] = logsumexp(log_chances, axis=0, b=1 / len(own))
    return pooled
