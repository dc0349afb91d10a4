"""Tells whether a file holds records or results, and where its references are."""

from collections.abc import Mapping
from itertools import islice

from sqlalchemy.orm import Session

from taskbook.errors import Invalid
from taskbook.services.records import references
from taskbook.services.transfer.imports import snapshots, subjects
from taskbook.services.transfer.imports.choices import Choices
from taskbook.sheets import own_export, ranges
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec import FieldRole, Spec
from taskbook.tables import Book, Contents

# A column is taken for references by looking so many of its cells up.
CELLS_LOOKED_UP = 1000


def find(
    tx: Session,
    book: Book,
    spec: Spec,
    table: Table,
    matched: Mapping[str, SheetColumn],
    choices: Choices,
) -> tuple[Contents, SheetColumn | None]:
    """Return what a file holds, and the column that names each row's record if there is one."""
    if own_export.is_ours(table, spec):
        return Contents.EXPORT, None
    roles = [spec.roles[key] for key in matched]
    parameters = _count_parameters(spec, matched)
    column = _reference_column(tx, book, spec, table, matched, choices)
    if column is None and (column := _subject_column(tx, book, matched, choices)):
        return Contents.RESULTS, column
    if column and not parameters and len(matched) > (column in matched.values()):
        return Contents.RESULTS, column
    if not parameters:
        raise Invalid(
            "The file has no parameter of the book, so it should hold results: a column for a "
            'target, and one named "reference" that says whose they are. If a column has another '
            "name here, say which field it is (--map COLUMN=FIELD)."
        )
    has_few = 2 * parameters <= book.spec.n and FieldRole.TARGET in roles
    if column and has_few and choices.file_is != "new" and not _made_records(tx, book, matched):
        is_one_of_many = parameters == 1 and book.spec.n > 2
        if is_one_of_many or _share_known(tx, book, column) > 0:
            return Contents.RESULTS, column
    return Contents.RECORDS, column


def _count_parameters(spec: Spec, matched: Mapping[str, SheetColumn]) -> int:
    """Count a file's parameters. Until the book has any, all but the record's names stand in."""
    if spec.parameters:
        return sum(field.key in matched for field in spec.parameters)
    names = (spec.subject_field, spec.reference_field)
    return sum(field.key in matched for field in spec.context if field not in names)


def unread_columns(
    table: Table, spec: Spec, matched: Mapping[str, SheetColumn]
) -> list[SheetColumn]:
    """Return the columns that are no field's, no range's, and not our export's own."""
    read = [*matched.values(), *own_export.added_columns(table, spec).values()]
    for target in spec.targets:
        if target.takes_a_range and target.key in matched:
            read += ranges.find(table, matched[target.key].name) or ()
    names = {column.name for column in read}
    return [column for column in table.columns if column.name not in names]


def _reference_column(
    tx: Session,
    book: Book,
    spec: Spec,
    table: Table,
    matched: Mapping[str, SheetColumn],
    choices: Choices,
) -> SheetColumn | None:
    """Find the column of references: as chosen, by its name, or by what it holds."""
    chosen = [name for name, kind in choices.kinds.items() if kind == "reference"]
    if column := table.column(*chosen):
        return column
    if spec.reference_field and spec.reference_field.key in matched:
        return matched[spec.reference_field.key]
    others = [
        column
        for column in unread_columns(table, spec, matched)
        if choices.kinds.get(column.name) != "skip"
    ]
    named = table.column("reference", "record_reference")
    if named and any(named is column for column in others):
        return named
    parameters = [key for key in matched if spec.roles[key] is FieldRole.INPUT]
    if len(others) == 1 and not parameters:
        return others[0]
    # A counter can equal references by chance, so a column of bare numbers is not enough.
    known = [
        column
        for column in others
        if not all(map(str.isdigit, filter(None, column.distinct.values())))
        and _share_known(tx, book, column) >= 0.5
    ]
    return known[0] if len(known) == 1 else None


def _subject_column(
    tx: Session, book: Book, matched: Mapping[str, SheetColumn], choices: Choices
) -> SheetColumn | None:
    """Return the column of subjects, if the file has results for subjects of one record each."""
    spec = book.spec
    field = spec.subject_field
    roles = [spec.roles.get(key) for key in matched]
    parameters = _count_parameters(spec, matched)
    if field is None or field.key not in matched or FieldRole.TARGET not in roles:
        return None
    column = matched[field.key]
    if not parameters:
        return column
    is_dated = spec.date_field is not None and spec.date_field.key in matched
    if (
        2 * parameters > spec.n
        or is_dated
        or choices.file_is == "new"
        or _made_records(tx, book, matched)
    ):
        return None
    found = subjects.find(tx, book, set(filter(None, column.distinct.values())))
    return column if set(map(len, found.values())) == {1} else None


def _share_known(tx: Session, book: Book, column: SheetColumn) -> float:
    """Return the share of a column's first texts that are references in the book."""
    texts = list(islice(filter(None, column.distinct.values()), CELLS_LOOKED_UP))
    return len(references.find(tx, book, texts)) / max(len(texts), 1)


def _made_records(tx: Session, book: Book, matched: Mapping[str, SheetColumn]) -> bool:
    """Return True if an earlier file with just these columns was imported as records."""
    return any(
        old.contents is Contents.RECORDS and not old.is_undone and set(old.keys) == set(matched)
        for old in snapshots.stored(tx, book)
    )
