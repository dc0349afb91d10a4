from io import BytesIO

import pytest
from sqlalchemy import func, select, update

from taskbook import clock
from taskbook.errors import NotFound, Unavailable, WrongState
from taskbook.services.jobs import pieces, queue
from taskbook.services.jobs.registry import Lane
from taskbook.tables import LargeValue, Piece
from tests.support import jobs

DATA = bytes(range(256)) * 4


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 7)


class BreakingFile(BytesIO):
    """Raises an error once most of it has been read."""

    def __init__(self, error):
        super().__init__(DATA)
        self.error = error

    def read(self, size):
        if self.tell() > 900:
            raise self.error
        return super().read(size)


def kept(db, data, book_id=None):
    value_id = pieces.write(db, BytesIO(data), book_id)
    with db.write() as tx:
        pieces.keep(tx, value_id)
    return value_id


def whole(db, value_id):
    with db.read() as tx:
        return pieces.whole(tx, value_id)


def stored_bytes(db):
    with db.read() as tx:
        return tx.scalar(select(func.sum(func.length(Piece.data)))) or 0


def sweep_as_the_worker(db, minutes_later=0):
    with db.write() as tx:
        if minutes_later:
            long_ago = clock.now() - minutes_later / 10 * pieces.ABANDONED_AFTER
            tx.execute(update(LargeValue).values(written_at=long_ago))
    queue.add_due(db)
    jobs.do_ready(db, Lane.ANALYSIS)


def test_a_value_can_be_read_from_when_it_is_kept_until_it_is_dropped(db):
    value_id = pieces.write(db, BytesIO(DATA), None)
    with pytest.raises(NotFound):
        whole(db, value_id)

    with db.write() as tx:
        pieces.keep(tx, value_id)
    assert whole(db, value_id) == DATA
    assert whole(db, kept(db, b"")) == b""

    with db.read() as earlier:
        reading = pieces.read(earlier, value_id)
        first = next(reading)
        with db.write() as tx:
            pieces.drop(tx, value_id)
        with pytest.raises(NotFound):
            whole(db, value_id)
        sweep_as_the_worker(db)
        assert first + b"".join(reading) == DATA
    assert stored_bytes(db) == 0


def test_what_a_dead_writer_left_is_swept_but_not_while_it_may_be_alive(db):
    other_id = kept(db, b"other")
    slow_id = pieces.write(db, BytesIO(b"slow"), None)
    with pytest.raises(SystemExit):
        pieces.write(db, BreakingFile(SystemExit()), None)

    sweep_as_the_worker(db)
    assert stored_bytes(db) > len(b"other" + b"slow")

    sweep_as_the_worker(db, minutes_later=11)
    assert stored_bytes(db) == len(b"other")
    assert whole(db, other_id) == b"other"
    assert kept(db, b"new") > slow_id
    with pytest.raises(WrongState, match="discarded"), db.write() as tx:
        pieces.keep(tx, slow_id)


def test_a_value_that_fills_the_disk_gives_its_room_back(db):
    with pytest.raises(Unavailable):
        pieces.write(db, BreakingFile(Unavailable("The disk is full.")), None)

    assert stored_bytes(db) == 0


def test_an_erasure_takes_what_has_no_owner(db, book):
    book_id = book.row().id
    kept(db, b"kept", book_id)
    pieces.write(db, BytesIO(b"another's"), None)
    pieces.write(db, BytesIO(DATA), book_id)

    with db.write() as tx:
        pieces.drop(tx, pieces.add(tx, DATA, book_id), pieces.add(tx, DATA, None))
        assert pieces.drop_loose(tx, book_id)
    pieces.sweep(db)

    assert stored_bytes(db) == len(b"kept" + b"another's")
