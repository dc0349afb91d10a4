"""What the ledger keeps of an erasure: marks, by which the subject is known again in a backup."""

import secrets
from collections.abc import Collection
from typing import Self

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.admin.erasure.traces import Traces
from taskbook.services.events import ledger
from taskbook.services.events.book_keys import BookKey
from taskbook.spec.text import folded
from taskbook.tables import Book, LedgerKind, Record, Revision

# Among the marks of changed fields, this stands for the record's reference.
REFERENCE = "reference"


class Marks(BaseModel):
    """The state of an entry of the ledger. No name can be read from it."""

    book: str
    names: list[str]
    lengths: list[int]  # Of the names, by which they are looked for within other text.
    records: list[str]  # Those that an older backup may hold without the subject's name.
    with_mentions: bool
    # Records that a correction took from it, each with the fields that this changed.
    corrected: dict[str, list[str]] = {}

    @classmethod
    def of(cls, tx: Session, book: Book, traces: Traces, with_mentions: bool) -> Self:
        key = BookKey(tx, book)
        unnamed = select(Record.uuid).where(
            db.one_of(tx, Record.id, traces.erased_ids),
            (Record.revision > 1) | Record.subject.is_(None),
        )
        return cls(
            book=ledger.key_of(book),
            names=sorted(map(key.mark, traces.folded_names)),
            lengths=sorted(set(map(len, traces.folded_names))),
            records=[key.mark(uuid.hex) for uuid in tx.scalars(unnamed)],
            with_mentions=with_mentions,
            corrected=dict(_corrected(tx, key, *each) for each in traces.corrected.items()),
        )

    def add_to_ledger(self, tx: Session) -> None:
        ledger.add(tx, LedgerKind.ERASURE, secrets.token_hex(8), **self.model_dump())


def _corrected(
    tx: Session, key: BookKey, record_id: int, numbers: Collection[int]
) -> tuple[str, list[str]]:
    """Return the marks of a record, and of the fields in which it differs from these revisions."""
    record = tx.get_one(Record, record_id)
    revisions = tx.scalars(select(Revision).filter_by(record_id=record_id)).all()
    current = tx.get_one(Revision, (record_id, record.revision)).values
    changed = {
        key.mark(name)
        for revision in revisions
        if revision.number in numbers
        for name, value in revision.values.items()
        if current.get(name) != value
    }
    if any(REFERENCE in (revision.renamed or ()) for revision in revisions):
        changed.add(REFERENCE)
    return key.mark(record.uuid.hex), sorted(changed)


def by_mark(key: BookKey, names: Collection[str]) -> dict[str, str]:
    """Return each of these names, folded, by the mark that it would have."""
    return {key.mark(name): name for name in set(map(folded, names))}
