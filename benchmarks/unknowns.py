"""Whether the 90% interval still holds when the asker leaves values unknown. Three seeds."""

from dataclasses import replace

import numpy as np

from benchmarks import tables
from benchmarks.common import print_table
from benchmarks.trainer import coverage
from taskbook.training import pipeline


def measure(source, seed):
    """Return the coverage with the worst parameter unknown and with half, widened and not."""
    train, test = tables.split(source, seed)
    bundle = pipeline.train(train, pipeline.Brief(), lambda progress: None).bundle
    fixed = replace(bundle, notes=bundle.notes.model_copy(update={"gap_costs": []}))
    half = np.random.default_rng(seed).random(test.x.shape) < 0.5

    def held(one, hidden):
        return coverage(one, replace(test, x=np.where(hidden, np.nan, test.x)))

    return [
        min(held(one, hidden) for hidden in ways)
        for ways in (np.eye(test.spec.n, dtype=bool), [half])
        for one in (bundle, fixed)
    ]


if __name__ == "__main__":
    print_table(
        ["Table", "The worst one unknown", "if not widened", "Half unknown", "if not widened"],
        (
            [source.item, *np.mean([measure(source, seed) for seed in range(3)], axis=0)]
            for source in tables.TUNED
        ),
    )
