"""Tells an export of a book's form from other files, and finds what it says of each submission."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from taskbook.sheets import dates, surveys
from taskbook.sheets.inference import ColumnChoices
from taskbook.sheets.odk import headers
from taskbook.sheets.odk.answers import texts_of
from taskbook.sheets.odk.headers import Question
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import BadCell, SheetColumn, Table
from taskbook.spec import Spec

# An edit gives a submission a new id. The earlier of these columns keep the first.
IDS = ("KEY", "meta/rootUuid", "_uuid", "meta-instanceID", "meta/instanceID", "instanceID")
TIMES = ("end", "SubmissionDate", "_submission_time")
REVIEWS = ("ReviewState", "_validation_status")
REJECTED = {"rejected", "not approved", "validation_status_not_approved"}


@dataclass(frozen=True)
class Export:
    """What each column of a tool's export is to a book."""

    tool: str
    questions: dict[str, Question]
    targets: dict[str, SheetColumn]  # Those that the team has added to the file.
    unknown: list[SheetColumn]  # With those that the user has left out.


def recognise(table: Table, spec: Spec, chosen: ColumnChoices) -> Export | None:
    """Return what a table's columns are, if it is an export of submissions to this book's form.

    It is an ordinary table to a book that keeps the ids in a field or was told to leave them out,
    and so is one that has results rather than records.
    """
    tool = surveys.tool_of([column.name for column in table.columns])
    ids = _named(table, IDS)
    if tool is None or tool not in surveys.ODK_TOOLS or not ids:
        return None
    if ids[0].name in (*spec.roles, *chosen.kinds, *chosen.fields):
        return None
    targets = {
        target.key: column
        for target in spec.targets
        if target.key not in spec.fact_targets.values()
        for column in table.columns
        if chosen.fields.get(column.name, column.name) in (target.key, target.name)
        if chosen.kinds.get(column.name) != "skip"
    }
    left_out = [column for column in table.columns if chosen.kinds.get(column.name) == "skip"]
    taken = {column.name for column in (*targets.values(), *left_out)}
    free = [column for column in table.columns if column.name not in taken]
    questions, unknown = headers.match(free, spec, spec.entered.values(), chosen.fields)
    inputs = sum(parameter.key in questions for parameter in spec.parameters)
    if not questions or (targets and spec.n and 2 * inputs <= spec.n):
        return None
    return Export(tool.name, questions, targets, [*unknown, *left_out])


def _named(table: Table, names: tuple[str, ...]) -> list[SheetColumn]:
    by_name = {column.name: column for column in table.columns}
    return [by_name[name] for name in names if name in by_name]


def instance_ids(table: Table) -> list[str]:
    """Return each row's id. Kobo can hold one twice, and the later ones are then numbered."""
    columns = _named(table, IDS)
    uses: Counter[str] = Counter()
    ids = []
    for row, *texts in zip(table.rows, *map(texts_of, columns), strict=True):
        text = next(filter(None, texts), "")
        if not text:
            cause = "The submission has no id. Give it any text that no other row has."
            raise BadCell(row, columns[0].name, "not_id", cause, table.sheet)
        uses[text.removeprefix("uuid:")] += 1
        count = uses[text.removeprefix("uuid:")]
        ids.append(text if count == 1 else f"{text} ({count})")
    return ids


def every_id(table: Table) -> list[list[str]]:
    """Return each row's ids with no prefix, the latest first. An edited submission has two."""
    rows = zip(*map(texts_of, reversed(_named(table, IDS))), strict=True)
    return [[text.removeprefix("uuid:") for text in texts if text] for texts in rows]


def lasting_ids(table: Table) -> dict[int, str]:
    """Return, by position, a text for each of Kobo's rows that stays the same through edits.

    It has the time of submission, as two servers can give the same `_id`.
    """
    columns = _named(table, ("_id", "_submission_time"))
    if len(columns) < 2:
        return {}
    rows = zip(texts_of(columns[0]), _instants(table, columns[1]), strict=True)
    ids = {
        position: f"kobo:{number}:{time:%Y-%m-%dT%H:%M}"
        for position, (number, time) in enumerate(rows)
        if number and time
    }
    uses = Counter(ids.values())
    return {position: text for position, text in ids.items() if uses[text] == 1}


def times_of_entry(table: Table) -> list[datetime | None]:
    """Return when each form was finished or, if it was edited later or does not say, received."""
    columns = [_instants(table, column) for column in _named(table, TIMES)]
    rows = zip(table.rows, *columns, strict=True)
    return [min(filter(None, times), default=None) for _, *times in rows]


def _instants(table: Table, column: SheetColumn) -> list[datetime | None]:
    instants = {cell: _instant(text) for cell, text in column.distinct.items()}
    if any(text and not instants[cell] for cell, text in column.distinct.items()):
        with suppress(BadCell):
            respelt = dates.read(Reading(table, column, is_exported=True))
            instants = {cell: _instant(text or "") for cell, text in respelt.items()}
    return [instants[cell] for cell in column.cells]


def _instant(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        written = datetime.fromisoformat(text)
        return written.replace(tzinfo=written.tzinfo or UTC).astimezone(UTC)
    return None


def rejected(table: Table) -> list[int]:
    """Return the positions of the submissions that a reviewer has rejected."""
    return [
        position
        for column in _named(table, REVIEWS)
        for position, text in enumerate(texts_of(column))
        if text.lower() in REJECTED
    ]
