"""The thorough recipe's error as a ratio to the default's, on the tables that tuned neither.

It has its default budget. Five seeds.
"""

import time
import warnings

import numpy as np

from benchmarks import tables
from benchmarks.common import print_table
from benchmarks.trainer import our_error
from taskbook.model.recipe import Recipe
from taskbook.training import pipeline
from taskbook.training.candidates import network_for
from taskbook.training.learners.base import ignore_progress
from taskbook.training.strategies import strategy_for


def figures(source, seed):
    """Fit the network as a run does, but without scoring it, which changes no weight."""
    train, test = tables.split(source, seed)
    default, _ = tables.default_run(source, seed)
    strategy = strategy_for(train).as_prepared_for(default.bundle)
    learner = network_for(Recipe(recipe="thorough"), strategy)
    started = time.process_time()
    model = strategy.fit(learner, strategy.data, ignore_progress).model
    seconds = time.process_time() - started
    return tables.error(test, model.predict(test.x)) / our_error(source, seed), seconds


def row(name, by_split):
    ratios, seconds = np.transpose(by_split)
    wins = f"{(ratios < 1).sum()} of {len(ratios)}"
    return [name, tables.geometric_mean(ratios), wins, tables.geometric_mean(seconds)]


def main():
    warnings.simplefilter("ignore")
    with pipeline.on_one_thread():
        by_table = {
            source.item: [figures(source, seed) for seed in range(tables.SEEDS)]
            for source in tables.UNSEEN
        }
    by_table["geometric mean"] = np.vstack(list(by_table.values()))
    rows = [row(name, by_split) for name, by_split in by_table.items()]
    print_table(["Table", "Thorough ÷ default", "Better", "Its fit on all the rows, s"], rows)


if __name__ == "__main__":
    main()
