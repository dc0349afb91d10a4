"""A book's records in the table's order: a page of them, all their ids, or their number."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, and_, asc, desc, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import usable
from taskbook.services.records import blocks, filtering, sort_keys
from taskbook.services.records.blocks import Bound
from taskbook.services.records.filtering import Hidden, Sight
from taskbook.services.records.queries import OF_A_FIELD, OwnColumn, TableQuery
from taskbook.spec import Field, Values
from taskbook.tables import IDS_A_BLOCK, Book, Prediction, Record, Revision, Verdict

PAGE = 50
# Blocks that are read for each row wanted: at first, and if a filter leaves too few in those.
BLOCKS_A_ROW = (1.05, 4)


@dataclass(frozen=True)
class ListedRecord:
    """A record with its current values, and by target its verdicts and predictions."""

    record: Record
    values: Values
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    predictions: dict[str, Prediction] = field(default_factory=dict)


def page(tx: Session, sight: Sight, query: TableQuery) -> tuple[list[ListedRecord], bool]:
    """Return a page of records, and whether another follows."""
    skipped = (query.page - 1) * PAGE
    first_ids = _first_by_blocks(tx, sight, query, skipped + PAGE + 1)
    if first_ids is None:
        ids = tx.scalars(in_order(tx, sight, query).offset(skipped).limit(PAGE + 1)).all()
    else:
        ids = first_ids[skipped:]
    return with_ids(tx, sight, ids[:PAGE]), len(ids) > PAGE


def among(
    tx: Session, book: Book, record_ids: Collection[int], hidden: Hidden
) -> list[ListedRecord]:
    """Return those of a few records that are in the book, newest first."""
    records, _ = page(tx, Sight(book, hidden, record_ids), TableQuery())
    return records


def count(tx: Session, sight: Sight, query: TableQuery) -> int:
    """Return how many records the table lists on all its pages."""
    listed = in_order(tx, sight, query).order_by(None).with_only_columns(func.count())
    return tx.execute(listed).scalar_one()


def in_order(tx: Session, sight: Sight, query: TableQuery) -> Select[int]:
    """Select the ids of all that match. Sorting by error leaves out those with no prediction."""
    book = sight.book
    records = filtering.matching(tx, sight, query)
    direction = asc if query.ascending else desc
    if query.sort == OwnColumn.ERROR:
        on_first_target = and_(
            Prediction.record_id == Record.id,
            Prediction.is_shown(book.id),
            Prediction.target == book.spec.targets[0].key,
        )
        predicted = records.join(Prediction, on_first_target)
        return predicted.order_by(direction(Prediction.miss), direction(Prediction.record_id))
    if sorted_by := _sorted_by(sight, query):
        key = sort_keys.in_sql(tx, sorted_by, sight.column(tx, sorted_by))
        return records.order_by(direction(key).nulls_last(), direction(Record.id))
    return records.order_by(direction(Record.entered_at), direction(Record.id))


def _sorted_by(sight: Sight, query: TableQuery) -> Field | None:
    is_by_field = query.sort.startswith(OF_A_FIELD)
    return sight.field(query.sort.removeprefix(OF_A_FIELD)) if is_by_field else None


def _first_by_blocks(tx: Session, sight: Sight, query: TableQuery, wanted: int) -> list[int] | None:
    """Return the first ids in a field's order from the likeliest blocks, if no other can matter."""
    sorted_by = _sorted_by(sight, query)
    if not (sorted_by and blocks.can_bound(sorted_by) and blocks.is_large(tx, sight.book)):
        return None
    bounds, outdated = blocks.bounds(tx, sight.book, sorted_by, query.ascending)
    for blocks_a_row in BLOCKS_A_ROW:
        read = round(blocks_a_row * wanted)
        numbers = [*outdated, *(bound.number for bound in bounds[:read])]
        if len(numbers) > blocks.LARGEST_SHARE_READ * blocks.count(tx, sight.book):
            break
        rows = _first_in(tx, sight, query, sorted_by, numbers, wanted)
        if len(rows) == wanted:
            last_id, last_key = rows[-1]
            last = Bound(last_key, last_id // IDS_A_BLOCK)
            unread = bounds[read : read + 1]
            if not unread or (last < unread[0] if query.ascending else last > unread[0]):
                return [record_id for record_id, _ in rows]
    return None


def _first_in(
    tx: Session, sight: Sight, query: TableQuery, by: Field, numbers: list[int], wanted: int
) -> list[tuple[int, Any]]:
    """Return the id and the sort key of the first records in these blocks that have a value."""
    key = sort_keys.in_sql(tx, by, sight.column(tx, by))
    direction = asc if query.ascending else desc
    records = filtering.matching(tx, sight, query, blocks.holding(tx, sight.book, numbers))
    first = records.add_columns(key).order_by(direction(key).nulls_last(), direction(Record.id))
    rows = tx.execute(first.limit(wanted))
    return [(record_id, its_key) for record_id, its_key in rows if its_key is not None]


def with_ids(tx: Session, sight: Sight, record_ids: Sequence[int]) -> list[ListedRecord]:
    """Return these records, in this order."""
    is_listed = db.one_of(tx, Record.id, record_ids)
    current = select(Record, Revision.values).join(Revision, usable.CURRENT_REVISION)
    by_id = {
        record.id: ListedRecord(record, values)
        for record, values in tx.execute(current.where(is_listed))
    }
    for verdict in tx.scalars(select(Verdict).where(db.one_of(tx, Verdict.record_id, by_id))):
        by_id[verdict.record_id].verdicts[verdict.target] = verdict
    for key, is_hidden in sight.hidden.items():
        for record_id in tx.scalars(select(Record.id).where(is_listed, is_hidden)):
            by_id[record_id].verdicts.pop(key, None)
    shown = select(Prediction).where(
        Prediction.is_shown(sight.book.id), db.one_of(tx, Prediction.record_id, by_id)
    )
    for prediction in tx.scalars(shown):
        listed = by_id[prediction.record_id]
        # Where there is no verdict yet, a prediction would sway the experts.
        if prediction.target in listed.verdicts:
            listed.predictions[prediction.target] = prediction
    return [by_id[record_id] for record_id in record_ids if record_id in by_id]
