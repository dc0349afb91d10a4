"""Dates as people write them, read into ISO form. Only the order of day and month can be open."""

import re
from datetime import datetime, time

from dateutil import parser

from taskbook.errors import printable
from taskbook.sheets.numbers import is_missing
from taskbook.sheets.table import Column, Table
from taskbook.sheets.workbook import Cell

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d)"
_TIME = (
    r"(?:(?:T|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
# The parser fills in whatever a text leaves out, so only whole dates may reach it.
WHOLE_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}"
    rf"|(?P<first>\d{{1,2}})(?P<mark>[-/.])(?P<second>\d{{1,2}})(?P=mark){_YEAR}"
    rf"|{_DAY}[-/. ]{_MONTH}[-/., ]+{_YEAR}|{_MONTH} {_DAY},? {_YEAR}){_TIME}",
    re.IGNORECASE | re.ASCII,
)


def is_date(text: str) -> bool:
    return WHOLE_DATE.fullmatch(text) is not None


def parse(table: Table, column: Column) -> dict[Cell, str | None]:
    values: dict[Cell, str | None] = {}
    day_first = None
    for cell, text in column.distinct.items():
        match = WHOLE_DATE.fullmatch(text)
        if is_missing(text):
            values[cell] = None
            continue
        if match and match["mark"] and match["first"] != match["second"] and day_first is None:
            day_first = _is_day_first(table, column, cell)
        try:
            values[cell] = _iso(match, bool(day_first))
        except (ValueError, OverflowError):
            raise column.refuse(
                cell, f'"{printable(text)}" is not a date like the others.'
            ) from None
    return values


def _iso(match: re.Match[str] | None, day_first: bool) -> str:
    if match is None:
        raise ValueError
    # The parser would quietly swap day and month to make an impossible date fit.
    if match["mark"] and int(match["second" if day_first else "first"]) > 12:
        raise ValueError
    try:
        moment = datetime.fromisoformat(match[0])
    except ValueError:
        if re.match(r"\d{4}.(1[3-9]|[2-9]\d)", match[0]):
            raise
        moment = parser.parse(match[0], dayfirst=day_first and bool(match["mark"]))
    has_time = moment.time() != time() or moment.tzinfo
    return (moment if has_time else moment.date()).isoformat()


def _is_day_first(table: Table, column: Column, cell: Cell) -> bool:
    """Go by the user's word, then the rest of the column, then the rest of the file."""
    if table.hints.dates:
        return table.hints.dates == "day-first"
    shown = _orders_shown(column)
    if shown:
        return shown[0]
    elsewhere = {order for other in table.columns for order in _orders_shown(other)}
    if len(elsewhere) == 1:
        return elsewhere.pop()
    text = column.distinct[cell]
    if re.match(r"\d+\.", text):
        return True
    raise column.refuse(
        cell,
        f'"{text}" could have the day or the month first, and nothing in the file tells which.',
        "Choose the order: day-first or month-first (--dates).",
    )


def _orders_shown(column: Column) -> list[bool]:
    matches = filter(None, map(WHOLE_DATE.fullmatch, column.distinct.values()))
    pairs = ((int(match["first"]), int(match["second"])) for match in matches if match["mark"])
    return [first > 12 for first, second in pairs if (first > 12) != (second > 12)]
