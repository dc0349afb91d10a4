"""A teacher that takes a photo's scores at their word: each speaks for its own level.

The others must learn that from the records, which costs them dear where there are few.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taskbook.methods import logistic
from taskbook.methods.arrays import Floats
from taskbook.spec.columns import PhotoScoreColumn
from taskbook.training.learners.distilled.teacher import Task, Teacher


@dataclass(frozen=True)
class PhotoTeacher:
    def can_teach(self, task: Task) -> bool:
        """Return True for levels in a book of photos alone, as it is blind to all else."""
        only_photos = all(isinstance(column, PhotoScoreColumn) for column in task.columns)
        return only_photos and not task.is_number and bool(_weights(task).any())

    def fit(self, task: Task, tick: Callable[[], None]) -> Teacher:
        weights = _weights(task)
        shares = np.average(task.wanted, axis=0, weights=task.weight)
        unseen, asked = (shares + np.nan_to_num(x) @ weights for x in (task.x, task.asked))
        slope, intercepts = logistic.calibrate(unseen, task.wanted * task.weight[:, None])
        return Teacher(slope * unseen + intercepts, lambda: slope * asked + intercepts)


def _weights(task: Task) -> Floats:
    """Return (columns, levels): what each score adds to each level's chance."""
    outputs = task.first_output + np.arange(task.wanted.shape[1])
    scores = (column for column in task.columns if isinstance(column, PhotoScoreColumn))
    return np.array([score.step * (outputs == score.output) for score in scores])
