"""Matches a table to a spec, and reads it as that book's records or as cases to ask about."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any
from uuid import UUID

from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.messages.sheets import ColumnPassedOver
from taskbook.sheets import columns, filling, own_export, ranges
from taskbook.sheets.filling import FilledField
from taskbook.sheets.hints import Hints
from taskbook.sheets.inference import ColumnChoices, skipped_columns
from taskbook.sheets.odk.repeats import Repeats
from taskbook.sheets.own_export import Exported
from taskbook.sheets.ranges import RangeColumns
from taskbook.sheets.reading import Reading, to_remember
from taskbook.sheets.table import BadCell, SheetColumn, Table
from taskbook.sheets.writing import describes_record
from taskbook.spec import Field, FieldRole, Spec, Values

LONGEST_IDENTIFIER = 200


@dataclass(frozen=True)
class Submitted:
    """What Kobo or ODK Central says of the rows of its export."""

    entered_at: Sequence[datetime | None]
    rejected: Sequence[int]  # Their positions.
    lasting_ids: Mapping[int, UUID]  # By position. They outlast edits, as a row's own id may not.


@dataclass(frozen=True)
class CheckedRows:
    """A table's checked values, column by column. None is a gap, or a column that is not there."""

    spec: Spec
    numbers: Sequence[int]  # The number of each row, as a spreadsheet shows it.
    columns: dict[str, list[Any]]  # By the field's key.
    uuids: list[UUID | None] | None
    subjects: list[str | None] | None
    references: list[str | None] | None
    ranges: dict[str, list[list[Any]]]  # The lows and the highs, by the target's key.
    # The text of each cell that a rule made a number of, by key and then by the row's position.
    as_written: Mapping[str, Mapping[int, str]] = dataclasses.field(default_factory=dict)
    messages: Sequence[Message] = ()  # What was assumed in reading the cells.
    # What the book should remember for its later files, as their `Hints.usual`.
    usual: Hints = dataclasses.field(default_factory=Hints)
    exported: Exported | None = None  # None unless the file is our own export.
    sheet: str | None = None  # For refusals to name.
    # The cells of each field of photos, by its key. `columns` has no values for those yet.
    file_names: Mapping[str, list[str | None]] = dataclasses.field(default_factory=dict)
    submitted: Submitted | None = None

    def values(self, fields: Sequence[Field]) -> Iterator[Values]:
        """Yield each row's values for these fields."""
        keys = [field.key for field in fields if field.key in self.columns]
        return _row_by_row(self.numbers, {key: self.columns[key] for key in keys})


def match(
    table: Table, fields: Sequence[Field], chosen: ColumnChoices | None = None
) -> dict[str, SheetColumn]:
    """Return each field's column, by key: the one `chosen` for it, or else one of its name."""
    mapped: dict[str, SheetColumn] = {}
    for name, key in chosen.fields.items() if chosen else ():
        column = table.column(name)
        if column and mapped.setdefault(key, column) is not column:
            raise Invalid(f'"{mapped[key].name}" and "{column.name}" cannot fill the same field.')
    taken = {column.name for column in mapped.values()}
    free = [column for column in table.columns if column.name not in taken]
    by_name = _match_by_name(dataclasses.replace(table, columns=free), fields)
    return by_name | {field.key: mapped[field.key] for field in fields if field.key in mapped}


def _match_by_name(table: Table, fields: Sequence[Field]) -> dict[str, SheetColumn]:
    """Find each field's column by its key, or else by its title."""
    by_key = {field.key: column for field in fields if (column := table.column(field.key))}
    # A column that is named exactly as one key is not also given to a key in another case.
    exact = {key for key, column in by_key.items() if column.name == key}
    matched = {
        key: column for key, column in by_key.items() if key in exact or column.name not in exact
    }
    for field in fields:
        column = table.column(field.name)
        if column and all(column is not taken for taken in matched.values()):
            matched.setdefault(field.key, column)
    # A field whose kind was changed leaves its column to the one that was made from it.
    heirs = {field.made_from: field.key for field in fields if field.made_from}
    for key in list(matched):
        while key in heirs and heirs[key] not in matched:
            matched[heirs[key]] = matched.pop(key)
            key = heirs[key]
    return matched


