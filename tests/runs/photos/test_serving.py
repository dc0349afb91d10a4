"""While a model of photos serves, its photos are read and watched."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.services.answers import asked_features, drift, log
from taskbook.services.records import photo_features
from taskbook.services.runs import serving, stored_photos
from taskbook.tables import PhotoFeatures
from tests.runs.photos.support import digest, labelled, leaf
from tests.support import photos
from tests.support.encoder import work
from tests.support.samples import train_here
from tests.support.site import new_record

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def trained(book, encoder):
    book.fill(labelled(range(45)))
    assert train_here(book)["status"] == "finished"
    return book


def ready_for(db):
    with db.read() as tx:
        return stored_photos.book_to_be_ready_for(tx)


def test_the_encoder_is_not_kept_ready_for_a_book_with_no_model(db, book, encoder):
    book.fill(labelled(range(2)))
    work(db)

    assert ready_for(db) is None


def test_photos_are_read_for_the_serving_model_though_the_book_has_moved_on(db, trained, encoder):
    ph = {"key": "ph", "type": "number", "min": 0, "max": 14}
    trained.publish(parameters=[ph], context=photos.FIELDS["parameters"])
    trained.admin.submit(new_record(leaf(50) | {"ph": 6}, version=2))

    work(db)

    assert encoder.seen[45:] == [digest(50)]
    assert ready_for(db) == trained.row().id


def test_asked_photos_are_watched_for_drift_and_kept_only_for_that(db, site, trained, monkeypatch):
    monkeypatch.setattr(drift, "MOST_CASES", 30)
    row = trained.row()

    def drifted_after(asked):
        with db.write() as tx:
            served = serving.served(tx, row)
            for photo in asked:
                photo_features.store(tx, row.id, photo, photo.features, asked_at=clock.now())
                [answer] = served.answer([{"leaf": photo}], explain=False)
                log.add(tx, row, [log.AnsweredCase({"leaf": photo}, answer)])
            return drift.measure(tx, row, served.run_id).parameters

    usual = [photos.encoded(photos.kind_of(at), at) for at in range(100, 130)]
    strange = [photos.encoded(photos.STRANGE, at) for at in range(30)]
    assert drifted_after(usual) == []
    assert drifted_after(strange) == ["leaf"]

    with db.write() as tx:
        asked = update(PhotoFeatures).where(PhotoFeatures.asked_at.is_not(None))
        tx.execute(asked.values(asked_at=clock.now() - timedelta(hours=2)))
    asked_features.sweep(db, row)
    assert set(site.rows(PhotoFeatures.digest)) == {*strange, *map(digest, range(45))}
