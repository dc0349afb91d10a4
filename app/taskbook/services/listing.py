"""A book's records, a page at a time."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services import usable
from taskbook.spec import Values
from taskbook.tables import Book, Record, Revision, Verdict

PAGE = 50


@dataclass(frozen=True)
class Line:
    record: Record
    values: Values
    verdicts: dict[str, Verdict]


def newest(tx: Session, book: Book) -> list[Line]:
    query = select(Record, Revision.values).join(Revision, usable.CURRENT_REVISION)
    rows = tx.execute(
        query.where(usable.in_book(book)).order_by(Record.entered_at.desc()).limit(PAGE)
    )
    lines = {record.id: Line(record, values, {}) for record, values in rows}
    for verdict in tx.scalars(select(Verdict).where(Verdict.record_id.in_(lines))):
        lines[verdict.record_id].verdicts[verdict.target] = verdict
    return list(lines.values())