def read(
    table: Table,
    spec: Spec,
    skipped: Collection[str] = (),
    widen: bool = False,
    lenient: bool = False,
    chosen: ColumnChoices | None = None,
    forgiving: bool = False,
) -> CheckedRows:
    """Read every column but the `skipped` as records, or refuse the first cell that does not fit.

    With `widen`, the result's spec has grown to take in new levels and wider ranges, and has the
    `chosen` orders. With `lenient`, it has not, but values may lie outside their limits. With
    `forgiving`, they may also be undeclared levels, as those of old submissions may.
    """
    chosen = chosen or ColumnChoices()
    added = own_export.added_columns(table, spec)
    not_read = {*skipped, *skipped_columns(chosen.kinds), *(end.name for end in added.values())}
    matched = {
        key: column
        for key, column in match(table, spec.fields, chosen).items()
        if column.name not in not_read
    }
    range_columns = _range_columns(table, spec, matched)
    used = [column.name for column in chain(matched.values(), *range_columns.values())]
    messages = _other_columns(table, {*used, *not_read})

    filled: dict[str, FilledField] = {}
    file_names = {}
    repeats = Repeats(table, spec, is_ours=True) if added else None
    with_rows = repeats.columns(table, spec.entered.values()) if repeats else {}
    messages += repeats.messages if repeats else []
    for field in spec.fields:
        if not (column := matched.get(field.key)):
            continue
        is_target = spec.roles[field.key] is FieldRole.TARGET
        reading = Reading(table, column, field.key, is_target, bool(added), may_widen=widen)
        if field.names_a_file:
            file_names[field.key] = columns.by_row(column, columns.read(reading, field))
            continue
        if field.inner_fields:
            with_rows[field.key] = _rows_in_cells(reading, field)
            continue
        order = chosen.orders.get(column.name)
        filled[field.key] = filling.fill(reading, field, lenient, order, forgiving)

    values = {key: each.values for key, each in filled.items()} | with_rows
    readings = [each.reading for each in filled.values()]
    ids = added.get("record_id")
    return CheckedRows(
        spec=spec.with_fields({key: each.field for key, each in filled.items()}) if widen else spec,
        numbers=table.rows,
        columns=values,
        uuids=own_export.uuids(ids) if ids else None,
        subjects=_identifiers(spec.subject_field, values, added.get("record_subject")),
        references=_identifiers(spec.reference_field, values, added.get("record_reference")),
        ranges={
            key: ranges.read(ends, values[key], filled[key].read_alike)
            for key, ends in range_columns.items()
        },
        as_written={key: each.as_written for key, each in filled.items() if each.as_written},
        messages=[*messages, *(message for each in readings for message in each.messages)],
        sheet=table.sheet,
        file_names=file_names,
        usual=to_remember(table, readings),
        exported=own_export.read(table, added, [t.key for t in spec.targets]) if added else None,
    )


def _rows_in_cells(reading: Reading, repeat: Field) -> list[Any]:
    """Return the rows that each cell holds as JSON. Their photos are still only named."""
    cell_values = columns.read(reading, repeat)
    # Equal cells must not share their rows, as each record's photos are put into them.
    return [
        deepcopy(rows) or None
        for rows in columns.checked(reading.column, cell_values, repeat.check)
    ]


def check_presence(rows: CheckedRows, spec: Spec) -> None:
    """Refuse a row that lacks a required value, or has one that does not apply."""
    fields = [field for field in spec.entered.values() if not field.names_a_file]
    if not any(field.required or field.shown_if for field in fields):
        return
    for row, values in zip(rows.numbers, rows.values(fields), strict=True):
        for key, code, cause in presence_faults(fields, values):
            raise BadCell(row, key, code, cause, rows.sheet)


