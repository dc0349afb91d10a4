"""How many labels an ordered queue needs to match the error of a random one at half the table.

A simulated expert gives each table's own targets. The ensemble alone trains at each of
six sizes, and the queue is ordered again each time. Tables are cut to 1,000 rows for time.
"""

import numpy as np

from benchmarks import tables
from benchmarks.common import print_table
from taskbook.methods import distance, selection
from taskbook.training import pipeline
from taskbook.training.learners.ensemble import Ensemble

SHARES = np.array([0.08, 0.15, 0.22, 0.3, 0.4, 0.5])
SEEDS = 3
MOST_ROWS = 1000


def errors(pool, test, way):
    """Return the error after each of `SHARES` of the pool is labelled, in one way's order."""
    columns = pool.spec.columns
    scaled = [column.scaled(codes) for column, codes in zip(columns, pool.x.T, strict=True)]
    nominal = np.array([column.is_categorical for column in columns])
    points = distance.embed(np.column_stack(scaled), nominal)
    labelled = np.zeros(len(pool), bool)
    model = None
    curve = []
    for share in SHARES:
        waiting = np.flatnonzero(~labelled)
        count = int(share * len(pool)) - labelled.sum()
        chosen = np.arange(count)  # The pool is shuffled already.
        if way != "random":
            doubt = model.doubt(pool.x[waiting]) if model and way == "doubt" else None
            chosen = selection.labelling_order(
                points[waiting], points[labelled], pool.test_mask[waiting], count, doubt
            )
        labelled[waiting[chosen]] = True
        model = Ensemble().fit(pool[labelled]).model
        curve.append(tables.error(test, model.predict(test.x)))
    return curve


def share_needed(curve, goal):
    """Return where the curve last comes down to the goal, as a share of half the table."""
    above = np.flatnonzero(curve > goal)
    if not len(above):
        return float(SHARES[0] / 0.5)
    if above[-1] == len(curve) - 1:
        return "over 1"
    step = slice(above[-1], above[-1] + 2)
    return float(np.interp(-goal, -curve[step], SHARES[step]) / 0.5)


def mean_curve(source, way):
    splits = (tables.split(source, seed) for seed in range(SEEDS))
    curves = [errors(pool[np.arange(len(pool)) < MOST_ROWS], test, way) for pool, test in splits]
    return np.mean(curves, axis=0)


def compare(source):
    random = mean_curve(source, "random")
    row = [source.item]
    for way in ("coverage", "doubt") if source.classes else ("coverage",):
        curve = mean_curve(source, way)
        row += [share_needed(curve, random[-1]), tables.geometric_mean(curve / random)]
    return row if source.classes else [*row, "", ""]


if __name__ == "__main__":
    header = ["Table", "Coverage: labels", "its error", "Doubt: labels", "its error"]
    with pipeline.on_one_thread():
        print_table(header, map(compare, tables.TUNED))
