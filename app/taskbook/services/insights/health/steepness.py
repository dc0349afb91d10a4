"""Measures how steeply each target changes, and finds near cases with very different verdicts."""

from collections.abc import Iterator, Mapping

import numpy as np

from taskbook.methods import lipschitz
from taskbook.methods.arrays import Floats
from taskbook.services.insights.health import columns
from taskbook.services.insights.health.columns import ColumnOfNumbers
from taskbook.services.insights.health.report import (
    PAIRED_ROWS,
    Findings,
    SteepPair,
    TargetSteepness,
)
from taskbook.services.records.frames import Frame

# The noise is measured on equal cases if this many groups of them differ.
FEWEST_DIFFERING_GROUPS = 3
# Otherwise it is taken to be one of this many parts of the target's standard deviation.
PARTS_OF_THE_SPREAD = 20


def measure(
    frame: Frame, tolerances: Mapping[str, float], findings: Findings
) -> Iterator[TargetSteepness]:
    """Yield the steepness of each target with two or more verdicts. Its tolerance is its noise."""
    if frame.spec.photo_parameters:
        return  # Cases that are near in all else may differ in their photos.
    for target in columns.of_targets(frame):
        rows = frame.sample(PAIRED_ROWS, ~np.isnan(target.codes))
        if len(rows) < 2:
            continue
        column = target.column
        verdicts = target.codes[rows]
        tolerance = tolerances.get(target.field.key)
        noise = None
        scaled_noise = 0.0
        if isinstance(target, ColumnOfNumbers):
            noise = tolerance or _estimate_noise(frame.x[rows], verdicts)
            # The declared range is scaled to −1..1, which is 2 wide.
            bounded = target.column.bounded_by(verdicts)
            scaled_noise = 2 * noise / (bounded.high - bounded.low)
        constant = lipschitz.constant(
            frame.scaled[rows],
            frame.nominal,
            column.scaled(verdicts),
            column.is_categorical,
            scaled_noise,
        )
        pairs = [
            SteepPair(
                slope=slope,
                verdicts=[column.show(verdicts[first]), column.show(verdicts[second])],
                finding=findings.add(frame.ids[rows[[first, second]]]),
            )
            for first, second, slope in constant.pairs
        ]
        yield TargetSteepness(
            target_name=target.field.name,
            records=len(rows),
            plain=constant.plain,
            noise=noise,
            noise_is_estimated=not tolerance,
            with_noise=constant.with_noise,
            pairs=pairs,
        )


def _estimate_noise(x: Floats, y: Floats) -> float:
    """Return ε to two digits, from how equal cases differ or else from the target's spread."""
    floors = [lipschitz.error_floor(y[rows]) for rows in lipschitz.equal_rows(x)]
    differing = [floor for floor in floors if floor > 0]
    if len(differing) >= FEWEST_DIFFERING_GROUPS:
        noise = np.median(differing)
    else:
        noise = y.std() / PARTS_OF_THE_SPREAD
    return float(f"{noise:.2g}")
