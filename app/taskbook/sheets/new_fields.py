"""Makes the field for a column of a new book. Only here does `sheets` know fields' classes."""

from collections.abc import Callable, Sequence
from typing import Any

from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.messages.sheets import LevelsOrdered, WordKeptAsLevel
from taskbook.sheets import levels, names, numbers, ranges, several
from taskbook.sheets.gaps import MARKS
from taskbook.sheets.reading import Reading
from taskbook.spec import EncodableField, Field, Target, scales
from taskbook.spec.fields.base import KINDS
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.multi import NONE_TICKED
from taskbook.spec.fields.number import Number, roomy_range
from taskbook.spec.levels import MAX_LEVELS
from taskbook.spec.series import Series
from taskbook.spec.targets import TARGET_KINDS
from taskbook.spec.text import folded, single_spaced

LONGEST_TITLE = 200
FIELD_CLASSES = {kind.model_fields["type"].default: kind for kind in KINDS}
TARGET_CLASSES = {kind.model_fields["type"].default: kind for kind in TARGET_KINDS}


def can_be_an_input(kind: str) -> bool:
    return kind in FIELD_CLASSES and issubclass(FIELD_CLASSES[kind], EncodableField)


def is_usually_an_input(kind: str) -> bool:
    """Return True if a model reads such a column unasked. A date or a note must be asked for.

    So must photos of which there are only the names.
    """
    return can_be_an_input(kind) and kind not in ("date", "note", "photo")


def make(
    reading: Reading, kind: str, order: Sequence[str] | None, messages: list[Message]
) -> Field:
    """Return an optional field of this kind, with limits or levels that take the whole column.

    `order` is the one that the user has given a choice's levels.
    """
    column = reading.column
    title = single_spaced(column.title)[:LONGEST_TITLE]
    declared = {"key": column.name, "title": title, "required": False}
    if kind in ATTRIBUTES:
        declared |= ATTRIBUTES[kind](reading)
    classes = TARGET_CLASSES if reading.is_target else FIELD_CLASSES
    field: Field = classes[kind].model_validate(declared)
    if order is not None:
        return with_order(field, order)
    if isinstance(field, Choice):
        keys = list(field.options)
        marks = [key for key in keys if folded(key) in MARKS and not reading.is_exported]
        messages += [WordKeptAsLevel(column=column.name, word=mark) for mark in marks]
        if field.ordered:
            messages.append(LevelsOrdered(column=column.name, levels=keys))
    return field


def _limits(reading: Reading) -> dict[str, Any]:
    """Return limits with room for a column, and for the ends of its ranges if it is a target."""
    parsed = numbers.parse(reading)
    values = list(parsed.numbers.values())
    if reading.is_target:
        for end in ranges.find(reading.table, reading.column.name) or ():
            end_reading = Reading(reading.table, end, reading.key, is_exported=reading.is_exported)
            values += numbers.parse(end_reading, parsed.unit).numbers.values()
    values = values or [0]
    low, high = _range_of_degrees(reading, values) or roomy_range(values)
    return {"min": low, "max": high, "unit": parsed.unit}


def _range_of_degrees(reading: Reading, values: Sequence[float]) -> tuple[float, float] | None:
    """Return the globe's limits for either of a table's latitude and longitude."""
    axes = {names.LATITUDE: 90.0, names.LONGITUDE: 180.0}
    titles = [names.words(column.name) for column in reading.table.columns]
    if all(any(map(axis.search, titles)) for axis in axes):
        for axis, limit in axes.items():
            if axis.search(names.words(reading.column.name)) and max(map(abs, values)) <= limit:
                return -limit, limit
    return None


def _levels(reading: Reading) -> dict[str, Any]:
    name = reading.column.name
    found = levels.of_new_field(reading)
    if len(found) > MAX_LEVELS:
        raise Invalid(f'"{name}" has more than {MAX_LEVELS} different values.')
    if not found:
        raise Invalid(f'"{name}" has no values to make levels of. Read it as free text.')
    are_codes = names.CODE.fullmatch(names.words(name)) and not reading.is_target
    ordered = None if are_codes else scales.in_order(found)
    return {"levels": ordered or found, "ordered": ordered is not None}


def _several_levels(reading: Reading) -> dict[str, Any]:
    texts = reading.column.distinct.values()
    found = several.levels_in([text for text in texts if not reading.gaps.among_levels(text)])
    by_word = {folded(level): level for level in reversed(found) if level != NONE_TICKED}
    return {"levels": sorted(by_word.values(), key=folded)}


# What a kind needs besides its key, and takes from the column.
ATTRIBUTES: dict[str, Callable[[Reading], dict[str, Any]]] = {
    "number": _limits,
    "choice": _levels,
    "multi": _several_levels,
}


def with_order(field: Field, order: Sequence[str]) -> Field:
    """Return a choice with its levels in the user's order, or unordered if that is empty.

    The order may name levels that are still to come, but must have all that there are.
    """
    if not isinstance(field, Choice):
        raise Invalid(f'"{field.name}" has no levels to put in order.')
    if not order:
        return field.changed(ordered=False)
    by_word = {folded(word): level for level in field.levels for word in (level.name, level.key)}
    by_key = {level.key: level for level in field.levels}
    ordered = [by_key.get(text) or by_word.get(folded(text), text) for text in order]
    if left := [level.name for level in field.levels if level not in ordered]:
        raise Invalid(f'The order of "{field.name}" lacks: {printable(", ".join(left))}.')
    return field.changed(levels=ordered, ordered=True)


def later_readings(parameters: Sequence[Field], series: str) -> list[Target]:
    """Return the target that forecasts the parameter `series`, if that is a number."""
    return [
        Series(parameter=series, step="day").target_for(parameter)
        for parameter in parameters
        if parameter.key == series and isinstance(parameter, Number)
    ]
