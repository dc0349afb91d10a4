"""Holds what a file would add or update to the book's rules, once its rows have been matched."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from taskbook.errors import Invalid, WrongState, printable
from taskbook.messages.series import NoDates
from taskbook.services.editing import series_setup
from taskbook.services.transfer.imports.matching import Matches
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.precedence import Difference, Outcome
from taskbook.sheets import rows
from taskbook.sheets.rows import LONGEST_IDENTIFIER
from taskbook.sheets.table import BadCell
from taskbook.spec import BadValue, Spec, Values
from taskbook.spec.text import CONTROL, folded
from taskbook.spec.values import value_of
from taskbook.tables import Contents


def check_results(plan: Plan, matches: Matches) -> None:
    """Refuse a result that has no reference, or that contradicts an earlier row."""
    record_ids = matches.record_ids.tolist()
    for key, values in plan.rows.columns.items():
        first_results: dict[int | str, tuple[int, Any]] = {}
        for row, reference, record_id, value in zip(
            plan.rows.numbers, plan.references, record_ids, values, strict=True
        ):
            if value is None or (plan.names_subjects and not record_id):
                continue
            if not reference or len(reference) > LONGEST_IDENTIFIER or CONTROL.search(reference):
                raise Invalid(f"Row {row} has a result but no usable reference. Fill it in.")
            first_row, first = first_results.setdefault(
                record_id or folded(reference), (row, value)
            )
            if first != value:
                raise Invalid(
                    f'Rows {first_row} and {row} give "{printable(reference)}" '
                    f'different values of "{key}". Keep one.'
                )


def check_new_rows(plan: Plan, positions: Sequence[int]) -> None:
    """Refuse a new row that lacks a required value. An exported record was checked long ago."""
    checked = plan.rows
    if checked.submitted:
        return
    if plan.contents is Contents.EXPORT:
        if checked.uuids is None:
            return
        positions = [position for position in positions if checked.uuids[position] is None]
        for key, values in checked.columns.items():
            for position in positions:
                _check_limits(plan, position, key, values[position])
    if len(positions) < len(checked.numbers):
        columns = {key: [values[at] for at in positions] for key, values in checked.columns.items()}
        checked = replace(
            checked, numbers=[checked.numbers[at] for at in positions], columns=columns
        )
    rows.check_presence(checked, plan.spec)


def check_updates(plan: Plan, merge: Merge) -> None:
    """Refuse an edit that would empty a required field, or fill one that does not apply."""
    if plan.rows.submitted:
        return
    updates = merge.cells[Outcome.UPDATE]
    if plan.contents is Contents.EXPORT:
        for cell in updates:
            _check_limits(plan, cell.position, cell.key, cell.in_file)
    if not any(field.required or field.shown_if for field in plan.spec.entered.values()):
        return
    for record_id, cells in _entered_by_record(plan, updates).items():
        before = merge.holdings.revisions[record_id][-1].values
        after = updated(before, {cell.key: cell.in_file for cell in cells})
        if fault := new_fault(plan.spec, before, after):
            raise BadCell(plan.rows.numbers[cells[0].position], *fault, plan.rows.sheet)


def new_fault(spec: Spec, before: Values, after: Values) -> tuple[str, str, str] | None:
    """Return the key, code and cause of a value that an edit leaves lacking, or out of place."""
    fields = spec.entered.values()
    old_faults = {key for key, *_ in rows.presence_faults(fields, before)}
    faults = rows.presence_faults(fields, after)
    return next((fault for fault in faults if fault[0] not in old_faults), None)


def _entered_by_record(plan: Plan, cells: Sequence[Difference]) -> dict[int, list[Difference]]:
    """Group the cells that are not targets by their records' ids."""
    targets = {target.key for target in plan.rows.spec.targets}
    by_record: dict[int, list[Difference]] = {}
    for cell in cells:
        if cell.key not in targets:
            by_record.setdefault(cell.record_id, []).append(cell)
    return by_record


def updated(values: Values, edits: Values) -> Values:
    """Return a record's values with the file's in place of the book's."""
    merged = values | edits
    return {key: value for key, value in merged.items() if value is not None}


def _check_limits(plan: Plan, position: int, key: str, value: Any) -> None:
    """Refuse what was typed into an export, if entry would refuse it."""
    field = plan.spec.entered.get(key) or plan.spec.target(key)
    if field is None or value is None:
        return
    try:
        field.check(value)
    except BadValue as error:
        row = plan.rows.numbers[position]
        raise BadCell(row, key, error.code, f"{error} Correct the cell.", plan.rows.sheet) from None


def check_series(plan: Plan) -> None:
    """Refuse a series that could not be set up once the file's rows are in."""
    series_setup.check_suits(plan.spec, plan.choices.series)
    readings = plan.rows.columns.get(plan.choices.series) or []
    dates = value_of(plan.spec.date_field, plan.rows.columns) or [None] * len(readings)
    are_dated = [date for date, value in zip(dates, readings, strict=False) if value is not None]
    if are_dated and not any(are_dated):
        raise WrongState(str(NoDates()))
