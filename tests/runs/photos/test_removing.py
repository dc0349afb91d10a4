"""Features go with the last record that uses them, and come back with it."""

from contextlib import closing

import pytest
from sqlalchemy import select

from taskbook.db import Database
from taskbook.services.admin.backups import copying
from taskbook.services.runs import photo_reading
from taskbook.settings import Settings
from taskbook.tables import PhotoFeatures
from tests.runs.photos.support import digest, jpeg, leaf, send
from tests.support import erasing, photos, zips
from tests.support.encoder import work
from tests.support.site import new_record


@pytest.fixture
def plots(site):
    return site.create_book(**photos.FIELDS, context=[{"key": "plot", "type": "subject"}])


def enter(book, plot, *numbers):
    book.admin.submit(*(new_record(leaf(number) | {"plot": plot}) for number in numbers))


def test_erasure_leaves_only_the_features_of_other_subjects(db, site, plots, encoder):
    enter(plots, "Hillside", 0, 1)
    enter(plots, "Valley", 1, 2)
    work(db)
    photo_reading.read_here(db, plots.row(), [jpeg(3)])

    erasing.erase(plots, "Hillside")

    assert set(site.rows(PhotoFeatures.digest)) == {digest(1), digest(2)}
    assert not erasing.found_in(db, digest(0), digest(3))


def test_a_photo_erased_while_it_is_encoded_leaves_no_features(db, site, plots, encoder):
    enter(plots, "Hillside", 0)
    encoder.before_each = lambda: erasing.erase(plots, "Hillside")

    work(db)

    assert encoder.seen == [digest(0)]
    assert not site.rows(PhotoFeatures.digest)


def test_undoing_an_import_takes_the_features_that_only_it_used(db, site, encoder):
    def load(*numbers):
        return zips.load(site, {f"{photos.kind_of(at)}/{at}.jpg": jpeg(at) for at in numbers})

    load(0, 1)
    second = load(2, 3)
    work(db)

    site.visitor("admin").submit(f"/imports/{second.id}/undo").raise_for_status()
    work(db)
    assert set(site.rows(PhotoFeatures.digest)) == {digest(0), digest(1)}

    load(2, 3)
    work(db)
    assert set(site.rows(PhotoFeatures.digest)) == set(map(digest, range(4)))


@pytest.mark.sqlite_only
def test_a_restored_server_keeps_the_features_and_reads_the_rest(db, book, encoder, tmp_path):
    send(book.admin, 0)
    work(db)
    send(book.admin, 1)
    copying.make(db, tmp_path / "all.zip")
    elsewhere = Settings(data=tmp_path / "elsewhere", database_url=None)
    copying.restore(elsewhere, tmp_path / "all.zip")

    with closing(Database.open(elsewhere)) as restored:
        work(restored)
        with restored.read() as tx:
            assert set(tx.scalars(select(PhotoFeatures.digest))) == {digest(0), digest(1)}

    assert encoder.seen == [digest(0), digest(1)]
