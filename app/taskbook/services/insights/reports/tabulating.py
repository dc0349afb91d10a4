"""Counts, rates and means of a field or a verdict, in groups of records."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import inf
from typing import Any

from sqlalchemy import exists, func, null, select
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, TooLarge
from taskbook.services.insights.reports import grouping
from taskbook.services.insights.reports.grouping import UNKNOWN, ByField, Group, Grouping
from taskbook.services.records import filtering
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import ColumnName, Selection
from taskbook.sheets.writing import OutputRow
from taskbook.spec import Field
from taskbook.spec.text import Line
from taskbook.tables import Record, Source, Verdict

MOST_ROWS = 2000
MOST_LEVELS = 50
# With more months than this between the first and the last, empty ones are not listed.
MOST_MONTHS_FILLED = 120
RECORDS = "-"


class ReportQuery(Selection):
    of: Line = ""  # A field's key, or `RECORDS` only to count. Empty for the first target.
    by: ColumnName = grouping.MONTH
    then: ColumnName = ""


@dataclass
class Figures:
    """What some records come to. `known` of them have a value of the measured field."""

    records: int = 0
    known: int = 0
    by_level: Counter[Group] = field(default_factory=Counter)
    sum: float = 0
    lowest: float = inf
    highest: float = -inf

    @property
    def mean(self) -> float | None:
        return self.sum / self.known if self.known else None

    def share(self, level: Group) -> float | None:
        return self.by_level[level] / self.known if self.known else None


@dataclass(frozen=True)
class Report:
    selection: Selection
    groupings: list[Grouping]
    number: Field | None  # The measured field, if it is a number,
    levels_of: ByField | None  # or else if it has levels.
    levels: list[Group]
    rows: dict[tuple[Group, ...], Figures]
    total: Figures
    by_rules: int  # How many of the verdicts are only a rule's guess.

    @property
    def measured(self) -> Field | None:
        return self.levels_of.field if self.levels_of else self.number

    def records_of(self, groups: tuple[Group, ...], level: Group | None = None) -> Selection | None:
        """Return the selection of one figure's records, if the table can show them."""
        steps = list(zip(self.groupings, groups, strict=False))
        if level and self.levels_of:
            steps.append((self.levels_of, level))
        selection: Selection | None = self.selection
        for by, group in steps:
            selection = selection and by.narrowed(selection, group)
        return selection

    def sheet(self) -> Iterator[OutputRow]:
        """Yield it as the rows of a spreadsheet."""
        header = [*(by.title for by in self.groupings), "Records"]
        if self.measured:
            header.append(f"With {self.measured.name}")
        header += ["Mean", "Lowest", "Highest"] if self.number else []
        yield header + [level.title + unit for level in self.levels for unit in ("", ", %")]
        everything = ["All"] * len(self.groupings)
        titled = [([group.title for group in groups], row) for groups, row in self.rows.items()]
        for titles, figures in [*titled, (everything, self.total)]:
            cells: list[Any] = [*titles, figures.records]
            cells += [figures.known] if self.measured else []
            if self.number and figures.known:
                cells += [figures.mean, figures.lowest, figures.highest]
            for level in self.levels:
                share = figures.share(level)
                cells += [figures.by_level[level], None if share is None else round(100 * share, 2)]
            yield cells


def can_measure(measured: Field) -> bool:
    return measured.sql_type == "number" or 0 < len(measured.level_titles) <= MOST_LEVELS


