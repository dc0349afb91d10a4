"""Boosted trees, which find the sharp interactions that a network smooths over."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.spec.columns import DayColumn, WordColumn
from taskbook.training.learners.distilled.teacher import Task, Teacher

FOLDS = 5
FEWEST_ROWS = 60
# The rate rises with the root of the rows or columns beyond these, so fewer rounds are needed.
ROWS_AT_THE_RATE = 10_000
GREATEST_HASTE = 4.0
# All the rows bear more rounds than those outside a fold.
MORE_ROUNDS_ON_ALL = 1.1
# A fall in the loss that is less than this is no gain.
LEAST_GAIN = 1e-5
# A tree looks at about so many columns at most, however wide the book.
COLUMNS_A_TREE = 25
FIXED_PARAMETERS = {
    "bagging_freq": 1,
    "max_bin": 255,
    "min_data_per_group": 10,
    "force_col_wise": True,
    "num_threads": 1,
    "deterministic": True,
    "seed": 0,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Trees:
    rate: float = 0.045
    trial_rate: float = 0.09  # Of the folds' models, which only show how long to boost.
    leaves: int = 10
    rows_a_leaf: int = 5
    share_of_columns: float = 0.7
    share_of_rows: float = 0.85
    patience: int = 30
    most_rounds: int = 500

    def can_teach(self, task: Task) -> bool:
        return (
            len(task.settled) >= FEWEST_ROWS
            and bool(_read_columns(task))
            and len(np.unique(task.folds[task.settled] % FOLDS)) == FOLDS
        )

    def fit(self, task: Task, tick: Callable[[], None]) -> Teacher:
        """Boost one model a fold while their mean held-out loss falls, and one on all to answer."""
        read = _read_columns(task)
        rows = _dataset(task[task.settled], read)
        folds = task.folds % FOLDS
        in_fold = [folds[task.settled] == fold for fold in range(FOLDS)]
        history = lightgbm.cv(
            self._parameters(task, self.trial_rate),
            rows,
            round(self.most_rounds / haste(len(task.x), len(read))),
            folds=[(np.flatnonzero(~held), np.flatnonzero(held)) for held in in_fold],
            callbacks=[
                lightgbm.early_stopping(self.patience, verbose=False, min_delta=LEAST_GAIN),
                lambda _: tick(),
            ],
            return_cvbooster=True,
        )
        trials = history["cvbooster"]
        assert isinstance(trials, lightgbm.CVBooster)

        def outputs(booster: lightgbm.Booster, x: Floats) -> Floats:
            raw = booster.predict(x[:, read], raw_score=True, num_threads=1)
            scores = np.asarray(raw).reshape(len(x), -1)
            return scores * [-0.5, 0.5] if task.wanted.shape[1] == 2 else scores

        def answer() -> Floats:
            rounds = round(MORE_ROUNDS_ON_ALL * trials.best_iteration * self.trial_rate / self.rate)
            parameters = self._parameters(task, self.rate)
            booster = lightgbm.train(parameters, rows, rounds, callbacks=[lambda _: tick()])
            return outputs(booster, task.asked)

        out_of_fold = np.empty(task.wanted.shape)
        for fold, booster in enumerate(trials.boosters):
            out_of_fold[folds == fold] = outputs(booster, task.x[folds == fold])
        return Teacher(out_of_fold, answer)

    def _parameters(self, task: Task, rate: float) -> dict[str, object]:
        outputs = task.wanted.shape[1]
        return FIXED_PARAMETERS | {
            "objective": {1: "regression", 2: "binary"}.get(outputs, "multiclass"),
            "num_class": outputs if outputs > 2 else 1,
            "learning_rate": rate * haste(len(task.x), len(_read_columns(task))),
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.rows_a_leaf,
            "feature_fraction": min(
                self.share_of_columns, COLUMNS_A_TREE / len(_read_columns(task))
            ),
            "bagging_fraction": self.share_of_rows,
        }


def _dataset(task: Task, read: list[int]) -> lightgbm.Dataset:
    labels = task.wanted[:, 0] if task.is_number else task.wanted.argmax(axis=1)
    unordered = [place for place, source in enumerate(read) if not task.columns[source].is_ordered]
    return lightgbm.Dataset(
        task.x[:, read], labels, weight=task.weight, categorical_feature=unordered
    )


def _read_columns(task: Task) -> list[int]:
    """Return the columns that trees may cut.

    A word's hash is no quantity. Cuts in time would learn each past spell of weather, and give
    that of the last one to every later date.
    """
    return [
        source
        for source, column in enumerate(task.columns)
        if not isinstance(column, DayColumn | WordColumn)
    ]


def haste(rows: int, columns: int) -> float:
    """Return the factor on the rate for a table of this size."""
    return min(math.sqrt(max(rows / ROWS_AT_THE_RATE, columns / COLUMNS_A_TREE, 1)), GREATEST_HASTE)
