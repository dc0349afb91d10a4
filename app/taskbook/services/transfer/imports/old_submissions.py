"""Reads an export of Kobo or ODK Central as records. Today's form judges them, but refuses none."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from taskbook.errors import Problem
from taskbook.forms.submissions import uuid_of
from taskbook.messages import Message
from taskbook.messages.submissions import (
    MoreOldAnswersKept,
    OldAnswersKept,
    RepeatNotInFile,
    SubmissionsRead,
    SubmissionsRejected,
)
from taskbook.services.books import form_files
from taskbook.services.transfer.imports.choices import Choices
from taskbook.sheets import filling, rows
from taskbook.sheets.hints import Hints
from taskbook.sheets.odk import answers, submissions
from taskbook.sheets.odk.media import Media
from taskbook.sheets.odk.repeats import Repeats, row_at
from taskbook.sheets.odk.submissions import Export
from taskbook.sheets.reading import Reading
from taskbook.sheets.rows import CheckedRows, Submitted
from taskbook.sheets.table import Table
from taskbook.spec import Spec, Values
from taskbook.spec.values import value_of
from taskbook.tables import Book

# It stands for a photo while the values around it are checked.
ANY_DIGEST = "{:064x}"
MISFITS_LISTED = 50


def read(
    tx: Session, book: Book, spec: Spec, table: Table, export: Export, choices: Choices
) -> CheckedRows:
    """Return the rows of a tool's export, with notes on the answers that do not fit."""
    for unknown in export.unknown:
        if choices.kinds.get(unknown.name) != "skip":
            raise rows.no_field_for(unknown.name)
    repeats = Repeats(table, spec)
    given = {
        key: answers.read(table, question)
        for key, question in export.questions.items()
        if question.field.holds_a_value and not question.field.inner_fields
    } | repeats.columns(table, spec.entered.values())
    columns, misfits = _checked(tx, book, spec, table, given)
    file_names = {key: columns.pop(key) for key in given if spec.entered[key].names_a_file}
    messages: list[Message] = [SubmissionsRead(tool=export.tool), *repeats.messages, *misfits]
    for target in spec.targets:
        if column := export.targets.get(target.key):
            reading = Reading(table, column, target.key, is_target=True)
            columns[target.key] = filling.fill(reading, target, lenient=False, order=None).values
            messages += reading.messages
    messages += [
        RepeatNotInFile(field=field.name)
        for field in book.spec.entered.values()
        if field.inner_fields and field.key not in given
    ]
    if rejected := submissions.rejected(table):
        messages.append(SubmissionsRejected(count=len(rejected)))
    lasting_ids = {at: uuid_of(text) for at, text in submissions.lasting_ids(table).items()}
    return CheckedRows(
        spec=spec,
        numbers=table.rows,
        columns=columns,
        uuids=list(map(uuid_of, submissions.instance_ids(table))),
        subjects=value_of(spec.subject_field, columns),
        references=value_of(spec.reference_field, columns),
        ranges={},
        messages=messages,
        usual=table.hints.usual or Hints(),
        sheet=table.sheet,
        file_names=file_names,
        submitted=Submitted(submissions.times_of_entry(table), rejected, lasting_ids),
    )


def _checked(
    tx: Session, book: Book, spec: Spec, table: Table, given: dict[str, list[Any]]
) -> tuple[dict[str, list[Any]], list[Message]]:
    """Return what can be stored of the `given` columns, and a note on each field that misfits."""
    lists = form_files.lists_of(tx, book, spec)
    columns: dict[str, list[Any]] = {key: [] for key in given}
    misfits: defaultdict[str, dict[int, Problem]] = defaultdict(dict)
    # Where the model reads a multi-select, no tick is an answer, if the question was asked.
    multis = [field.key for field in spec.parameters if field.holds_several and field.key in given]
    media = Media(table)
    for position, row in enumerate(table.rows):
        values = row_at(given, position)
        unticked: Values = {key: [] for key in multis if key not in values}
        names = _swap_photos(spec, values, {})
        reading = spec.read_leniently(values | unticked, lists)
        kept = reading.values
        paths = {digest: media.path_of(position, name) for digest, name in names.items()}
        _swap_photos(spec, kept, paths)
        for problem in reading.problems:
            if problem.key in unticked:
                kept.pop(problem.key, None)
            elif problem.key in given or problem.key not in spec.entered:
                misfits[problem.key].setdefault(row, problem)
        for key, column in columns.items():
            column.append(kept.get(key))
    return columns, _notes_on(misfits, spec)


def _notes_on(misfits: Mapping[str, Mapping[int, Problem]], spec: Spec) -> list[Message]:
    """Return a note on each field's problems, which are by row. Those with the most come first."""
    worst_first = sorted(misfits.items(), key=lambda misfit: -len(misfit[1]))
    notes: list[Message] = [
        OldAnswersKept(
            field=spec.all_fields[key].name,
            count=len(problems),
            row=min(problems),
            cause=problems[min(problems)].message,
        )
        for key, problems in worst_first[:MISFITS_LISTED]
    ]
    if len(misfits) > MISFITS_LISTED:
        notes.append(MoreOldAnswersKept(count=len(misfits) - MISFITS_LISTED))
    return notes


def _swap_photos(spec: Spec, values: Values, replacements: dict[str, str]) -> dict[str, str]:
    """Put `replacements`, or else stand-in digests, for the photos. Return how to undo that."""
    originals: dict[str, str] = {}
    for field, holder in spec.places(values):
        if field.names_a_file:
            text = holder[field.key]
            holder[field.key] = replacements.get(text) or ANY_DIGEST.format(len(originals))
            originals[holder[field.key]] = text
    return originals
