"""Suggests numbers for gaps and for doubtful cells. Nothing here changes a record."""

import numpy as np

from taskbook.methods import gaps
from taskbook.services.insights.health import columns
from taskbook.services.insights.health.columns import ColumnOfNumbers
from taskbook.services.insights.health.report import MOST_LISTED, Filling, Findings, Suggestion
from taskbook.services.records.frames import Frame

FEWEST_ROWS = 20
FEWEST_COLUMNS = 2
MOST_COLUMNS = 50


def suggest(frame: Frame, findings: Findings) -> Filling | None:
    """Return what each record's numbers suggest of one another, if there are enough to tell."""
    numbers = _columns_with_numbers(frame)[:MOST_COLUMNS]
    if len(numbers) < FEWEST_COLUMNS or len(frame) < FEWEST_ROWS:
        return None
    x = np.column_stack([column.codes for column in numbers])
    error_if_nonlinear = gaps.holdout_errors(x)
    linear_error = error_if_nonlinear[False]
    nonlinear_error = error_if_nonlinear[True]
    model = gaps.fit(x, nonlinear=nonlinear_error < linear_error)

    def suggestion(row: int, position: int, guess: float) -> Suggestion:
        column = numbers[position].column
        observed = x[row, position]
        within_limits = np.clip(guess, column.low, column.high)
        return Suggestion(
            name=column.name,
            unit=column.unit,
            observed=None if np.isnan(observed) else observed,
            proposed=float(f"{within_limits:.3g}"),
            finding=findings.add(frame.ids[[row]]),
        )

    # A parameter that does not apply to a case has no value to be guessed.
    always_applies = [
        not (column.field.shown_if or column.field.calculation or frame.spec.may_skip(column.field))
        for column in numbers
    ]
    gap_cells = np.argwhere(np.isnan(x) & always_applies)
    newest_rows, positions = gap_cells[::-1][:MOST_LISTED].T
    guesses = model.fill(x[newest_rows])[np.arange(len(newest_rows)), positions]
    return Filling(
        fitted_on=min(len(x), gaps.FITTED_ROWS),
        linear_error=linear_error,
        nonlinear_error=nonlinear_error,
        gaps=len(gap_cells),
        filled=list(map(suggestion, newest_rows, positions, guesses)),
        doubtful=[suggestion(*cell) for cell in gaps.doubtful_cells(x, model, MOST_LISTED)],
    )


def _columns_with_numbers(frame: Frame) -> list[ColumnOfNumbers]:
    return [
        column
        for column in columns.of_parameters(frame)
        if isinstance(column, ColumnOfNumbers) and len(column.present())
    ]
