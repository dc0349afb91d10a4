"""Numbers as people write them. Only "1,234" and "1.234" can mean two things."""

import math
import re
from dataclasses import dataclass

from taskbook.errors import printable
from taskbook.sheets.table import Column, Table
from taskbook.sheets.workbook import Cell

# "No value" wherever they stand, and, after them, only among numbers or dates.
SURELY_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "-", "--", "–", "—", "?", "н/д"}
MISSING = SURELY_MISSING | {".", "none", "nil", "missing", "unknown", "nd", "n.d.", "<na>", "нет"}

BARE = re.compile(r"-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?")
AFFIXED = re.compile(r"([-+(]?)\s*([$€£₽¥]?)\s*(.*?)\s*([%$€£₽¥]?)(\)?)")
_STYLE = (
    r"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    r"(?:[eE][-+]?[0-9]+)?"
)
WITH_UNIT = re.compile(r"([-+−]?[0-9][0-9.,]*) ([^\W0-9][^\s0-9]{0,6}[23]?|°[CF]?)")
STYLES = {
    "point": (re.compile(_STYLE.format(group="[, ']", mark=r"\.")), str.maketrans("", "", ", '")),
    "comma": (re.compile(_STYLE.format(group="[. ']", mark=",")), str.maketrans(",", ".", ". '")),
}
PLAIN_MARKS = str.maketrans("−–\u00a0\u202f\u2009’", "--   '")


@dataclass(frozen=True)
class Numbers:
    values: dict[Cell, float | None]
    unit: str


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def readings(text: str) -> tuple[dict[str, float], str]:
    """Return the number under each decimal mark that can read it, and any % or currency sign.

    >>> readings("1 234,5 €"), readings("1,234")
    (({'comma': 1234.5}, '€'), ({'point': 1234.0, 'comma': 1.234}, ''))
    """
    parts = AFFIXED.fullmatch(text.translate(PLAIN_MARKS)) if len(text) < 64 else None
    if not parts or (parts[1] == "(") != bool(parts[5]):
        return {}, ""
    digits = parts[1].replace("(", "-") + parts[3]
    found = {
        style: float(digits.translate(marks))
        for style, (pattern, marks) in STYLES.items()
        if pattern.fullmatch(digits)
    }
    return {style: x for style, x in found.items() if math.isfinite(x)}, parts[2] or parts[4]


def is_number(text: str) -> bool:
    return bool(BARE.fullmatch(text) or readings(text)[0])


def shared_unit(column: Column) -> str:
    """Return the unit that every number in the column is written with, as in "12 mm"."""
    units = set()
    for text in column.distinct.values():
        if not is_missing(text):
            if not (match := WITH_UNIT.fullmatch(text)):
                return ""
            units.add(match[2])
    return units.pop() if len(units) == 1 else ""


def parse(table: Table, column: Column) -> Numbers:
    values: dict[Cell, float | None] = {}
    units: dict[str, Cell] = {}
    style, word = None, shared_unit(column)
    for cell, text in column.distinct.items():
        if isinstance(cell, float):
            values[cell] = cell
        elif len(text) < 64 and BARE.fullmatch(text):
            values[cell] = float(text)
        elif is_missing(text):
            values[cell] = None
        else:
            found, unit = readings(text.removesuffix(word).strip())
            if not found:
                raise column.refuse(cell, f'"{printable(text)}" is not a number.')
            if len(set(found.values())) > 1:
                style = style or _decimal_mark(table, column, cell)
                found = {style: found[style]}
            values[cell] = next(iter(found.values()))
            units.setdefault(unit, cell)
    units.pop("", None)
    if len(units) > 1:
        mixed = " and ".join(units)
        raise column.refuse(list(units.values())[1], f"The column mixes {mixed}.", "Use one unit.")
    return Numbers(values, next(iter(units), word))


def _decimal_mark(table: Table, column: Column, cell: Cell) -> str:
    """Go by the user's word, then the rest of the column, then the rest of the file."""
    if table.hints.decimal:
        return table.hints.decimal
    text = column.distinct[cell].removesuffix(shared_unit(column)).strip()
    shown = _marks_shown(column) or set().union(*map(_marks_shown, table.columns))
    if len(shown) == 1:
        return shown.pop()
    if "." in text and table.separator != ";" and "comma" not in shown:
        return "point"
    if "," in text and table.separator == ";" and "point" not in shown:
        return "comma"
    point, comma = (f"{x:g}" for x in readings(text)[0].values())
    raise column.refuse(
        cell,
        f'"{text}" could be {point} or {comma}, and nothing else in the file tells which.',
        "Choose the decimal mark: point or comma (--decimal).",
    )


def _marks_shown(column: Column) -> set[str]:
    written = (text for cell, text in column.distinct.items() if isinstance(cell, str))
    found = (readings(text)[0] for text in written if "." in text or "," in text)
    return {next(iter(styles)) for styles in found if len(styles) == 1}
