"""How long the parts of a default fit take, other than its ensemble.

The constants are seconds on one machine, fitted to timings of the benchmark's tables. A trial of
the ensemble tells how much slower another machine is.
"""

import math

from taskbook.model.dataset import Dataset
from taskbook.training.learners.distilled import gaussian_process, trees
from taskbook.training.learners.ensemble import Trial

# When boosting stops, on average over those tables.
USUAL_ROUNDS_FOR_A_NUMBER = 80
USUAL_ROUNDS_FOR_LEVELS = 35


def beside_the_ensemble(sample: Dataset, trial: Trial, rows: int, asked: int, steps: int) -> float:
    """Return the seconds for a fit on `rows`, whose student learns `asked` rows in `steps`."""
    usual_step = 1.55e-3 + trial.batch * (7.7e-6 + 4.8e-8 * trial.features)
    seconds = 0.1 + 3e-8 * asked * trial.features  # To make and encode the student's rows.
    seconds += steps * (1.25e-3 + 1.9e-6 * trial.features)
    for head in sample.heads:
        outputs = head.columns.stop - head.columns.start
        seconds += _trees(rows, asked, sample.spec.n, outputs) + _gaussian_process(rows, asked)
    return seconds * trial.step_seconds / usual_step


def _trees(rows: int, asked: int, parameters: int, outputs: int) -> float:
    if rows < trees.FEWEST_ROWS:
        return 0
    rounds = USUAL_ROUNDS_FOR_A_NUMBER if outputs == 1 else USUAL_ROUNDS_FOR_LEVELS
    trees_a_round = outputs if outputs > 2 else 1
    growing = 2e-4 + 1e-5 * math.sqrt(rows * (parameters + 8))
    return rounds / trees.haste(rows, parameters) * trees_a_round * (growing + 2.2e-7 * asked)


def _gaussian_process(rows: int, asked: int) -> float:
    solved = min(rows, gaussian_process.MOST_ROWS)
    tuning = 0.04 + 1.7e-6 * min(rows, gaussian_process.ROWS_A_STEP) ** 2
    return tuning + 3.8e-11 * solved**3 + 6e-9 * (rows + asked) * solved
