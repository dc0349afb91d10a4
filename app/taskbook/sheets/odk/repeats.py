"""Reads the sheets of repeats, and gives each of their rows to the row that it belongs to."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from taskbook.messages import Message
from taskbook.messages.submissions import (
    RepeatColumnNotRead,
    RepeatRowsOrphaned,
    RepeatSheetNotRead,
)
from taskbook.sheets.odk import answers, headers
from taskbook.sheets.odk.headers import Question
from taskbook.sheets.table import Table
from taskbook.spec import Field, Spec

# The column by which a row names its parent, and the parent's own: Kobo's, Central's and ours.
LINKS = {
    "_parent_index": "_index",
    "PARENT_KEY": "KEY",
    "record_parent_row": "record_row",
    "record_id": "record_id",
}


class Repeats:
    """The further sheets of a table, each with its repeat. `messages` says what was not read."""

    def __init__(self, table: Table, spec: Spec, is_ours: bool = False) -> None:
        self._is_ours = is_ours
        self.messages: list[Message] = []
        self._sheets: dict[str, tuple[Table, dict[str, Question]]] = {}
        repeats = [
            branch.item
            for branch in spec.branches.values()
            if isinstance(branch.item, Field) and branch.item.inner_fields
        ]
        for sheet in table.parts:
            self._place(sheet, spec, [each for each in repeats if each.key not in self._sheets])

    def _place(self, sheet: Table, spec: Spec, repeats: Collection[Field]) -> None:
        """Give a sheet to the repeat that has most of its columns, or else has its name."""
        name = sheet.sheet or ""
        found = {
            each.key: headers.match(sheet.columns, spec, each.inner_fields) for each in repeats
        }

        def claim(key: str) -> tuple[int, bool]:
            node = spec.branches[key].path[-1]
            return len(found[key][0]), name.removesuffix(".csv").endswith((node, key))

        key = max(found, key=claim, default="")
        if not key or not any(claim(key)):
            self.messages.append(RepeatSheetNotRead(sheet=name))
            return
        questions, unknown = found[key]
        self._sheets[key] = sheet, questions
        self.messages += [RepeatColumnNotRead(sheet=name, column=each.name) for each in unknown]

    def columns(self, parent: Table, fields: Iterable[Field]) -> dict[str, list[Any]]:
        """Return the rows of each of these fields that has a sheet, for each row of `parent`."""
        return {
            field.key: column
            for field in fields
            if field.key in self._sheets and (column := self._column(parent, field))
        }

    def _column(self, parent: Table, repeat: Field) -> list[Any] | None:
        sheet, questions = self._sheets[repeat.key]
        values = {
            key: answers.read(sheet, question, self._is_ours)
            for key, question in questions.items()
            if question.field.holds_a_value and not question.field.inner_fields
        } | self.columns(sheet, repeat.inner_fields)
        pointer = sheet.column(*LINKS)
        own = parent.column(LINKS.get(pointer.name, "")) if pointer else None
        if pointer is None or own is None:
            self.messages.append(RepeatSheetNotRead(sheet=sheet.sheet or ""))
            return None
        positions = {text: at for at, text in enumerate(answers.texts_of(own)) if text}
        by_parent: list[list[dict[str, Any]]] = [[] for _ in parent.rows]
        orphans = []
        for position, text in enumerate(answers.texts_of(pointer)):
            if text in positions:
                by_parent[positions[text]].append(row_at(values, position))
            else:
                orphans.append(sheet.rows[position])
        if orphans:
            self.messages.append(
                RepeatRowsOrphaned(sheet=sheet.sheet or "", count=len(orphans), row=orphans[0])
            )
        return [rows or None for rows in by_parent]


def row_at(columns: Mapping[str, list[Any]], position: int) -> dict[str, Any]:
    """Return one row's values, less its gaps."""
    return {key: cells[position] for key, cells in columns.items() if cells[position] is not None}
