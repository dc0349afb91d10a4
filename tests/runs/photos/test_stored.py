"""The worker encodes each stored picture once, and runs train on nothing less."""

import numpy as np
import pytest
from sqlalchemy import delete, update

from taskbook.services.datasets import datasets
from taskbook.services.insights.health import checks as health_checks
from taskbook.services.jobs import leases
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import schedule, stored_photos
from taskbook.tables import Alert, Job, PhotoFeatures, Record, StoredPhoto, UnreadPhoto
from taskbook.worker import checks
from taskbook.worker.watching import Watch
from tests.runs.photos.support import digest, labelled, leaf, notice, send
from tests.support import jobs, photos
from tests.support.encoder import work, working
from tests.support.site import new_record

PH = {"key": "ph", "type": "number", "min": 0, "max": 14, "required": False}
LEAF = {"key": "leaf", "type": "photo"}


def frozen(book):
    row = book.row()
    with book.site.db.read() as tx:
        return datasets.freeze(tx, row)


def test_each_picture_is_encoded_once_however_it_arrives(db, site, terminal, encoder):
    first, _, _ = send(terminal, 0, 1, 1)
    work(db)
    send(terminal, 0)
    terminal.correct(first, leaf(2))
    work(db)

    assert sorted(encoder.seen) == sorted(map(digest, range(3)))
    assert not site.rows(UnreadPhoto.digest)
    Watch(db, checks.read_photos)()
    assert not site.rows(Job.kind)


def test_terminals_hear_of_each_record_that_gains_features(db, site, terminal, encoder):
    send(terminal, 0, 0)
    assert site.rows(Record.changed_in) == [None, None]

    work(db)

    assert all(site.rows(Record.changed_in))


def test_a_context_photo_is_encoded_only_once_it_becomes_a_parameter(db, site, encoder):
    label = {"key": "label", "type": "photo", "required": False}
    book = site.create_book(parameters=[PH], context=[LEAF, label])
    book.admin.submit(new_record(leaf(0) | leaf(1, "label")))
    work(db)
    assert encoder.seen == []

    book.publish(parameters=[PH, LEAF], context=[label])
    work(db)
    assert encoder.seen == [digest(0)]

    book.publish(parameters=[PH, LEAF, label], context=[])
    work(db)
    assert encoder.seen == [digest(0), digest(1)]


@pytest.mark.sqlite_only
def test_a_killed_job_goes_on_where_it_stopped_and_pages_say_how_far(db, site, book, encoder):
    send(book.admin, *range(20))

    def die_after_twelve():
        if len(encoder.seen) == 12:
            raise MemoryError

    encoder.before_each = die_after_twelve
    with pytest.raises(MemoryError):
        work(db)
    assert (notice(book).done, notice(book).total) == (12, 20)
    assert str(notice(book)) in site.visitor("admin").read(f"{book.path}/records")
    assert str(notice(book)) in site.visitor("admin").read("/status")

    encoder.before_each = lambda: None
    jobs.let_leases_lapse(db)
    with db.write() as tx:
        leases.reclaim_lapsed(tx, Lane.PHOTOS)
    jobs.skip_waits(db)
    work(db)

    assert len(encoder.seen) == 20
    assert notice(book) is None


@pytest.mark.sqlite_only
def test_a_long_backlog_lets_another_book_have_its_turn(db, site, book, encoder):
    other = site.create_book(**photos.FIELDS, slug="other")
    send(book.admin, *range(stored_photos.PHOTOS_A_TURN + 2))
    send(other.admin, 50)

    work(db)

    assert encoder.seen.index(digest(50)) == stored_photos.PHOTOS_A_TURN


def test_a_damaged_photo_is_named_and_counts_as_unknown(db, site, book, terminal, encoder):
    book.fill(labelled(range(2)))
    [record] = book.fill([(leaf(2), {"stress": "rust"})])
    with db.write() as tx:
        cut_short = update(StoredPhoto).filter_by(digest=digest(2))
        tx.execute(cut_short.values(jpeg=photos.jpeg("rust")[:900]))

    work(db)

    assert np.isnan(frozen(book).x[:, 0]).tolist().count(True) == 1
    assert len(frozen(book)) == 3
    assert [alert.code for alert in site.rows(Alert.message)] == ["photo_undecodable"]
    assert record["id"] in site.visitor("admin").get(f"{book.path}/photo-reading").text
    assert record["id"] not in book.visitor("vi", "viewer").get(f"{book.path}/photo-reading").text


@pytest.mark.sqlite_only
def test_no_dataset_takes_an_unread_photo_for_unknown_and_the_schedule_waits(db, book, encoder):
    book.fill(labelled(range(3)))
    work(db)
    book.fill(labelled([3]))
    row = book.row()

    assert len(frozen(book)) == 3
    with db.read() as tx:
        assert schedule.must_wait(tx, row)
    work(db)
    assert frozen(book).x[-1].tolist() == photos.features("healthy", 3).tolist()
    with db.read() as tx:
        assert not schedule.must_wait(tx, row)


def test_with_no_worker_a_run_encodes_just_its_own_new_photos(db, book, encoder):
    book.fill(labelled(range(3)))
    send(book.admin, 9)
    stages = []

    stored_photos.read_for_run(db, book.row().id, stages.append)
    book.fill(labelled([3]))
    stored_photos.read_for_run(db, book.row().id, stages.append)

    assert sorted(encoder.seen) == sorted(map(digest, range(4)))
    assert (stages[0].done, stages[0].total) == (1, 3)


@pytest.mark.sqlite_only
def test_a_run_has_the_worker_remake_features_that_were_lost(db, book, encoder):
    book.fill(labelled(range(3)))
    work(db)
    with db.write() as tx:
        tx.execute(delete(PhotoFeatures))

    with working(db):
        stored_photos.read_for_run(db, book.row().id, lambda stage: None)

    assert len(frozen(book)) == 3


@pytest.mark.sqlite_only
def test_data_health_tells_photos_apart_before_any_is_read(db, site, book):
    book.fill([*labelled(range(6)), (leaf(0), {"stress": "rust"})])
    row = book.row()

    with db.read() as tx:
        health = health_checks.compute(tx, row)

    assert (health.copies, health.contradicted) == (0, 2)
    assert health.distributions[-1].gap_share == 0
    assert health.distributions[-1].remark.photos == 6
    jobs.do(db, health.kind, row.id)
    site.visitor("admin").read(f"{book.path}/records/health")
