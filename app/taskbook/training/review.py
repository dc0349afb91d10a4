"""Judges a trained model: its scores, how its answers look, and what to warn of."""

from collections.abc import Iterator, Mapping

import numpy as np

from taskbook.messages import Message
from taskbook.messages import training as messages
from taskbook.methods.arrays import Floats
from taskbook.methods.conformal import NORMAL_REACH
from taskbook.model import coding
from taskbook.model.calibration import AnyCalibration, LevelsCalibration
from taskbook.model.dataset import Dataset
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.heads import Head
from taskbook.model.losses import standard_error
from taskbook.model.report import Diagnostics, HeldCase, LearnerName, Score
from taskbook.training.held_out import HeldOut

# A model whose error is above this share of the baseline's has learnt little.
WEAK = 0.95
# About so many chances are kept of a choice's held-out answers.
KEPT_CHANCES = 8000
CHANCE_DIGITS = 6


def scores(winner: HeldOut, by_learner: Mapping[str, HeldOut]) -> dict[str, Score]:
    """Return the score of each target that has enough held-out verdicts, by its key."""
    return {
        head.target.key: _score(head, winner, by_learner)
        for head in winner.data.heads
        if len(winner.losses(head)) >= FEWEST_GROUPS
    }


def _score(head: Head, winner: HeldOut, by_learner: Mapping[str, HeldOut]) -> Score:
    losses = winner.losses(head)
    mean_loss = float(losses.mean())
    reach = NORMAL_REACH * standard_error(losses)
    return Score(
        metric=head.metric,
        records=len(losses),
        error=head.error(mean_loss),
        low=head.error(mean_loss - reach),
        high=head.error(mean_loss + reach),
        accuracy=head.accuracy(*winner.scorable(head)),
        by_learner={name: held.error(head) for name, held in by_learner.items()},
    )


def diagnose(
    head: Head, held: HeldOut, shown: HeldOut, calibration: AnyCalibration | None
) -> Diagnostics:
    """Return what pages show of a target's held-out answers. `shown` has them in users' units."""
    predicted, y = held.scorable(head)
    diagnostics = head.diagnose(*shown.scorable(head))
    x = held.data.x[held.scorable_rows(head)]
    unknown = coding.unknown(held.data.spec, x)
    if calibration:
        variance = held.variances()[held.scorable_rows(head), head.position]
        diagnostics.coverage = float(calibration.covers(x, predicted, unknown, variance, y).mean())
    if isinstance(calibration, LevelsCalibration):
        plausible = calibration.plausible(predicted, unknown)
        too_little_known = calibration.unknowns.are_too_many(unknown)
        diagnostics.cases = [
            HeldCase(
                verdict=int(y[row]),
                chances=predicted[row].round(CHANCE_DIGITS).tolist(),
                plausible=np.flatnonzero(plausible[row]).tolist(),
                too_little_known=bool(too_little_known[row]),
                records=records,
            )
            for row, records in _representatives(predicted, y)
        ]
    return diagnostics


def _representatives(predicted: Floats, y: Floats) -> Iterator[tuple[int, int]]:
    """Yield rows with the number that each stands for. A level's are spread over its chances."""
    level_count = predicted.shape[1]
    most_a_level = max(KEPT_CHANCES // level_count**2, 1)
    for code in np.unique(y).astype(int):
        rows = np.flatnonzero(y == code)
        by_chance = rows[np.argsort(predicted[rows, code])]
        for part in np.array_split(by_chance, min(len(rows), most_a_level)):
            yield int(part[len(part) // 2]), len(part)


def target_warnings(data: Dataset, scored: Mapping[str, Score]) -> Iterator[Message]:
    """Warn of each target that the model answers badly, or not at all."""
    for head in data.heads:
        name = head.target.name
        score = scored.get(head.target.key)
        if not is_learnable(data, head):
            yield messages.TargetNotLearnt(target=name)
        elif score is None:
            yield messages.TargetNotScored(target=name)
        elif score.error >= WEAK * score.by_learner[LearnerName.BASELINE]:
            yield messages.WeakModel(target=name)


def is_learnable(data: Dataset, head: Head) -> bool:
    """Return True if a target has enough verdicts to be answered."""
    return int(np.count_nonzero(data.weight[:, head.position])) >= FEWEST_GROUPS
