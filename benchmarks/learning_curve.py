"""Backtests the learning curve: from a quarter of a table, foresee the error with all of it.

A table's 70% are the whole book, and its other 30% judge the default learner on them. The first
quarter of the book gets a default run and its curve. The floor is to expect no change.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from benchmarks import tables
from benchmarks.common import print_table
from taskbook.methods.learning_curve import BAND
from taskbook.model import readiness
from taskbook.model.run_result import BundleRole
from taskbook.services.books.usable import Milestones
from taskbook.services.runs.flattening import FLAT_GAIN
from taskbook.spec.goals import ErrorGoal, Find, Right, Within
from taskbook.training import follow_up, learning_curve, pipeline
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import ignore_progress
from taskbook.training.strategies import strategy_for

SEEDS = 3
UNSEEN_SEEDS = 1
DEVIATES = ndtri((np.arange(20) + 0.5) / 20)[:, None]


class Trial(NamedTuple):
    goals: dict  # By the name of their measure.
    curve: object
    today: object  # The points of the quarter's model and of the whole book's, on the other 30%.
    final: object
    is_flat: bool


def goals_for(data):
    [head] = data.heads
    key = head.target.key
    goals = {"RMSE or log loss": ErrorGoal(target=key, error=1)}
    if tables.is_regression(data):
        return goals | {"Within, 9 times in 10": Within(target=key, amount=1)}
    rarest = head.level_names[np.bincount(data.y[:, 0].astype(int)).argmin()]
    return goals | {
        "Wrong answers": Right(target=key),
        "False alarms, finding 9 in 10": Find(target=key, level=rarest),
    }


@pipeline.on_one_thread()
def trial(source, seed):
    """Return None if a quarter of the table is too small for a curve."""
    whole, test = tables.split(source, seed)
    quarter = whole[np.arange(len(whole)) < len(whole) // 4]
    config = pipeline.TrainingConfig()
    result = pipeline.train(quarter, config)
    bundle = result.bundles[BundleRole.SERVING]
    curve = follow_up.analyse(quarter, config.recipe, bundle, result.report).learning
    if curve is None:
        return None
    strategy = strategy_for(strategy_for(whole).prepare(ignore_progress).data)
    model = strategy.fit(strategy.default_network, strategy.data, ignore_progress).model
    k_dense = Milestones.of(whole.spec).k_dense
    return Trial(
        goals_for(whole),
        curve,
        today=learning_curve.point_of(HeldOut.by(bundle.model, test), len(quarter)),
        final=learning_curve.point_of(HeldOut.by(model, test), len(whole)),
        is_flat=len(quarter) < k_dense and curve.band.gain(len(quarter), k_dense) < FLAT_GAIN,
    )


def outcomes(done):
    """Yield each measure's name, its two misses as shares, and whether the band held."""
    for name, goal in done.goals.items():
        judged = readiness.judge(goal, done.curve)
        final = readiness.measure(goal, done.final)
        if judged and final:
            foreseen = judged.band.at(done.final.records)
            low, middle, high = np.quantile(foreseen, BAND)
            # The final error is itself measured on few records.
            wide_low, _, wide_high = np.quantile(foreseen * np.exp(final.noise * DEVIATES), BAND)
            misses = [abs(guess / final.value - 1) for guess in (middle, judged.measured[-1].value)]
            yield name, *misses, low <= final.value <= high, wide_low <= final.value <= wide_high


def met_holds(done):
    """Yield whether the hardest goal that would be called met is met on the other 30%."""
    for goal in list(done.goals.values())[1:]:
        judged = readiness.judge(goal, done.curve)
        if judged and (today := readiness.measure(goal, done.today)):
            yield today.value <= judged.at_worst


def report(title, sources, seeds):
    trials = [done for seed in range(seeds) for source in sources if (done := trial(source, seed))]
    by_measure = defaultdict(list)
    for done in trials:
        for name, *outcome in outcomes(done):
            by_measure[name].append(outcome)
    print(f"\n{title}: {len(trials)} of {seeds * len(sources)} quarters had a curve.\n")
    print_table(
        ["Measure", "Trials", "Median miss", "No change", "80% band held", "With the test's noise"],
        [
            [name, len(rows), *np.median(rows, axis=0)[:2], *np.mean(rows, axis=0)[2:]]
            for name, rows in by_measure.items()
        ],
    )
    held = [holds for done in trials for holds in met_holds(done)]
    print(
        f"\nThe hardest goal called met was met on other records {sum(held)} of {len(held)} times."
    )
    for is_flat in (True, False):
        gains = [
            1 - done.final.error / done.today.error for done in trials if done.is_flat == is_flat
        ]
        if gains:
            print(
                f"Called {'flat' if is_flat else 'not flat'}: {len(gains)}. Four times the records "
                f"took {np.median(gains):.1%} off in the median, and {max(gains):.1%} at most."
            )


if __name__ == "__main__":
    report("Tuned on", tables.TUNED + tables.MORE_TUNED, SEEDS)
    report("Not tuned on", tables.UNSEEN, UNSEEN_SEEDS)
