"""The default recipe beside untuned peers: five seeds, one thread, 70% to train.

AutoGluon joins them where it is installed. It is slow, so it runs on the first seed only.
"""

import time
import warnings

import numpy as np

from benchmarks import peers, tables
from benchmarks.common import print_table
from taskbook.training import pipeline

PEERS = ("LightGBM", "Ridge")
HEADER = ["Table", "Taskbook", *PEERS, "CatBoost's fit, s", "Our fit, s", "Our run, s"]
BESIDE_AUTOGLUON = ["AutoGluon ÷ Taskbook", "Its fit, s"]


def of_peer(name, source, seed):
    """Return a peer's error, and the CPU seconds of its fit."""
    train, test = tables.split(source, seed)
    started = time.process_time()
    predict = peers.fit(name, train, seed)
    fit_seconds = time.process_time() - started
    return tables.error(test, predict(test)), fit_seconds


def our_error(source, seed):
    _, test = tables.split(source, seed)
    result, _ = tables.default_run(source, seed)
    return tables.error(test, result.bundle.model.predict(test.x))


def figures(source, seed):
    """Return the cells of `HEADER`. Errors are ratios to CatBoost's."""
    floor, floor_seconds = of_peer("CatBoost", source, seed)
    result, run_seconds = tables.default_run(source, seed)
    errors = [our_error(source, seed), *(of_peer(name, source, seed)[0] for name in PEERS)]
    return [*np.divide(errors, floor), floor_seconds, result.report.fit_seconds, run_seconds]


def row(source):
    by_seed = [figures(source, seed) for seed in range(tables.SEEDS)]
    cells = [source.item, *map(tables.geometric_mean, zip(*by_seed, strict=True))]
    if peers.HAS_AUTOGLUON:
        error, fit_seconds = of_peer("AutoGluon", source, 0)
        cells += [error / our_error(source, 0), fit_seconds]
    return cells


def main():
    warnings.simplefilter("ignore")
    with pipeline.on_one_thread():
        for sources in ([*tables.TUNED, *tables.MORE_TUNED], tables.UNSEEN):
            rows = list(map(row, sources))
            _, *columns = zip(*rows, strict=True)
            rows.append(["geometric mean", *map(tables.geometric_mean, columns)])
            print_table(HEADER + BESIDE_AUTOGLUON * peers.HAS_AUTOGLUON, rows)


if __name__ == "__main__":
    main()
