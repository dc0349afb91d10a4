"""Finds the terminals whose values differ from the others'."""

from collections.abc import Mapping

import numpy as np

from taskbook.messages.health import TerminalDiffers
from taskbook.methods import differences
from taskbook.methods.arrays import Ints
from taskbook.services.insights.health import columns
from taskbook.services.insights.health.columns import FrameColumn
from taskbook.services.insights.health.report import COMPARED_ROWS, MOST_LISTED
from taskbook.services.records.frames import Frame

MOST_TERMINALS = 100
# On the scale of `differences.Difference.size`.
NOTABLE_DIFFERENCE = 0.3
# The chance that any terminal is named when none differs. All the comparisons share it.
FALSE_ALARM_CHANCE = 0.01


def find(frame: Frame, names: Mapping[int, str]) -> list[TerminalDiffers]:
    """Return the odd terminals, the oddest first, each with the column in which it differs most."""
    rows = frame.sample(COMPARED_ROWS, frame.terminal_ids > 0)
    terminal_of_row = frame.terminal_ids[rows]
    terminal_ids, counts = np.unique(terminal_of_row, return_counts=True)
    busiest = terminal_ids[np.argsort(-counts)[:MOST_TERMINALS]].tolist()
    inputs = columns.of_parameters(frame)
    significance = FALSE_ALARM_CHANCE / max(len(busiest) * len(inputs), 1)

    by_size = []
    for terminal_id in busiest:
        here = rows[terminal_of_row == terminal_id]
        elsewhere = rows[terminal_of_row != terminal_id]
        sizes = [_sure_difference(column, here, elsewhere, significance) for column in inputs]
        size, position = max(zip(sizes, range(len(sizes)), strict=True), default=(0, 0))
        if size > NOTABLE_DIFFERENCE:
            oddest = inputs[position]
            message = TerminalDiffers(
                terminal=terminal_id,
                name=names[terminal_id],
                parameter=oddest.column.name,
                here=oddest.typical(here),
                elsewhere=oddest.typical(elsewhere),
            )
            by_size.append((size, message))
    by_size.sort(key=lambda sized: -sized[0])
    return [message for _, message in by_size[:MOST_LISTED]]


def _sure_difference(data: FrameColumn, here: Ints, elsewhere: Ints, significance: float) -> float:
    """Return how much two sets of rows differ in a column, or 0 if chance could explain it."""
    test = differences.between(data.codes[here], data.codes[elsewhere], data.column.is_categorical)
    return test.size if test.p_value < significance else 0
