"""Makes the plan for a file: reads its table for a new book, or for one that exists."""

import re
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy.orm import Session

from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.messages.imports import (
    ColumnMissing,
    ColumnNotRead,
    FieldWidened,
    RoleKept,
    TakenForResults,
)
from taskbook.messages.layout import OneSheetRead
from taskbook.services.books import books, usable
from taskbook.services.transfer import stamps
from taskbook.services.transfer.imports import calculating, contents, old_submissions
from taskbook.services.transfer.imports.choices import (
    Choices,
    to_remember,
    with_remembered,
)
from taskbook.services.transfer.imports.plans import Plan
from taskbook.sheets import inference, rows
from taskbook.sheets.inference import ColumnKind
from taskbook.sheets.odk import submissions
from taskbook.sheets.rows import CheckedRows
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec import Spec
from taskbook.tables import Book, Contents


def make(tx: Session, table: Table, choices: Choices, file_name: str) -> Plan:
    """Return the plan for a table, or refuse it. The book is a new one unless its slug is taken."""
    for name in (*choices.kinds, *choices.fields):
        if table.column(name) is None:
            raise Invalid(f'There is no column "{printable(name)}".')
    if book := books.find(tx, choices.slug):
        return _for_book(tx, table, choices, file_name, book)
    return _for_new_book(table, choices, file_name)


def new_book_targets(table: Table, choices: Choices) -> list[str]:
    """Return the columns that will be a new book's targets. A series makes its own."""
    return (
        [] if choices.series else inference.target_names(table, choices.targets, choices.of_columns)
    )


def _for_new_book(table: Table, choices: Choices, file_name: str) -> Plan:
    if not re.fullmatch(books.SLUG, choices.slug):
        raise Invalid(f"A book's short name has {books.SLUG_RULE}.")
    if choices.fields:
        raise Invalid("A column can be mapped only to a field of a book that exists.")
    if choices.series:
        [series_as_spelt] = inference.target_names(table, [choices.series])
        choices = choices.model_copy(update={"series": series_as_spelt})
    proposal = inference.propose(
        table, new_book_targets(table, choices), choices.of_columns, choices.series
    )
    spec = proposal.spec
    if choices.series and spec.date_field is None:
        raise Invalid(
            "A series needs a column of dates, and none was found. Add one with whole dates, "
            "such as 2025-04-30, or 2025-01-01 for a year. If the file has one, have it read as "
            "dates (--column NAME=date)."
        )
    checked = rows.read(table, spec, inference.skipped_columns(proposal.kinds))
    unread = contents.unread_columns(table, spec, rows.match(table, spec.fields))
    skipped: dict[str, ColumnKind] = {column.name: "skip" for column in unread}
    return Plan(
        choices,
        file_name,
        book=None,
        spec=spec,
        contents=Contents.EXPORT if checked.exported else Contents.RECORDS,
        rows=checked,
        left_out=table.left_out,
        notes=[*table.messages, *proposal.messages, *checked.messages],
        reading=to_remember(None, table, checked.usual, skipped, {}),
    )


def _for_book(tx: Session, table: Table, choices: Choices, file_name: str, book: Book) -> Plan:
    whole_spec = books.whole_spec(tx, book)
    _check_choices(tx, table, choices, book, whole_spec)
    choices, remembered = with_remembered(choices, table, book, whole_spec)
    if export := submissions.recognise(table, whole_spec, choices):
        checked = old_submissions.read(tx, book, whole_spec, table, export, choices)
        left_out: dict[str, ColumnKind] = {column.name: "skip" for column in export.unknown}
        return Plan(
            choices,
            file_name,
            book=book,
            spec=book.spec,
            contents=Contents.RECORDS,
            rows=calculating.with_missing_columns(tx, book, checked),
            left_out=table.left_out,
            notes=[*_on_layout(table), *remembered, *checked.messages],
            reading=to_remember(book, table, checked.usual, left_out, choices.fields),
        )
    matched = {
        key: column
        for key, column in rows.match(table, whole_spec.fields, choices).items()
        if choices.kinds.get(column.name) != "skip"
    }
    held, reference = contents.find(tx, book, whole_spec, table, matched, choices)
    unread = [
        c.name for c in contents.unread_columns(table, whole_spec, matched) if c is not reference
    ]
    kinds: dict[str, ColumnKind] = {
        name: "skip" for name in unread if choices.kinds.get(name) == "skip"
    }
    if reference and all(reference is not column for column in matched.values()):
        kinds[reference.name] = "reference"

    if held is Contents.RESULTS:
        notes = _notes_on_results(book, matched, [name for name in unread if name not in kinds])
        checked = _read(table, choices, book, whole_spec, held, [*kinds, *unread], reference)
    else:
        checked = _read(table, choices, book, whole_spec, held, list(kinds), reference)
        checked = calculating.with_missing_columns(tx, book, checked)
        filled = {*matched, *checked.columns}
        notes = [ColumnMissing(key=f.key) for f in book.spec.parameters if f.key not in filled]
        notes += _roles_kept(table, choices, book.spec, matched)
    subject_key = book.spec.subject_field.key if book.spec.subject_field else ""
    names_subjects = held is Contents.RESULTS and reference is matched.get(subject_key, False)
    if names_subjects:
        columns = {key: values for key, values in checked.columns.items() if key != subject_key}
        checked = replace(checked, columns=columns, references=checked.subjects)
    spec = checked.spec if book.inferred else book.spec
    return Plan(
        choices,
        file_name,
        book=book,
        spec=spec,
        contents=held,
        rows=checked,
        left_out=table.left_out,
        notes=[
            *(_on_layout(table) if checked.exported else table.messages),
            *remembered,
            *checked.messages,
            *notes,
            *_widened(book.spec, spec),
        ],
        reading=to_remember(book, table, checked.usual, kinds, choices.fields),
        reference_column=reference.name if reference and not names_subjects else None,
        names_subjects=names_subjects,
    )


