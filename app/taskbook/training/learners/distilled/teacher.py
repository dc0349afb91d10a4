"""What a teacher is, and what it learns from. None of them serves: the student learns their blend.

Outputs are in a network's terms: a standardised number, or the log odds of the levels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.spec.columns import ModelColumn


@dataclass(frozen=True)
class Teacher:
    """A fitted model of one target."""

    out_of_fold: Floats  # (rows, outputs), each by a model that did not see the row's fold
    answer: Callable[[], Floats]  # Works out its outputs for the rows that the task asks about.


@dataclass(frozen=True)
class Task:
    """The rows from which one target is learnt, and those that the student will ask about."""

    columns: Sequence[ModelColumn]
    asked: Floats
    x: Floats
    wanted: Floats  # (rows, outputs)
    weight: Floats  # (rows,): 0 where the target is unsettled
    folds: Ints
    first_output: int = 0  # The position of the target's first, among all the outputs.

    @property
    def is_number(self) -> bool:
        return bool(self.wanted.shape[1] == 1)

    @property
    def settled(self) -> Ints:
        return np.flatnonzero(self.weight > 0)

    def __getitem__(self, rows: Ints) -> Self:
        return replace(
            self,
            x=self.x[rows],
            wanted=self.wanted[rows],
            weight=self.weight[rows],
            folds=self.folds[rows],
        )
