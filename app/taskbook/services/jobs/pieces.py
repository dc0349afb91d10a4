"""The store of large values, which holds up no writer and needs no row to be large.

`write` stores a value that nobody sees. The transaction that gives it an owner calls `keep`, and
the one that takes its owner away calls `drop`. `sweep` deletes what was dropped or never kept.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from io import BytesIO
from typing import IO

from sqlalchemy import ColumnElement, delete, func, insert, select, text, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import NotFound, Unavailable, WrongState
from taskbook.services.jobs import registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.tables import LargeValue, Piece, ValueState

JOB = "pieces"
ITEM = 0
PIECE_BYTES = 64 * 1024
PIECES_AT_ONCE = 32
# The writer of a value that has not grown for this long is taken to be dead.
ABANDONED_AFTER = timedelta(minutes=10)
RETRY_AFTER = (timedelta(seconds=10), timedelta(minutes=10))
GONE = "The data are no longer stored."

# Word for word as in the index, or neither database would use that.
_IS_LOOSE = text("state <> 'kept'")


def write(db: Database, file: IO[bytes], book_id: int | None) -> int:
    """Store a whole seekable file in short transactions, and return the id to `keep`."""
    with db.write() as tx:
        value_id, starts = _begin(tx, file, book_id)
    try:
        slicing.work_through(db, starts, partial(_add_pieces, value_id=value_id, file=file))
    except Unavailable:
        # Its pieces may be what has filled the disk.
        with suppress(Unavailable):
            with db.write() as tx:
                drop(tx, value_id)
            sweep(db)
        raise
    return value_id


def add(tx: Session, data: bytes, book_id: int | None) -> int:
    """Store and keep a value in this one transaction, and return its id. Other writers wait."""
    file = BytesIO(data)
    value_id, starts = _begin(tx, file, book_id)
    _add_pieces(tx, starts, value_id, file)
    keep(tx, value_id)
    return value_id


def _begin(tx: Session, file: IO[bytes], book_id: int | None) -> tuple[int, range]:
    """Return the id of a new value, and where each of its pieces starts."""
    size = file.seek(0, os.SEEK_END)
    new = insert(LargeValue).values(book_id=book_id, state=ValueState.WRITING, size=size)
    return tx.scalars(new.returning(LargeValue.id)).one(), range(0, size, PIECE_BYTES)


def _add_pieces(tx: Session, starts: Sequence[int], value_id: int, file: IO[bytes]) -> None:
    _go_on(tx, value_id, ValueState.WRITING)
    for start in starts:
        file.seek(start)
        piece = {"value_id": value_id, "start": start, "data": file.read(PIECE_BYTES)}
        tx.connection().execute(insert(Piece), piece)


def keep(tx: Session, value_id: int) -> None:
    """Make a written value readable, or refuse if it has been dropped meanwhile."""
    _go_on(tx, value_id, ValueState.KEPT)


def _go_on(tx: Session, value_id: int, state: ValueState) -> None:
    being_written = update(LargeValue).filter_by(id=value_id, state=ValueState.WRITING)
    changing = being_written.values(state=state, written_at=clock.now())
    if tx.scalar(changing.returning(LargeValue.id)) is None:
        raise WrongState("The data were discarded while they were being stored. Try again.")


def read(tx: Session, value_id: int, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Yield a kept value's bytes in order, a few pieces in memory at a time, while `tx` lasts."""
    size = tx.scalar(select(LargeValue.size).filter_by(id=value_id, state=ValueState.KEPT))
    if size is None:
        raise NotFound(GONE)
    stop = size if stop is None else min(stop, size)
    its_pieces = select(Piece.start, Piece.data).filter_by(value_id=value_id)
    while start < stop:
        first = (
            select(func.max(Piece.start)).filter_by(value_id=value_id).where(Piece.start <= start)
        )
        wanted = its_pieces.where(Piece.start >= first.scalar_subquery(), Piece.start < stop)
        some = tx.execute(wanted.order_by(Piece.start).limit(PIECES_AT_ONCE)).all()
        # A write on PostgreSQL sees what others delete meanwhile.
        if not some or some[0].start + len(some[0].data) <= start:
            raise NotFound(GONE)
        for begins_at, data in some:
            yield data[start - begins_at : stop - begins_at]
            start = begins_at + len(data)


def part(tx: Session, value_id: int, start: int, stop: int | None) -> bytes:
    """Return a stretch of a kept value."""
    joined = BytesIO()
    joined.writelines(read(tx, value_id, start, stop))
    return joined.getvalue()


def whole(tx: Session, value_id: int) -> bytes:
    """Return a kept value."""
    return part(tx, value_id, 0, None)


def drop(tx: Session, *value_ids: int) -> None:
    """Make values unreadable now, and leave their pieces to `sweep`."""
    dropping = update(LargeValue).where(LargeValue.id.in_(value_ids))
    tx.execute(dropping.values(state=ValueState.DROPPED))


def drop_loose(tx: Session, book_id: int) -> bool:
    """Drop what has no owner and may hold the book's subjects. Return True if there is any.

    Its writers are refused.
    """
    is_dropped = LargeValue.state == ValueState.DROPPED
    may_hold = (LargeValue.book_id == book_id) | (LargeValue.book_id.is_(None) & is_dropped)
    loose = select(LargeValue.id).where(_IS_LOOSE, may_hold).order_by(LargeValue.id)
    value_ids = tx.scalars(loose.with_for_update()).all()
    drop(tx, *value_ids)
    return bool(value_ids)


def _is_waste() -> ColumnElement[bool]:
    is_abandoned = LargeValue.written_at < clock.now() - ABANDONED_AFTER
    return (LargeValue.state == ValueState.DROPPED) | is_abandoned


def _waste(tx: Session) -> Sequence[int]:
    return tx.scalars(select(LargeValue.id).where(_IS_LOOSE, _is_waste())).all()


@registry.register(
    JOB,
    Lane.ANALYSIS,
    retry_after=RETRY_AFTER,
    find_due=lambda tx: [ITEM] if _waste(tx) else [],
    on_failure=lambda tx, item_id, cause: None,  # It is due again.
)
def _sweep_as_job(db: Database, item_id: int) -> None:
    sweep(db)


def sweep(db: Database) -> None:
    """Delete, in short transactions, the values that were dropped or whose writer has died."""
    with db.read() as tx:
        value_ids = _waste(tx)
    for value_id in value_ids:
        with db.write() as tx:
            still_waste = update(LargeValue).filter_by(id=value_id).where(_IS_LOOSE, _is_waste())
            if not tx.scalar(still_waste.values(state=ValueState.DROPPED).returning(LargeValue.id)):
                continue
            its_pieces = select(Piece.start).filter_by(value_id=value_id)
            starts = tx.scalars(its_pieces.order_by(Piece.start)).all()
        slicing.work_through(db, starts, partial(_delete_pieces, value_id=value_id))
        with db.write() as tx:
            _delete(tx, value_id)


def _delete_pieces(tx: Session, starts: Sequence[int], value_id: int) -> None:
    # The value is locked first, as by an erasure, or the two could deadlock over its pieces.
    tx.execute(select(LargeValue.id).filter_by(id=value_id).with_for_update())
    tx.execute(delete(Piece).filter_by(value_id=value_id).where(Piece.start <= starts[-1]))


def _delete(tx: Session, value_id: int) -> None:
    tx.execute(delete(Piece).filter_by(value_id=value_id))
    tx.execute(delete(LargeValue).filter_by(id=value_id))
