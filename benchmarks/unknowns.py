"""Whether answers still hold when the asker leaves values unknown. Five seeds, pooled."""

from dataclasses import replace

import numpy as np

from benchmarks import tables
from benchmarks.common import print_table
from benchmarks.coverage import FEWEST_CASES, covered
from taskbook.model import coding
from taskbook.training import pipeline

COLUMNS = ["All known", "One unknown: least", "and most", "Half unknown"]


def trials(source, seed):
    """Yield a bundle and its test rows: whole, half blanked, and without each value in turn."""
    _, test = tables.split(source, seed)
    result, _ = tables.default_run(source, seed)
    random_half = np.random.default_rng(seed).random(test.x.shape) < 0.5
    for unknown in [False, random_half, *np.eye(test.x.shape[1], dtype=bool)]:
        yield result.bundle, replace(test, x=np.where(unknown, np.nan, test.x))


def pooled(source, measure):
    """Return the mean over the seeds of `measure(bundle, cases)`, for each of the trials."""
    seeds = range(tables.SEEDS)
    return np.mean([[measure(*trial) for trial in trials(source, seed)] for seed in seeds], axis=0)


def in_columns(by_trial):
    known, half, *alone = by_trial
    return [float(figure) for figure in (known, np.nanmin(alone), np.nanmax(alone), half)]


def coverage_row(source):
    return [source.item, *in_columns(pooled(source, lambda *trial: covered(*trial).mean()))]


def counts_by_level(bundle, cases):
    """Return by level: its cases, those that hold it, and their plausible levels in all.

    Cases with too little known are left out, as every level is plausible there.
    """
    [calibration] = bundle.calibration
    unknown = coding.unknown(cases.spec, cases.x)
    plausible = calibration.plausible(bundle.model.predict(cases.x), unknown)
    is_true = cases.y == np.arange(plausible.shape[1])
    is_true &= ~calibration.unknowns.are_too_many(unknown)[:, None]
    return is_true.sum(axis=0), (is_true & plausible).sum(axis=0), plausible.sum(axis=1) @ is_true


def held_by_a_fifth(bundle, cases):
    """Return the coverage of the levels that are plausible whatever the thresholds."""
    [calibration] = bundle.calibration
    strictest = calibration.model_copy(update={"thresholds": [1] * len(calibration.thresholds)})
    return covered(replace(bundle, calibration=[strictest]), cases).mean()


def level_row(source):
    counts = pooled(source, counts_by_level)
    judged = counts[0, 0] * tables.SEEDS >= FEWEST_CASES
    least_covered = [
        (held / cases).min() if cases.min() * tables.SEEDS >= FEWEST_CASES / 2 else np.nan
        for cases, held, _ in counts[:, :, judged]
    ]
    sizes = [float(plausible.sum() / cases.sum()) for cases, _, plausible in counts[:2]]
    whole = (next(trials(source, seed)) for seed in range(tables.SEEDS))
    floor = np.mean([held_by_a_fifth(*trial) for trial in whole])
    return [source.item, *in_columns(least_covered), *sizes, float(floor)]


def main():
    sources = sorted([*tables.TUNED, *tables.MORE_TUNED, *tables.UNSEEN], key=lambda s: s.classes)
    with pipeline.on_one_thread():
        print_table(["Table", *COLUMNS], map(coverage_row, sources))
        print_table(
            ["Least-covered level", *COLUMNS, "Levels", "with half unknown", "A fifth alone holds"],
            (level_row(source) for source in sources if source.classes),
        )


if __name__ == "__main__":
    main()
