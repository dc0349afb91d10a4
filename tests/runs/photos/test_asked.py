"""The web process has the worker read a photo, and nothing of it stays longer than needed."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.errors import Invalid, TooFast, WrongState
from taskbook.services.answers import asked_features
from taskbook.services.runs import photo_reading
from taskbook.spec.pictures import FEATURES
from taskbook.tables import AskedPhoto, PhotoFeatures
from tests.runs.photos.support import digest, jpeg, send
from tests.support import photos
from tests.support.encoder import seem_alive, work, working
from tests.support.site import eventually


def test_the_asker_gets_features_and_maps_and_the_jpeg_is_not_kept(db, site, book, encoder):
    weigh = np.full((2, FEATURES), 7.0)

    with working(db):
        read = photo_reading.read_now(db, book.row(), list(map(jpeg, [0, 1, 0, 2])), weigh)

    assert read == list(map(digest, [0, 1, 0, 2]))
    assert read[1].features.tolist() == photos.features("rust", 1).tolist()
    assert read[1].maps.tolist() == np.full((2, 3, 4), 7.0).tolist()
    assert len(encoder.seen) == 3
    assert not site.rows(AskedPhoto.uuid)


@pytest.mark.sqlite_only
def test_an_asked_photo_goes_before_another_books_backlog(db, site, book, encoder):
    other = site.create_book(**photos.FIELDS, slug="other").row()
    send(book.admin, *range(4))
    seem_alive(db)
    with ThreadPoolExecutor(1) as pool:

        def ask_during_the_first():
            if not encoder.seen:
                pool.submit(photo_reading.read_now, db, other, [jpeg(9)])
                eventually(lambda: site.rows(AskedPhoto.uuid))

        encoder.before_each = ask_during_the_first
        work(db)

    assert encoder.seen.index(digest(9)) == 1


@pytest.mark.sqlite_only
def test_asking_is_refused_with_no_worker_a_damaged_photo_or_a_crowd(db, site, book, encoder):
    row = book.row()
    with pytest.raises(WrongState):
        photo_reading.read_now(db, row, [jpeg(0)])
    with working(db), pytest.raises(Invalid):
        photo_reading.read_now(db, row, [jpeg(0)[:900]])
    assert not site.rows(AskedPhoto.uuid)

    with ThreadPoolExecutor(photo_reading.MOST_WAITING) as pool:
        numbers = range(photo_reading.MOST_WAITING)
        crowd = [pool.submit(photo_reading.read_now, db, row, [jpeg(at)]) for at in numbers]
        eventually(lambda: len(site.rows(AskedPhoto.uuid)) == len(crowd))
        with pytest.raises(TooFast):
            photo_reading.read_now(db, row, [jpeg(50)])
        work(db)

    assert [asker.result() for asker in crowd] == [[digest(at)] for at in numbers]


@pytest.mark.sqlite_only
def test_a_worker_that_has_just_been_killed_is_not_waited_for(db, site, book, monkeypatch):
    monkeypatch.setattr(photo_reading, "LONGEST_UNCLAIMED_SECONDS", 0)
    seem_alive(db)

    with pytest.raises(WrongState, match="taskbook worker"):
        photo_reading.read_now(db, book.row(), [jpeg(0)])

    assert not site.rows(AskedPhoto.uuid)


def test_features_go_after_an_hour_unless_the_photo_became_a_record(db, site, book, encoder):
    row = book.row()
    photo_reading.read_here(db, row, [jpeg(0), jpeg(1)])
    with db.write() as tx:
        tx.execute(update(PhotoFeatures).values(asked_at=clock.now() - timedelta(hours=2)))
    photo_reading.read_here(db, row, [jpeg(2)])
    send(book.admin, 1)
    work(db)

    asked_features.sweep(db, row)

    assert set(site.rows(PhotoFeatures.digest)) == {digest(1), digest(2)}
    assert len(encoder.seen) == 3
