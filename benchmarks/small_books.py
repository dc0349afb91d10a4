"""The default network's error on few records, as a ratio to untuned CatBoost's. Five seeds."""

import warnings

import numpy as np

from benchmarks import peers, tables
from benchmarks.common import print_table
from taskbook.training import pipeline
from taskbook.training.learners.base import ignore_progress
from taskbook.training.strategies import strategy_for

SIZES = (50, 100, 300)


def ratio(source, seed, size):
    """Fit the network as a run does, but without scoring it, which changes no weight."""
    train, test = tables.split(source, seed)
    order = np.arange(len(train))
    if source.classes:  # A peer cannot answer a level that it has not seen.
        order = np.argsort(~np.isin(order, np.unique(train.y, return_index=True)[1]), kind="stable")
    train = train[order[:size]]
    strategy = strategy_for(strategy_for(train).prepare(ignore_progress).data)
    model = strategy.fit(strategy.default_network, strategy.data, ignore_progress).model
    floor = tables.error(test, peers.fit("CatBoost", train, seed)(test))
    return tables.error(test, model.predict(test.x)) / floor


def row(size):
    cells = [size]
    for sources in ([*tables.TUNED, *tables.MORE_TUNED], tables.UNSEEN):
        by_table = [
            tables.geometric_mean([ratio(source, seed, size) for seed in range(tables.SEEDS)])
            for source in sources
        ]
        cells += [tables.geometric_mean(by_table), max(by_table)]
    return cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with pipeline.on_one_thread():
        print_table(
            ["Records", "16 tables", "Their worst", "8 unseen", "Their worst"], map(row, SIZES)
        )
