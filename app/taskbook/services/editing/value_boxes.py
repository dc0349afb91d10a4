"""The boxes in which a record's values are corrected: one a value, also in the rows of repeats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from taskbook.errors import InvalidValues, Problem
from taskbook.spec import BadValue, Field, Spec, Values

# A form can post only so many boxes. Past this many, a repeat is corrected as its JSON.
MOST_BOXES_IN_ROWS = 800


@dataclass(frozen=True)
class Box:
    """Asks for a field's value, or for a repeat's `rows`. Outside rows, its name is the key."""

    name: str
    field: Field
    value: Any
    rows: Sequence["BoxRow"] = ()

    def walk(self) -> Iterator["Box"]:
        yield self
        for row in self.rows:
            for box in row.boxes:
                yield from box.walk()


@dataclass(frozen=True)
class BoxRow:
    """One row of a repeat. After the stored ones comes a spare one, which adds a row if filled."""

    name: str
    boxes: list[Box]
    is_spare: bool


def of_record(spec: Spec, whole: Spec, values: Values) -> list[Box]:
    """Return the boxes for a record. A field whose stored level is retired still offers it."""
    boxes = _boxes(spec.entered.values(), whole, values, "")
    in_rows = sum(1 for box in boxes for _ in box.walk()) - len(boxes)
    if in_rows > MOST_BOXES_IN_ROWS:
        return [Box(box.name, box.field, box.value) for box in boxes]
    return boxes


def _boxes(fields: Iterable[Field], whole: Spec, values: Values, suffix: str) -> list[Box]:
    boxes = []
    for declared in fields:
        if not declared.holds_a_value:
            continue
        value = values.get(declared.key)
        rows = []
        if declared.inner_fields:
            with_spare: list[Values] = [*(value or ()), {}]
            for position, row in enumerate(with_spare, 1):
                at = f"{suffix}[{position}]"
                inner = _boxes(declared.inner_fields, whole, row, at)
                rows.append(BoxRow(declared.key + at, inner, position == len(with_spare)))
        shown = whole.all_fields[declared.key] if _is_retired(declared, value) else declared
        boxes.append(Box(declared.key + suffix, shown, value, rows))
    return boxes


def _is_retired(declared: Field, value: Any) -> bool:
    if value is None or not declared.level_titles:
        return False
    levels = value if declared.holds_several else [value]
    return any(level not in declared.level_titles for level in levels)


def edited(
    boxes: list[Box], values: Values, texts: Mapping[str, str], removed_rows: Iterable[str]
) -> Values:
    """Return the values with what was changed in the boxes, still to be checked, or refuse."""
    problems: list[Problem] = []
    new_values = _edited(boxes, deepcopy(values), texts, set(removed_rows), problems)
    if problems:
        raise InvalidValues(problems)
    return new_values


def _edited(
    boxes: list[Box],
    values: Values,
    texts: Mapping[str, str],
    removed_rows: set[str],
    problems: list[Problem],
) -> Values:
    for box in boxes:
        key = box.field.key
        new = box.value
        if box.rows:
            new = []
            with_spare: list[Values] = [*values.get(key, ()), {}]
            for row, stored in zip(box.rows, with_spare, strict=True):
                if row.name not in removed_rows:
                    row_values = _edited(row.boxes, stored, texts, removed_rows, problems)
                    if row_values or not row.is_spare:
                        new.append(row_values)
            new = new or None
        elif box.name in texts and _was_edited(box.field, texts[box.name], box.value):
            text = texts[box.name].strip()
            try:
                new = box.field.parse(text) if text else None
            except BadValue as error:
                problems.append(Problem(key, error.code, str(error)))
        if new is None:
            values.pop(key, None)
        elif not box.field.is_same(new, box.value):
            values[key] = new
    return values


def _was_edited(declared: Field, text: str, stored: Any) -> bool:
    """Return True unless the box holds what a browser sends back for the stored value."""
    shown = "" if stored is None else declared.as_typed(stored)
    shown = shown.replace("\r\n", "\n").replace("\r", "\n")
    # A box of one line drops every line break, and a larger one drops its first.
    is_paragraph = declared.control.widget == "paragraph"
    sent_back = shown.removeprefix("\n") if is_paragraph else shown.replace("\n", "")
    return text not in (shown, sent_back)