def make(tx: Session, sight: Sight, query: ReportQuery) -> Report:
    """Return the report that a query asks for, or refuse."""
    measured = (
        None if query.of == RECORDS else sight.field(query.of or sight.book.spec.targets[0].key)
    )
    if measured and not can_measure(measured):
        if query.of:
            raise Invalid(f'"{measured.name}" has no mean or rates. Group by it instead.')
        measured = None
    levels_of = ByField(tx, sight, measured) if measured and measured.level_titles else None
    number = None if levels_of else measured
    names = dict.fromkeys(filter(None, (query.by, query.then)))
    groupings = [grouping.named(tx, sight, name) for name in names]
    selection = filtering.observed(tx, sight.book, Selection(**query.narrowing))

    rows: defaultdict[tuple[Group, ...], Figures] = defaultdict(Figures)
    total = Figures()
    finders = [cache(by.groups_of) for by in groupings]
    find_levels = cache(levels_of.groups_of) if levels_of else None
    for row in _totals(tx, sight, selection, groupings, levels_of, number):
        in_groups = product(*(find(selected) for find, selected in zip(finders, row, strict=False)))
        for figures in (total, *(rows[groups] for groups in in_groups)):
            _add(figures, row, find_levels(row.level) if find_levels else [])
        if len(rows) > MOST_ROWS:
            raise TooLarge(
                f"That makes over {MOST_ROWS:,} rows. Group by something else, or filter."
            )
    levels = sorted({*levels_of.levels(), *total.by_level}) if levels_of else []
    by_rules = _count_guesses(tx, sight, selection, measured) if measured else 0
    listed = _with_empty_months(groupings, rows)
    return Report(selection, groupings, number, levels_of, levels, listed, total, by_rules)


def _totals(
    tx: Session,
    sight: Sight,
    selection: Selection,
    groupings: list[Grouping],
    levels_of: ByField | None,
    number: Field | None,
) -> Iterator[Any]:
    """Yield what each grouping selects and the level, with the sums of the records there."""
    keys = [by.column.label(f"key_{position}") for position, by in enumerate(groupings)]
    keys += [levels_of.column.label("level")] if levels_of else []
    value = sight.column(tx, number) if number else Record.id
    records = filtering.matching(tx, sight, selection).add_columns(*keys, value.label("value"))
    # Unless it is set apart, SQLite works the value out again for each sum.
    each = records.cte().prefix_with("MATERIALIZED")
    grouped = [each.c[key.name] for key in keys]
    sums = [
        func.count().label("records"),
        func.count(each.c.value).label("known"),
        *(how(each.c.value).label(name) for name, how in _SUMS.items() if number),
        *([] if levels_of else [null().label("level")]),
    ]
    yield from tx.execute(select(*grouped, *sums).group_by(*grouped))


_SUMS: dict[str, Any] = {"sum": func.sum, "lowest": func.min, "highest": func.max}


def _add(figures: Figures, row: Any, levels: list[Group]) -> None:
    figures.records += row.records
    if levels and levels != [UNKNOWN]:
        figures.known += row.records
        figures.by_level.update(dict.fromkeys(levels, row.records))
    elif "sum" in row._fields and row.known:
        figures.known += row.known
        figures.sum += row.sum
        figures.lowest = min(figures.lowest, row.lowest)
        figures.highest = max(figures.highest, row.highest)


def _count_guesses(tx: Session, sight: Sight, selection: Selection, measured: Field) -> int:
    if not sight.book.policy.rules.get(measured.key):
        return 0
    is_guessed = exists().where(
        Verdict.record_id == Record.id,
        Verdict.target == measured.key,
        Verdict.source == Source.RULE,
    )
    shown = filtering.matching(tx, sight, selection).where(sight.column(tx, measured).is_not(None))
    return tx.execute(shown.where(is_guessed).with_only_columns(func.count())).scalar_one()


def _with_empty_months(
    groupings: list[Grouping], rows: dict[tuple[Group, ...], Figures]
) -> dict[tuple[Group, ...], Figures]:
    """Return the rows in order. In a report by month alone, a month with no record has one too."""
    match groupings:
        case [grouping.ByPeriod(title="Month") as by_month] if rows:
            months = grouping.months_between([group for [group] in sorted(rows)])
            if len(months) <= MOST_MONTHS_FILLED:
                rows = {(by_month.named(month),): Figures() for month in months} | rows
    return dict(sorted(rows.items(), key=lambda row: row[0]))
