import numpy as np

from taskbook.services.datasets import datasets, stored
from taskbook.services.jobs import pieces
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
