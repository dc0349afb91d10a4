"""Fills a field from its column: reads the cells, widens the field, checks the values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from taskbook.errors import Invalid, problems_in
from taskbook.messages.sheets import OrderLost
from taskbook.sheets import columns, new_fields
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import BadCell, SheetColumn
from taskbook.spec import Field
from taskbook.spec.cells import CellValues
from taskbook.spec.fields.families import LevelsField


@dataclass(frozen=True)
class FilledField:
    """A field as it must be to take its column, with each row's checked value."""

    field: Field
    values: list[Any]
    reading: Reading

    @cached_property
    def as_written(self) -> dict[int, str]:
        """The text of each cell that a rule made a number of, by its row's position."""
        by_rule, column = self.reading.by_rule, self.reading.column
        cells = enumerate(column.cells) if by_rule else ()
        return {position: column.distinct[cell] for position, cell in cells if cell in by_rule}

    def read_alike(self, column: SheetColumn) -> CellValues:
        """Read another column as this one was, such as the low end of a target's range."""
        table = self.reading.table
        hints = replace(table.hints, columns={self.field.key: self.reading.learnt})
        other = Reading(replace(table, hints=hints), column, self.field.key, may_widen=True)
        return columns.read(other, self.field)


def fill(
    reading: Reading,
    field: Field,
    lenient: bool,
    order: Sequence[str] | None,
    forgiving: bool = False,
) -> FilledField:
    """Read a column into its field, or refuse the first cell that does not fit.

    If the field may widen, it also takes the `order` that the user has given its levels.
    """
    cell_values = columns.read(reading, field)
    present = columns.present(cell_values)
    if reading.may_widen:
        widened = _widened(field, present, order)
        if order is None and _is_ordered(field) and not _is_ordered(widened):
            reading.messages.append(OrderLost(column=reading.column.name))
        field = widened
    if field.takes_unchanged(present):
        return FilledField(field, columns.by_row(reading.column, cell_values), reading)
    try:
        values = columns.checked(reading.column, cell_values, field.check)
    except BadCell as refusal:
        if forgiving and refusal.code in ("not_level", "not_whole"):
            return FilledField(field, columns.by_row(reading.column, cell_values), reading)
        # Leniency forgives only a limit, never an unknown level.
        if not lenient or refusal.code != "out_of_range":
            raise
        values = columns.checked(reading.column, cell_values, _widened(field, present, None).check)
    return FilledField(field, values, reading)


def _widened(field: Field, values: list[Any], order: Sequence[str] | None) -> Field:
    try:
        widened = field.widened(values)
        return widened if order is None else new_fields.with_order(widened, order)
    except ValidationError as error:
        raise Invalid(f'"{field.name}" cannot take this column. {problems_in(error)[0]}') from None


def _is_ordered(field: Field) -> bool:
    return isinstance(field, LevelsField) and field.is_ordered
