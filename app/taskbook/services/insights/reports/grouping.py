"""The ways in which a report groups records: by month, year, terminal, or a field's values."""

import json
from abc import ABC, abstractmethod
from calendar import monthrange
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid
from taskbook.services.books import list_titles, terminals
from taskbook.services.records import days, sort_keys, subjects
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import OF_A_FIELD, Filter, Selection, Test
from taskbook.spec import Field
from taskbook.spec.text import folded
from taskbook.tables import Record

MONTH = "month"
YEAR = "year"
TERMINAL = "terminal"
MONTH_LENGTH = len("2025-04")
YEAR_LENGTH = len("2025")
MINUTE_LENGTH = len("2025-04-30T14:30")


class Group(NamedTuple):
    """Groups sort as they are listed, with that of the gaps last."""

    is_gap: bool
    order: Any
    title: str
    key: Any


UNKNOWN = Group(True, 0, "Unknown", None)


class Grouping(ABC):
    """Selects `column` of each record, and tells from that which groups it is in."""

    title: str
    column: ColumnElement[Any]

    @abstractmethod
    def groups_of(self, selected: Any) -> list[Group]: ...

    @abstractmethod
    def narrowed(self, selection: Selection, group: Group) -> Selection | None:
        """Return the part of a selection that is in the group, if the table can show it."""


class ByPeriod(Grouping):
    """By the month or the year of a record's day."""

    def __init__(self, tx: Session, sight: Sight, period: str) -> None:
        self.title = period.capitalize()
        self._length = MONTH_LENGTH if period == MONTH else YEAR_LENGTH
        self._calendar = sight.book.calendar
        minute = func.substr(db.time_as_text(tx, Record.observed_at), 1, MINUTE_LENGTH)
        written = func.substr(days.written(tx, sight.book), 1, MONTH_LENGTH)
        self.column = func.coalesce(written, minute) if sight.book.spec.date_field else minute

    def groups_of(self, selected: str) -> list[Group]:
        if len(selected) == MINUTE_LENGTH:
            instant = datetime.fromisoformat(selected).replace(tzinfo=UTC)
            selected = self._calendar.day_of(instant).isoformat()
        return [self.named(selected[: self._length])]

    def named(self, key: str) -> Group:
        """Return the group of a month such as "2025-04", or of a year."""
        title = key if len(key) == YEAR_LENGTH else f"{days_of(key)[0]:%b} {key[:YEAR_LENGTH]}"
        return Group(False, key, title, key)

    def narrowed(self, selection: Selection, group: Group) -> Selection:
        return selection.within_days(*days_of(group.key))


def days_of(period: str) -> tuple[date, date]:
    """Return the first and the last day of a month or a year.

    >>> [str(day) for day in days_of("2024-02")]
    ['2024-02-01', '2024-02-29']
    """
    year, *month = map(int, period.split("-"))
    first, last = (month[0], month[0]) if month else (1, 12)
    return date(year, first, 1), date(year, last, monthrange(year, last)[1])


class ByTerminal(Grouping):
    title = "Terminal"

    def __init__(self, tx: Session, sight: Sight) -> None:
        self.column = Record.terminal_id.expression
        self._names = {terminal.id: terminal.name for terminal in terminals.of_book(tx, sight.book)}

    def groups_of(self, selected: int | None) -> list[Group]:
        if selected is None:
            return [Group(True, 0, "Imported, or sent by a user", None)]
        return [Group(False, folded(self._names[selected]), self._names[selected], selected)]

    def narrowed(self, selection: Selection, group: Group) -> Selection | None:
        return None if group.is_gap else selection.model_copy(update={"terminal": group.key})


class ByField(Grouping):
    """By each value of a field. A record is under every level that a multi-select has."""

    def __init__(self, tx: Session, sight: Sight, field: Field) -> None:
        self.title = field.name
        self.field = field
        self.column = sight.column(tx, field)
        self._titles = list_titles.of_book(tx, sight.book)
        is_subject = field == sight.book.spec.subject_field
        self._spellings = subjects.first_spellings(tx, sight.book) if is_subject else {}

    def groups_of(self, selected: Any) -> list[Group]:
        if selected is None:
            return [UNKNOWN]
        if self.field.holds_several:
            return list(map(self._of_tick, json.loads(selected))) or [Group(True, -1, "None", ())]
        value = self._spellings.get(selected, selected)
        title = self._titles.able_to_show(self.field, value).show_in_table(value)
        return [Group(False, sort_keys.of_value(self.field, value), title, value)]

    def _of_tick(self, level: str) -> Group:
        title = self._titles.able_to_show(self.field, [level]).show([level])
        return Group(False, folded(title), title, level)

    def levels(self) -> list[Group]:
        """Return the group of each declared level, whether or not any record has it."""
        if self.field.holds_several:
            return list(map(self._of_tick, self.field.level_titles))
        return [group for level in self.field.options for group in self.groups_of(level)]

    def narrowed(self, selection: Selection, group: Group) -> Selection | None:
        field = self.field
        if group == UNKNOWN:
            added = Filter(field.key, Test.IS_EMPTY, "")
        elif group.is_gap or (field.level_titles and group.key not in field.level_titles):
            return None
        else:
            typed = group.key if field.holds_several else field.as_typed(group.key)
            added = Filter(field.key, Test.IS, typed)
        return selection.with_filters([*selection.filters, added])


def named(tx: Session, sight: Sight, name: str) -> Grouping:
    """Return the grouping that an address names, or refuse."""
    if name in (MONTH, YEAR):
        return ByPeriod(tx, sight, name)
    if name == TERMINAL:
        return ByTerminal(tx, sight)
    field = sight.field(name.removeprefix(OF_A_FIELD))
    if not can_group_by(field):
        raise Invalid(f'A report cannot be grouped by "{field.name}".')
    return ByField(tx, sight, field)


def can_group_by(field: Field) -> bool:
    return field.fits_the_table and not (field.inner_fields or field.is_a_download)


def months_between(groups: Sequence[Group]) -> list[str]:
    """Return every month from that of the first group to that of the last."""
    first, last = (days_of(groups[end].key)[0] for end in (0, -1))
    indices = range(12 * first.year + first.month - 1, 12 * last.year + last.month)
    return [f"{index // 12:04}-{index % 12 + 1:02}" for index in indices]
