"""Whether answers still hold when the asker leaves values unknown. Five seeds, pooled."""

from dataclasses import replace

import numpy as np

from benchmarks import tables
from benchmarks.common import print_table
from benchmarks.coverage import covered
from taskbook.training import pipeline


def coverages(source, seed):
    """Return the coverage with nothing unknown, with half at random, and with each value alone."""
    _, test = tables.split(source, seed)
    result, _ = tables.default_run(source, seed)
    random_half = np.random.default_rng(seed).random(test.x.shape) < 0.5
    masks = [False, random_half, *np.eye(test.x.shape[1], dtype=bool)]
    blanked = (replace(test, x=np.where(unknown, np.nan, test.x)) for unknown in masks)
    return [covered(result.bundle, cases).mean() for cases in blanked]


def row(source):
    known, half, *alone = np.mean([coverages(source, seed) for seed in range(tables.SEEDS)], axis=0)
    return [source.item, *map(float, (known, min(alone), max(alone), half))]


def main():
    sources = sorted([*tables.TUNED, *tables.MORE_TUNED, *tables.UNSEEN], key=lambda s: s.classes)
    header = ["Table", "All known", "One unknown: least", "and most", "Half unknown"]
    with pipeline.on_one_thread():
        print_table(header, map(row, sources))


if __name__ == "__main__":
    main()
