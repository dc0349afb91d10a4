"""Freezing a book's usable records for a run."""

from collections.abc import Iterator
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.model.dataset import Dataset, Example
from taskbook.services import usable
from taskbook.tables import Book, Record, Revision, Source, Verdict


def freeze(tx: Session, book: Book) -> Dataset:
    return Dataset.of(book.spec, _examples(tx, book))


def _examples(tx: Session, book: Book) -> Iterator[Example]:
    keys = [target.key for target in book.spec.targets]
    query = (
        select(
            Record.id,
            Record.subject,
            Record.entered_at,
            Revision.values.label("values"),
            Verdict.target,
            Verdict.value,
            Verdict.weight,
            Verdict.source,
        )
        .join(Revision, usable.CURRENT_REVISION)
        .join(Verdict, (Verdict.record_id == Record.id) & Verdict.target.in_(keys))
        .where(usable.in_sample(book))
        .order_by(Record.entered_at, Record.id)
        .execution_options(yield_per=5000)
    )
    for record_id, own in groupby(tx.execute(query), key=lambda row: row.id):
        rows = list(own)
        yield Example(
            values=rows[0].values,
            verdicts={row.target: row.value for row in rows},
            record_id=record_id,
            subject=rows[0].subject,
            time=rows[0].entered_at.timestamp(),
            weights={row.target: row.weight for row in rows},
            by_rule=frozenset(row.target for row in rows if row.source is Source.RULE),
        )
