"""Cells that both a file and the book have changed. The book stands until an admin chooses."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid, NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import books, usable
from taskbook.services.books.access import Visit
from taskbook.services.editing import corrections, file_values
from taskbook.services.editing.file_values import OpenCell
from taskbook.services.events import audit, changes
from taskbook.services.records import conflicts, naming
from taskbook.tables import Book, CellConflict, Import, Record, Revision, Verdict

PAGE = 50

# Whose value is to stand.
Side = Literal["book", "file"]


class Settled(NamedTuple):
    """How many cells were settled, and why each of the others cannot take the file's value."""

    cells: int
    refusals: list[str]


def import_of(tx: Session, book: Book, import_id: int) -> Import:
    """Return one of the book's imports, or refuse."""
    import_ = tx.get(Import, import_id)
    if import_ is None or import_.book_id != book.id:
        raise NotFound("The book has no such import.")
    return import_


def of_import(tx: Session, book: Book, import_id: int, page: int) -> tuple[list[OpenCell], bool]:
    """Return a page of an import's open conflicts, in the file's order, and whether more follow."""
    cells = _read(tx, book, CellConflict.import_id == import_id, (page - 1) * PAGE, PAGE + 1)
    return cells[:PAGE], len(cells) > PAGE


def of_record(tx: Session, book: Book, record: Record) -> list[OpenCell]:
    """Return a record's open conflicts."""
    return _read(tx, book, CellConflict.record_id == record.id)


def resolve(
    tx: Session, visit: Visit, import_id: int, uuid: UUID, key: str, side: Side, seen: str | None
) -> None:
    """Settle one cell. `seen` is the book's value as the form showed it."""
    record = corrections.lock(tx, visit.book, uuid)
    cells = [
        cell
        for cell in of_record(tx, visit.book, record)
        if cell.import_id == import_id and cell.field.key == key
    ]
    if not cells:
        raise WrongState("This conflict has been settled already.")
    if seen not in (None, cells[0].seen):
        raise WrongState(
            "The book's value has changed since you opened the page, so nothing was done. "
            "Choose again."
        )
    if refusals := _settle(tx, visit, import_id, cells, side).refusals:
        raise Invalid(f"{refusals[0]} The book's value stands.")
    log(tx, visit, import_id, side, 1, record)


def resolve_records(
    tx: Session, visit: Visit, import_id: int, record_ids: Sequence[int], side: Side
) -> Settled:
    """Settle these locked records' conflicts. Those whose value the book refuses stay open."""
    cells = _read(tx, visit.book, of_import_among(tx, import_id, record_ids))
    return _settle(tx, visit, import_id, cells, side)


def of_import_among(tx: Session, import_id: int, record_ids: Sequence[int]) -> ColumnElement[bool]:
    """Match an import's conflicts on some records."""
    # The sum keeps SQLite from going through all of the import's, by their index.
    is_its = CellConflict.import_id + 0 == import_id
    return is_its & db.one_of(tx, CellConflict.record_id, record_ids)


def _settle(
    tx: Session, visit: Visit, import_id: int, cells: Sequence[OpenCell], side: Side
) -> Settled:
    refusals = file_values.take(tx, visit, cells) if side == "file" else {}
    by_key = defaultdict(list)
    for cell in cells:
        if (cell.record_id, cell.field.key) not in refusals:
            by_key[cell.field.key].append(cell.record_id)
    for key, record_ids in by_key.items():
        settled = delete(CellConflict).filter_by(key=key)
        tx.execute(
            settled.where(of_import_among(tx, import_id, record_ids)),
            execution_options=db.UNSYNCHRONISED,
        )
    changes.note(tx, visit.book.id)
    return Settled(len(cells) - len(refusals), list(refusals.values()))


def log(
    tx: Session, visit: Visit, import_id: int, side: Side, count: int, record: Record | None = None
) -> None:
    """Note in the audit trail that so many cells were settled."""
    file = tx.get_one(Import, import_id).file_name
    action = Action.CELL_CONFLICTS_SETTLED
    audit.log(tx, visit.user, action, visit.book.id, record, file=file, kept=side, count=count)


def _read(
    tx: Session, book: Book, which: ColumnElement[bool], offset: int = 0, limit: int | None = None
) -> list[OpenCell]:
    its_verdict = (Verdict.record_id == Record.id) & (Verdict.target == CellConflict.key)
    cells = (
        select(
            CellConflict.record_id,
            Record,
            CellConflict.import_id,
            Import.file_name,
            CellConflict.row,
            CellConflict.key,
            CellConflict.value.label("in_file"),
            Revision.values.label("document"),
            Verdict.value.label("verdict"),
            Verdict.source,
        )
        .join_from(CellConflict, Record)
        .join(Import, Import.id == CellConflict.import_id)
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(Verdict, its_verdict)
        .where(which, conflicts.cell_is_open(book))
        .order_by(CellConflict.import_id, CellConflict.row, CellConflict.key)
    )
    rows = tx.execute(cells.offset(offset).limit(limit)).all()
    fields = {field.key: field for field in books.whole_spec(tx, book).fields}
    return [
        OpenCell(
            record_id=row.record_id,
            uuid=row.Record.uuid,
            reference=row.Record.reference,
            description=naming.describe(book.spec, row.Record, row.document),
            import_id=row.import_id,
            file_name=row.file_name,
            row=row.row,
            field=fields[row.key],
            in_book=row.document.get(row.key, row.verdict),
            in_file=row.in_file,
            values=row.document,
            source=row.source,
        )
        for row in rows
    ]