def _on_layout(table: Table) -> list[Message]:
    """Return a table's notes. Where all its other sheets are repeats, none has gone unread."""
    if len(table.sheets) != len(table.parts) + 1:
        return table.messages
    return [note for note in table.messages if not isinstance(note, OneSheetRead)]


def _is_stamped_by(book: Book, table: Table) -> bool:
    column = table.column("record_stamp")
    stamp = stamps.read(next(filter(None, column.distinct.values()), None) if column else None)
    return stamp is not None and stamp.book == stamps.mark_of_book(book)


def _roles_kept(
    table: Table, choices: Choices, spec: Spec, matched: Mapping[str, SheetColumn]
) -> list[Message]:
    """Say which fields were asked to take another role, which only the book's design can give."""
    return [
        RoleKept(key=key)
        for name, role in choices.roles.items()
        for key, column in matched.items()
        if table.column(name) is column and spec.roles.get(key, role) != role
    ]


def _check_choices(tx: Session, table: Table, choices: Choices, book: Book, spec: Spec) -> None:
    for key in choices.fields.values():
        if key not in spec.roles:
            raise Invalid(
                f'The book has no field "{printable(key)}". It has: {", ".join(spec.roles)}.'
            )
    if len(set(choices.fields.values())) < len(choices.fields):
        raise Invalid("Two columns are to be read as one field. Leave one of them out.")
    target_columns = rows.match(table, book.spec.targets, choices).values()
    for name in choices.targets:
        if not any(table.column(name) is column for column in target_columns):
            raise Invalid(f'"{printable(name)}" is not both a column and a target of the book.')
    # An import that made a book for a series, and then died, left it empty.
    if choices.series and not book.series and (not book.inferred or usable.count_records(tx, book)):
        raise Invalid("The book exists already. Set its series up on its Series page.")


def _read(
    table: Table,
    choices: Choices,
    book: Book,
    whole_spec: Spec,
    held: Contents,
    skipped: list[str],
    reference: SheetColumn | None,
) -> CheckedRows:
    """Return the checked rows, each with the reference in its `reference` cell."""
    if book.inferred:
        # Nobody chose its limits and levels, so they grow to take the file.
        checked = rows.read(table, book.spec, skipped, widen=True, chosen=choices)
    elif held is Contents.RESULTS:
        spec = whole_spec.with_fields({target.key: target for target in book.spec.targets})
        checked = rows.read(table, spec, skipped, chosen=choices)
    else:
        # An export's rows were checked long ago, under limits that may have changed.
        checked = rows.read(
            table,
            whole_spec,
            skipped,
            lenient=held is Contents.EXPORT,
            chosen=choices,
            forgiving=_is_stamped_by(book, table),
        )
    if reference is None:
        return checked
    field = book.spec.reference_field
    columns = dict(checked.columns)
    texts = [reference.distinct[cell] or None for cell in reference.cells]
    if field and held is Contents.RESULTS:
        columns.pop(field.key, None)
    elif field:
        texts = columns.setdefault(field.key, texts)
    return replace(checked, columns=columns, references=texts)


def _notes_on_results(
    book: Book, matched: dict[str, SheetColumn], unread: list[str]
) -> list[Message]:
    notes: list[Message] = [ColumnNotRead(column=name) for name in unread]
    if any(parameter.key in matched for parameter in book.spec.parameters):
        notes.append(TakenForResults())
    return notes


def _widened(old_spec: Spec, spec: Spec) -> list[Message]:
    return [
        FieldWidened(key=new.key, takes=inference.describe_as(new, spec.roles[new.key]))
        for old, new in zip(old_spec.fields, spec.fields, strict=True)
        if old.model_dump() != new.model_dump()
    ]
