"""Reads a book's records for an export, a part at a time, as columns and without objects."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Select, SQLColumnExpression, Text, cast, select
from sqlalchemy.orm import Session, aliased

from taskbook import db
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import blinding
from taskbook.services.labels.verdicts import REPLACED
from taskbook.spec import Spec, Values
from taskbook.tables import Book, Label, Record, Revision, Source, Terminal, User, Verdict

CELLS_AT_ONCE = 20_000
MOST_RECORDS_AT_ONCE = 1000
# Plain text, which is quicker to compare than members of `Source`.
FACT = Source.FACT.value
EXPERT = Source.EXPERT.value

# A record's id and a target's key.
RecordTarget = tuple[int, str]


class Part(NamedTuple):
    """Some records, in order of entry."""

    ids: Sequence[int]
    values: Sequence[Values]
    # The UUID as stored, revision, status, time, author, terminal, subject, reference and version.
    details: Sequence[Sequence[Any]]


def of_book(tx: Session, book: Book, spec: Spec, with_details: bool) -> Iterator[Part]:
    """Yield all the book's records. The more fields `spec` has, the fewer come at once."""
    listing: Select[*tuple[Any, ...]] = (
        select(Record.id, _as_text(Revision.values))
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_book(book))
        .order_by(Record.entered_at, Record.received_at, Record.id)
    )
    if with_details:
        listing = _with_details(tx, listing)
    at_once = min(MOST_RECORDS_AT_ONCE, CELLS_AT_ONCE // len(spec.fields) + 1)
    result = tx.connection().execute(listing, execution_options={"yield_per": at_once})
    for rows in result.partitions():
        ids, documents, *details = zip(*rows, strict=True)
        yield Part(ids, _parsed(documents), details)


def _with_details(tx: Session, listing: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    first = aliased(Revision)
    return (
        listing.add_columns(
            _as_text(Record.uuid),
            Record.revision,
            _as_text(Record.status),
            db.time_as_text(tx, Record.entered_at),
            User.name,
            Terminal.name,
            Record.subject,
            Record.reference,
            Revision.version,
        )
        .join(first, (first.record_id == Record.id) & (first.number == 1))
        .outerjoin(User, User.id == first.user_id)
        .outerjoin(Terminal, Terminal.id == Record.terminal_id)
    )


def verdicts(
    tx: Session, record_ids: Sequence[int], reader: Visit | None
) -> dict[RecordTarget, tuple[Any, str]]:
    """Return the value and the source of each verdict, but for those hidden from the reader."""
    stored = select(
        Verdict.record_id, Verdict.target, _as_text(Verdict.value), _as_text(Verdict.source)
    ).where(db.one_of(tx, Verdict.record_id, record_ids))
    rows = tx.connection().execute(stored).all()
    values = _parsed(text for _, _, text, _ in rows)
    found = {
        (record_id, key): (value, source)
        for (record_id, key, _, source), value in zip(rows, values, strict=True)
    }
    for key, is_hidden in blinding.hidden_verdicts(reader).items() if reader else ():
        hidden = select(Record.id).where(db.one_of(tx, Record.id, record_ids), is_hidden)
        for record_id in tx.scalars(hidden):
            del found[record_id, key]
    return found


def labels_as_text(
    tx: Session, record_ids: Sequence[int], reader: Visit | None
) -> dict[RecordTarget, str]:
    """Return the labels that stand, such as "ann: 7.0 (5.0 to 8.0); fact: 6.5".

    A reader is shown only the facts of a target, until they have answered on it.
    """
    standing = (
        select(Label.record_id, Label.target, Label.user_id, User.name, Label.low, Label.high)
        .add_columns(_as_text(Label.source), _as_text(Label.value))
        .join(Record, STANDING)
        .outerjoin(User, User.id == Label.user_id)
        .where(db.one_of(tx, Record.id, record_ids), (Label.source == Source.FACT) | ~REPLACED)
        .order_by(Label.id)
    )
    labels = tx.connection().execute(standing).all()
    if reader:
        own = (label for label in labels if label.user_id == reader.user.id)
        answered = {(label.record_id, label.target) for label in own if label.source != FACT}
        labels = [
            label
            for label in labels
            if label.source == FACT or (label.record_id, label.target) in answered
        ]
    texts: dict[RecordTarget, str] = {}
    values = _parsed(label[-1] or "null" for label in labels)
    for (record_id, key, _, name, low, high, source, _), value in zip(labels, values, strict=True):
        giver = (source == EXPERT and name) or source
        if value is None:
            value = "taken back" if source == FACT else "cannot tell"
        text = f"{giver}: {value}" if low is None else f"{giver}: {value} ({low} to {high})"
        earlier = texts.get((record_id, key))
        texts[record_id, key] = f"{earlier}; {text}" if earlier else text
    return texts


def _as_text(column: SQLColumnExpression[Any]) -> SQLColumnExpression[str]:
    """Select a column as it is stored, which spares making an object of each value."""
    return cast(column, Text)


def _parsed(json_texts: Iterable[str]) -> list[Any]:
    values: list[Any] = from_json(f"[{','.join(json_texts)}]")
    return values
