"""How long a run will take, from a moment's trial on this machine.

a pass of gradient descent over R records:  k2·n·R
a sweep of scanning W weights at a points:  k3·R·a·W
"""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from taskbook.model.dataset import Dataset
from taskbook.model.recipe import Recipe
from taskbook.model.report import Timing
from taskbook.training import classic, held_out, learning
from taskbook.training.classic import Classic, Lesson
from taskbook.training.ensemble import Ensemble

TRIAL_ROWS = 2000
# The ensemble stops when it stops gaining. This is the mean over the benchmark's tables.
USUAL_STEPS = 230
# A line search's evaluations need no gradient, and cost about a third of one that does.
COST_OF_EVALUATION = {"quasi-newton": 1.0, "partan": 0.6, "steepest": 0.6}


def estimate(data: Dataset, recipe: Recipe) -> Timing:
    if recipe.recipe == "thorough":
        return Timing(seconds=recipe.budget)
    n, parts = data.spec.n, held_out.splits(data)
    sample = data[np.argsort(data.group)[:: len(data) // TRIAL_ROWS + 1]]
    if not recipe.is_classic:
        learner = Ensemble()
        points = replace(learner, most_steps=2 * learner.check_every)(
            sample, lambda point: None
        ).points
        step = (points[-1].seconds - points[-2].seconds) / learner.check_every
        sizes = [len(data), *(train.sum() for train, _ in parts), *learning.sizes(len(data))]
        steps = sum(USUAL_STEPS * learner.growth(int(size)) for size in sizes)
        return Timing(k2=step / (n * min(learner.batch, len(sample))), seconds=step * steps)

    network = Classic(recipe.recipe == "kolmogorov", recipe.teacher)
    _, wiring, features, goals = network.prepare(sample)
    lesson, weights = (
        Lesson(wiring, features, goals, np.arange(len(sample)) % 5 > 0),
        wiring.random(),
    )
    rows = len(data) + sum(int(train.sum()) for train, _ in parts)
    k3 = _seconds(lambda: lesson.loss(weights)) / len(sample)
    watching = 3 * classic.CHECKS * k3 * rows
    if recipe.teacher == "scan":
        return Timing(k3=k3, seconds=k3 * rows * network.evaluations(wiring) + watching)
    k2 = _seconds(lambda: lesson.loss_and_gradient(weights)) / (n * len(sample))
    passes = network.evaluations(wiring) * COST_OF_EVALUATION[recipe.teacher]
    return Timing(k2=k2, seconds=k2 * n * rows * passes + watching)


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))