def presence_faults(fields: Iterable[Field], values: Values) -> Iterator[tuple[str, str, str]]:
    """Yield the key, code and cause of each value that is lacking, or does not apply."""
    for field in fields:
        applies = field.applies(values)
        if field.key in values and not applies:
            yield field.key, "not_applicable", "It does not apply here. Empty it."
        if field.key not in values and applies and field.required and not _rests_on_logic(field):
            yield field.key, "required", "A value is required. Fill it in."


def _rests_on_logic(field: Field) -> bool:
    """Return True if the form may skip a field or fill it in, so that a row need not have it."""
    is_filled_in = field.calculation or field.automatic or field.hidden
    return (
        bool(field.relevant or field.required_if or field.group or is_filled_in)
        or not field.holds_a_value
    )


def cases(
    table: Table, spec: Spec, optional: Collection[str] = (), chosen: ColumnChoices | None = None
) -> list[Values]:
    """Read each row as a case to ask about, which may lie outside what entry allows.

    Every parameter needs a column, unless its key is `optional`. A photo is given by its name.
    """
    matched = match(table, spec.parameters, chosen)
    needed = [parameter.key for parameter in spec.parameters if parameter.key not in optional]
    if missing := [key for key in needed if key not in matched]:
        listed = ", ".join(f'"{key}"' for key in missing)
        raise Invalid(f"The file has no column {listed}. Rename or add it; its cells may be empty.")
    is_exported = own_export.is_ours(table, spec)
    values = {}
    for parameter in spec.parameters:
        if column := matched.get(parameter.key):
            reading = Reading(table, column, parameter.key, is_exported=is_exported, may_widen=True)
            cell_values = columns.read(reading, parameter)
            # Only for its refusal: a case is logged as it was asked, not as the model takes it.
            if not parameter.names_a_file:
                columns.checked(column, cell_values, parameter.check_asked)
            values[parameter.key] = columns.by_row(column, cell_values)
    return list(_row_by_row(table.rows, values))


def _row_by_row(numbers: Sequence[int], values: Mapping[str, list[Any]]) -> Iterator[Values]:
    """Yield each row's values, less its gaps. `numbers` counts the rows if there is no column."""
    keys = list(values)
    for _, *row in zip(numbers, *values.values(), strict=True):
        yield {key: value for key, value in zip(keys, row, strict=True) if value is not None}


def _range_columns(
    table: Table, spec: Spec, matched: Mapping[str, SheetColumn]
) -> dict[str, RangeColumns]:
    """Return the columns that give a target's low and high, by the target's key."""
    keys = [target.key for target in spec.targets if target.takes_a_range and target.key in matched]
    return {key: ends for key in keys if (ends := ranges.find(table, matched[key].name))}


def _other_columns(table: Table, known: Collection[str]) -> list[Message]:
    """Refuse a column that no field takes, unless it is named like one that an export adds.

    Older releases left all such columns out, so the books that they made have no field for them.
    """
    others = [column.name for column in table.columns if column.name not in known]
    for name in others:
        if not describes_record(name):
            raise no_field_for(name)
    return [ColumnPassedOver(column=name) for name in others]


def no_field_for(column_name: str) -> Invalid:
    return Invalid(
        f'The book has no field for the column "{column_name}". '
        "Say which field it is, leave it out, or add the field to the book."
    )


def _identifiers(
    field: Field | None, values: Mapping[str, list[Any]], exported: SheetColumn | None
) -> list[str | None] | None:
    """Return each row's subject or reference: from the book's field, or else an export's column."""
    entered = values.get(field.key) if field else None
    if exported is None:
        return entered
    stated = [exported.distinct[cell][:LONGEST_IDENTIFIER] or None for cell in exported.cells]
    return [first or second for first, second in zip(entered or stated, stated, strict=True)]
