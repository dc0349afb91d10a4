"""Storing a run's dataset in pieces, reading parts of it, and letting it go."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO

import numpy as np
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import NotFound
from taskbook.methods.arrays import Ints
from taskbook.model import archive, coding
from taskbook.model.dataset import Dataset
from taskbook.services.jobs import pieces
from taskbook.spec import Spec
from taskbook.tables import FormerDataset, Run, StoredDataset

# As many codes as a page can afford to search.
SAMPLED_VALUES = 200_000
ROWS_AT_ONCE = 2000


def write(db: Database, run: Run, data: Dataset) -> StoredDataset:
    """Write a dataset in short transactions, and return the row to `keep`."""
    ids = [pieces.write(db, BytesIO(file), run.book_id) for file in _files(data)]
    return StoredDataset(run_id=run.id, whole_id=ids[0], sample_id=ids[-1])


def keep(tx: Session, written: StoredDataset) -> None:
    """Make a written dataset its run's, in place of any other, unless that has been let go."""
    for value_id in written.value_ids:
        pieces.keep(tx, value_id)
    _put(tx, written)


def add(tx: Session, run: Run, data: Dataset) -> None:
    """Like `write` and `keep`, but in this one transaction. Other writers wait."""
    ids = [pieces.add(tx, file, run.book_id) for file in _files(data)]
    _put(tx, StoredDataset(run_id=run.id, whole_id=ids[0], sample_id=ids[-1]))


def _put(tx: Session, new: StoredDataset) -> None:
    if tx.get(FormerDataset, new.run_id):
        pieces.drop(tx, *new.value_ids)
        return
    if old := tx.get(StoredDataset, new.run_id):
        pieces.drop(tx, *old.value_ids)
    tx.merge(new)
    tx.flush()


def _files(data: Dataset) -> Iterator[bytes]:
    """Yield the dataset's file and then, if it is large, that of its sample."""
    yield data.to_bytes()
    if data.x.size > SAMPLED_VALUES:
        yield sample_of(data).to_bytes()


def sample_of(data: Dataset) -> Dataset:
    """Return as many random rows as a page can afford to search."""
    data = _without_photos(data)
    most_rows = SAMPLED_VALUES // data.x.shape[1]
    return data[np.random.default_rng(0).permutation(len(data))[:most_rows]]


def _without_photos(data: Dataset) -> Dataset:
    """Drop the photos, if there are other parameters. Their features would crowd out the rows."""
    spec = data.spec
    others = [field for field in spec.parameters if field not in spec.photo_parameters]
    if not others or not spec.photo_parameters:
        return data
    order = [key for key, field in spec.entered.items() if field in others]
    narrow = Spec(parameters=others, targets=spec.targets, order=order)
    x = data.x[:, ~coding.is_of_a_photo(spec)]
    return replace(data.with_header(spec=narrow, photo_encoder=None), x=x)


def in_slices(tx: Session, run_id: int) -> Iterator[Dataset]:
    """Yield a run's dataset a few rows at a time. An empty one is yielded once."""
    file = _file(tx, run_id)
    for start in range(0, max(file.length_of("record_id"), 1), ROWS_AT_ONCE):
        yield Dataset.from_file(file, slice(start, start + ROWS_AT_ONCE))


def record_ids(tx: Session, run_id: int) -> Ints:
    """Return the ids of the records in a run's dataset, also if that has been let go."""
    if former := tx.get(FormerDataset, run_id):
        return np.frombuffer(zlib.decompress(former.record_ids), "<i8").cumsum()
    return _file(tx, run_id).array("record_id")


def former(tx: Session, run_id: int) -> FormerDataset:
    """Return what is to be remembered of a run's dataset when it is let go."""
    steps = np.diff(np.unique(record_ids(tx, run_id)), prepend=0).astype("<i8")
    return FormerDataset(run_id=run_id, record_ids=zlib.compress(steps.tobytes()))


def let_go(tx: Session, remembered: FormerDataset) -> None:
    """Put this in the place of its run's dataset, whose pieces are left to `pieces.sweep`."""
    if row := tx.get(StoredDataset, remembered.run_id):
        pieces.drop(tx, *row.value_ids)
        tx.delete(row)
        tx.add(remembered)


def _file(tx: Session, run_id: int) -> archive.File:
    return archive.File(partial(pieces.part, tx, row_of(tx, run_id).whole_id))


def row_of(tx: Session, run_id: int) -> StoredDataset:
    """Return where a run's dataset is stored, or refuse."""
    if row := tx.get(StoredDataset, run_id):
        return row
    if tx.get(FormerDataset, run_id):
        raise NotFound("That run's dataset was deleted, to make room for newer runs.")
    raise NotFound("That run has no dataset yet.")
