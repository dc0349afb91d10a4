"""Finds copies, and equal cases with different verdicts."""

from typing import NamedTuple

import numpy as np

from taskbook.methods import lipschitz
from taskbook.methods.arrays import Ints
from taskbook.services.insights.health import columns, pictures
from taskbook.services.insights.health.columns import FrameColumn
from taskbook.services.insights.health.report import MOST_LISTED, Contradiction, Findings
from taskbook.services.records.frames import Frame

# The name of the finding that holds every copy.
COPIES = "copies"


class Contradictions(NamedTuple):
    worst: list[Contradiction]  # Of each target.
    records: int  # In any of them, listed or not.


def count_copies(frame: Frame, findings: Findings) -> int:
    """Return how many records repeat an earlier one, in parameters and verdicts alike."""
    groups = lipschitz.equal_rows(np.hstack([pictures.comparable(frame), frame.y]))
    if groups:
        findings.add(frame.ids[np.concatenate(groups)], COPIES)
    return sum(len(rows) - 1 for rows in groups)


def find_contradictions(frame: Frame, findings: Findings) -> Contradictions:
    """Return the groups of records with equal parameters, or one picture, whose verdicts differ."""
    # By their first row. A picture's group comes last, as it holds any equal cases that have it.
    alike = [*lipschitz.equal_rows(pictures.comparable(frame)), *pictures.repeated(frame)]
    equal_cases = list({rows[0]: rows for rows in alike}.values())
    worst = []
    contradicted_rows: set[int] = set()
    for position, target in enumerate(columns.of_targets(frame)):
        groups = _with_differing_verdicts(target, equal_cases)
        for rows in groups:
            contradicted_rows.update(rows.tolist())
        for rows in groups[:MOST_LISTED]:
            ids = frame.ids[rows]
            finding = findings.add(ids, f"equal-{position}-{ids[0]}")
            worst.append(_describe(target, rows, finding))
    return Contradictions(worst, len(contradicted_rows))


def _with_differing_verdicts(target: FrameColumn, groups: list[Ints]) -> list[Ints]:
    """Return the settled rows of each group that disagrees, the widest or else largest first."""
    settled = (rows[~np.isnan(target.codes[rows])] for rows in groups)
    differing = [rows for rows in settled if len(rows) and np.ptp(target.codes[rows]) > 0]
    return sorted(differing, key=lambda rows: target.error_floor(rows) or len(rows), reverse=True)


def _describe(target: FrameColumn, rows: Ints, finding: str) -> Contradiction:
    verdicts = target.codes[rows]
    return Contradiction(
        target_name=target.field.name,
        records=len(rows),
        verdicts=[target.column.show(verdicts.min()), target.column.show(verdicts.max())],
        error_floor=target.error_floor(rows),
        finding=finding,
    )
