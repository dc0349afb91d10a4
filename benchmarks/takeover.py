"""Whether the accepted error rate is kept on records that took no part in a run.

    python -m benchmarks.takeover [LEAVES] [--cache FOLDER]

Each split trains a default run on 70% of the records, and takes the bar from its stored answers.
The served model then answers the other 30%. LEAVES is the folder of `benchmarks.photos`.
The floor trusts the model's own chances: it takes the surest cases while their mean risk is within
the rate.
"""

import argparse
import pickle
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from benchmarks import photos, tables
from benchmarks.common import print_table
from taskbook.methods import selective
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset
from taskbook.model.held_answers import HeldAnswers
from taskbook.model.seen import SeenElsewhere
from taskbook.model.sureness import Standard
from taskbook.training import pipeline

RATES = (0.02, 0.05, 0.1)
SPLITS = 10
CHOICES = [one for one in (*tables.TUNED, *tables.MORE_TUNED, *tables.UNSEEN) if one.classes]
# Numbers that a model can often tell within a tenth, which is the default tolerance.
NUMBERS = [one for one in (*tables.TUNED, *tables.MORE_TUNED) if one.item in ("Wage", "concrete")]
SPLITS_OF_NUMBERS = 3
HEADER = [
    *("Data", "Accepted, %", "Splits that take some", "Of those, kept", "Take nothing"),
    *("Share, %", "In hindsight, %", "Wrong, %", "The floor keeps it"),
]


class Outcome(NamedTuple):
    """What one split's bar did with the unseen records."""

    taken: int
    wrong: int
    share: float
    hindsight: float
    floor_keeps: bool


def trained(name, train, cache):
    """Return a default run's bundle and held-out answers, as a book would store them."""
    file = cache / f"{name}.run"
    if not file.exists():
        result = pipeline.train(train, pipeline.TrainingConfig())
        file.write_bytes(pickle.dumps([result.bundle.to_bytes(), result.held_answers.to_bytes()]))
    bundle, held = pickle.loads(file.read_bytes())
    return Bundle.from_bytes(bundle), HeldAnswers.from_bytes(held)


def unseen_cases(bundle, test, standards, may_lack):
    """Return the served model's answers. Those with an unusual gap or value are never taken."""
    cases = HeldAnswers.of(bundle, test, bundle.model.predict(test.x)).cases(standards, may_lack)
    is_warned = [
        any(
            not isinstance(bundle.seen[start], SeenElsewhere)
            and not np.isnan(codes[start])
            and not bundle.seen[start].covers(codes[start:end])
            for start, end in bundle.spec.column_reaches
        )
        for codes in test.x.tolist()
    ]
    return selective.Cases(np.where(is_warned, np.inf, cases.risk), cases.is_wrong, cases.group)


def outcome(held, unseen, rate):
    most_risk = selective.most_risk(held, rate)
    is_taken = unseen.risk <= (-1 if most_risk is None else most_risk)
    order = np.argsort(unseen.risk)
    by_floor = order[np.cumsum(unseen.risk[order]) <= rate * np.arange(1, len(order) + 1)]
    return Outcome(
        taken=int(is_taken.sum()),
        wrong=int(unseen.is_wrong[is_taken].sum()),
        share=float(is_taken.mean()),
        hindsight=selective.share_in_hindsight(unseen, rate),
        floor_keeps=unseen.is_wrong[by_floor].sum() <= rate * len(by_floor),
    )


def outcomes(name, splits, cache, targets=None):
    """Return each split's outcome, by rate. Experts judge the first so many `targets`, or all."""
    by_rate = {rate: [] for rate in RATES}
    for seed, (train, test) in enumerate(splits):
        bundle, held = trained(f"{name}-{seed}", train, cache)
        standards = [Standard(target) for target in bundle.spec.targets[:targets]]
        may_lack = held.usual_gaps
        cases = held.cases(standards, may_lack), unseen_cases(bundle, test, standards, may_lack)
        for rate in RATES:
            by_rate[rate].append(outcome(*cases, rate))
    return by_rate


def rows(name, by_rate):
    for rate, splits in by_rate.items():
        taken, wrong, share, hindsight, floor_keeps = map(np.array, zip(*splits, strict=True))
        yield [
            name,
            100 * rate,
            int(np.sum(taken > 0)),
            int(np.sum((taken > 0) & (wrong <= rate * taken))),
            int(np.sum(taken == 0)),
            float(100 * share.mean()),
            float(100 * hindsight.mean()),
            float(100 * wrong.sum() / taken.sum()) if taken.any() else "–",
            f"{floor_keeps.sum()} of {len(splits)}",
        ]


def table_rows(title, sources, splits, cache):
    pooled = {rate: [] for rate in RATES}
    for source in sources:
        by_rate = outcomes(source.item, (tables.split(source, n) for n in range(splits)), cache)
        yield from rows(source.item, by_rate)
        for rate in RATES:
            pooled[rate] += by_rate[rate]
    yield from rows(title, pooled)


def leaf_rows(folder, cache):
    spec, examples, _ = photos.leaves(folder, cache / "leaves.npz")
    data = Dataset.of(spec, examples)
    dealer = GroupShuffleSplit(SPLITS, test_size=0.3, random_state=0)
    splits = [(data[train], data[test]) for train, test in dealer.split(data.x, groups=data.group)]
    yield from rows(f"Leaves: {spec.targets[0].key}", outcomes("leaves", splits, cache, targets=1))
    yield from rows("Leaves: all targets", outcomes("leaves", splits, cache))


@pipeline.on_one_thread()
def main(leaves, cache):
    def every_row():
        if leaves:
            yield from leaf_rows(leaves, cache)
        yield from table_rows("All choice tables", CHOICES, SPLITS, cache)
        yield from table_rows("Both number tables", NUMBERS, SPLITS_OF_NUMBERS, cache)

    print_table(HEADER, every_row())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("leaves", type=Path, nargs="?")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the runs and features")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.leaves, arguments.cache or Path(folder))
