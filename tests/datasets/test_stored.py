from contextlib import closing

import numpy as np
from sqlalchemy import text

from taskbook.db import Database
from taskbook.services.datasets import datasets, stored
from taskbook.services.jobs import pieces
from taskbook.tables import Run
from tests.admin.test_migrate import (
    RELEASED_RICH,
    copy_of_fixture,
    copy_rows,
    create_released_tables,
    unmigrated,
)
from tests.support.samples import soil_rows, train_here


def test_a_dataset_in_pieces_is_the_same_whole_in_slices_and_as_a_download(site, book, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100)
    book.fill(soil_rows(30))
    train_here(book)
    admin = site.visitor("admin")
    at_once = admin.get("/books/soil/training/1/dataset").text
    monkeypatch.setattr(stored, "ROWS_AT_ONCE", 7)

    with site.db.read() as tx:
        data = datasets.freeze(tx, book.row())
        assert datasets.frozen(tx, 1).to_bytes() == data.to_bytes()
        assert np.array_equal(np.vstack([part.x for part in stored.in_slices(tx, 1)]), data.x)
    assert admin.get("/books/soil/training/1/dataset").text == at_once
    assert len(at_once.splitlines()) == 31
    assert admin.get("/books/soil/training/2/dataset").status_code == 404


def test_a_released_dataset_of_several_pieces_is_carried_forward(settings, tmp_path):
    released = copy_of_fixture(RELEASED_RICH, tmp_path / "released")
    data = np.random.default_rng(0).bytes(150_000)
    with unmigrated(released) as db, db.write() as tx:
        tx.execute(text("UPDATE datasets SET data = :data WHERE run_id = 1"), {"data": data})
        if settings.database_url:
            with unmigrated(settings) as postgresql, postgresql.write() as target:
                create_released_tables(target)
                copy_rows(tx, target)

    with (
        closing(Database.open(settings if settings.database_url else released)) as db,
        db.read() as tx,
    ):
        assert pieces.whole(tx, stored.row_of(tx, 1).whole_id) == data
        assert tx.get_one(Run, 1).spared
