"""Reads a question's columns as its answers. One that does not fit is kept for a later check."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from taskbook.sheets import columns
from taskbook.sheets.odk.headers import TICKED, Question
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import BadCell, SheetColumn, Table
from taskbook.spec import BadValue, Field
from taskbook.spec.fields.date import DAY_NUMBER, Date
from taskbook.spec.fields.listed import Listed
from taskbook.spec.levels import as_pyxform_spells
from taskbook.spec.text import folded


def read(table: Table, question: Question, is_ours: bool = False) -> list[Any]:
    """Return each row's answer, or None. A photo's is the name of its file."""
    field, whole = question.field, question.whole
    if isinstance(field, Listed) and not is_ours:
        return _chosen(question, field)
    answers = _of_column(table, field, whole) if whole else [None] * len(table.rows)
    if question.coordinates:
        parts = [texts_of(column) for _, column in sorted(question.coordinates.items())]
        joined = (" ".join(texts).strip() for texts in zip(*parts, strict=True))
        answers = [
            answer or (field.from_xml(text) if text else None)
            for answer, text in zip(answers, joined, strict=True)
        ]
    return answers


def texts_of(column: SheetColumn) -> list[str]:
    return columns.by_row(column, column.distinct)


def _of_column(table: Table, field: Field, column: SheetColumn) -> list[Any]:
    values: dict[Any, Any] = {cell: text or None for cell, text in column.distinct.items()}
    if field.names_a_file:
        return columns.by_row(column, values)
    unread = []
    for cell, text in column.distinct.items():
        if text and (value := _value(field, text)) is not None:
            values[cell] = value
        elif text:
            unread.append(cell)
    if unread:
        # A spreadsheet may have saved the file again, with dates and numbers in its own spelling.
        with suppress(BadCell):
            respelt = columns.read(Reading(table, column, field.key, is_exported=True), field)
            values |= {cell: respelt[cell] for cell in unread}
    return columns.by_row(column, values)


def _value(field: Field, text: str) -> Any:
    """Return what a text stands for, as a form or our export writes it, or None if nothing."""
    if isinstance(field, Date) and not field.calculation and DAY_NUMBER.fullmatch(text):
        return None  # A form would count its days from 1970, but a spreadsheet has, from 1900.
    for convert in (field.parse,) if field.holds_several else (field.from_xml, field.parse):
        value = None
        try:
            value = convert(text)
            return field.check(value)
        except BadValue as error:
            if error.code in ("out_of_range", "not_whole", "not_level", "required"):
                return value
    return None


class _Levels:
    """A field's levels by their names and labels. A label that several share means none."""

    def __init__(self, field: Listed, texts: set[str]) -> None:
        names = field.keys_by_odk_name | {key: key for key in field.titles_by_key}
        labelled = defaultdict(set)
        for level in field.levels:
            for label in (level.name, *level.titles.values()):
                labelled[_plain(label)].add(level.key)
        labels = {label: min(keys) for label, keys in labelled.items() if len(keys) == 1}
        self.are_names = all(text in names or names.keys() >= set(text.split()) for text in texts)
        self._names = names if self.are_names else {}
        self._words = {_plain(name): key for name, key in names.items()} | labels
        self._longest = max((len(words.split()) for words in self._words), default=1)

    def one(self, text: str) -> str:
        return self._names.get(text) or self._words.get(_plain(text), text)

    def several(self, text: str) -> list[str]:
        """Part a text into levels. Labels have spaces too, so the longest that fits is taken."""
        words, keys, start = text.split(), [], 0
        while start < len(words):
            ends = range(
                min(len(words), start + (1 if self.are_names else self._longest)), start, -1
            )
            end = next(
                (end for end in ends if _plain(" ".join(words[start:end])) in self._words),
                start + 1,
            )
            keys.append(self.one(" ".join(words[start:end])))
            start = end
        return keys


def _plain(label: str) -> str:
    return folded(as_pyxform_spells(label))


def _chosen(question: Question, field: Listed) -> list[Any]:
    """Return each row's level or levels. A column of names has them in the order of choosing."""
    whole = question.whole
    levels = _Levels(field, set(whole.distinct.values()) - {""} if whole else set())
    if whole and (levels.are_names or not question.levels):
        convert = levels.several if field.holds_several else levels.one
        values = {cell: convert(text) if text else None for cell, text in whole.distinct.items()}
        return columns.by_row(whole, values)
    keys = list(map(_Levels(field, set(question.levels)).one, question.levels))
    if len(keys) == len(field.levels) and not field.titles_by_key.keys() & {*question.levels}:
        # The columns are in the levels' order, which tells apart those that share a label.
        in_order = zip(keys, field.titles_by_key, strict=True)
        keys = [key if key in field.titles_by_key else its_own for key, its_own in in_order]
    rows = zip(*map(texts_of, question.levels.values()), strict=True)
    return [
        [key for key, tick in zip(keys, ticks, strict=True) if tick in TICKED] or None
        for ticks in rows
    ]
