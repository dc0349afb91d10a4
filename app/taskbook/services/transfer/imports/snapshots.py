"""What each imported file said: a digest of every cell, and the record of every row."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import BytesIO
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.jobs import pieces
from taskbook.services.transfer.imports import digests
from taskbook.services.transfer.imports.alignment import Mask
from taskbook.services.transfer.imports.digests import NOWHERE, Cells, Digests, Positions
from taskbook.tables import Book, Contents, Import, ImportStatus, StoredSnapshot

NO_RECORD = 0
# Of the earlier files that a later one holds whole, so many keep their snapshots.
SUPERSEDED_KEPT = 5


@dataclass(frozen=True)
class Snapshot:
    """One file's rows. Its cells are read only when they are needed."""

    contents: Contents
    keys: Sequence[str]
    record_ids: Positions
    references: Digests
    stamps: Digests  # Of an export's rows.
    read_cells: Callable[[], Cells]
    import_id: int = 0  # 0 if the rows came in no import, or are yet to.
    file_name: str = ""
    is_undone: bool = False

    @classmethod
    def of(
        cls,
        contents: Contents,
        columns: Mapping[str, Sequence[Any]],
        references: Sequence[str | None],
        stamps: Sequence[str | None] = (),
    ) -> Self:
        """Return the snapshot of checked values whose records are still to be found."""
        cells = {key: digests.of_values(values) for key, values in columns.items()}
        return cls(
            contents,
            list(cells),
            np.full(len(references), NO_RECORD),
            digests.of_values(references),
            digests.of_values(stamps) if stamps else np.zeros(len(references), np.uint64),
            lambda: cells,
        )

    def __len__(self) -> int:
        return len(self.record_ids)

    @cached_property
    def cells(self) -> Cells:
        return self.read_cells()

    def only(self, is_kept: Mask) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            record_ids=self.record_ids[is_kept],
            references=self.references[is_kept],
            stamps=self.stamps[is_kept],
            read_cells=lambda: {key: column[is_kept] for key, column in self.cells.items()},
        )

    def locate(self, record_ids: Positions, references: Digests) -> Positions:
        """Return the positions of the rows about these records, or NOWHERE.

        A result belongs to its reference, whichever record had that at the time.
        """
        by_record = digests.locate(record_ids, self.record_ids)
        if self.contents is not Contents.RESULTS:
            return by_record
        by_reference = digests.locate(references, self.references)
        by_record[np.isin(by_record, by_reference)] = NOWHERE
        return np.where(by_reference == NOWHERE, by_record, by_reference)


class Written(NamedTuple):
    """A snapshot whose large values wait to be kept."""

    import_id: int
    contents: Contents
    rows_id: int
    cells_id: int


def editions(tx: Session, book: Book) -> dict[int, int]:
    """Return, by import, a number that changes whenever its snapshot does."""
    its_own = select(Import.id, StoredSnapshot.rows_id).join(StoredSnapshot)
    return dict(tx.execute(its_own.where(Import.book_id == book.id)).all())


def stored(tx: Session, book: Book, but: Collection[int] = ()) -> list[Snapshot]:
    """Return the snapshots of a book's imports, newest first. Their cells are read through `tx`."""
    newest_first = (
        select(Import.id, Import.file_name, Import.status, StoredSnapshot)
        .join(StoredSnapshot)
        .where(Import.book_id == book.id, Import.id.not_in(but))
        .order_by(Import.id.desc())
    )
    snapshots = []
    for import_id, file_name, status, row in tx.execute(newest_first).all():
        arrays = load(pieces.whole(tx, row.rows_id))
        keys = json.loads(arrays["keys"].tobytes())
        snapshots.append(
            Snapshot(
                row.contents,
                keys,
                arrays["record_ids"],
                arrays["references"],
                arrays["stamps"],
                partial(_read_cells, tx, row.cells_id, keys),
                import_id,
                file_name,
                is_undone=status in (ImportStatus.UNDOING, ImportStatus.UNDONE),
            )
        )
    return snapshots


def _read_cells(tx: Session, value_id: int, keys: Sequence[str]) -> Cells:
    arrays = load(pieces.whole(tx, value_id))
    return {key: arrays[str(position)] for position, key in enumerate(keys)}


def _packed(snapshot: Snapshot) -> tuple[bytes, bytes]:
    """Return a snapshot's rows and its cells, as they are stored."""
    rows: dict[str, NDArray[Any]] = {
        "keys": np.frombuffer(json.dumps(snapshot.keys).encode(), np.uint8),
        "record_ids": snapshot.record_ids,
        "references": snapshot.references,
        "stamps": snapshot.stamps,
    }
    cells = {str(position): snapshot.cells[key] for position, key in enumerate(snapshot.keys)}
    return save(rows), save(cells)


def write(db: Database, book: Book, snapshot: Snapshot) -> Written:
    """Write a snapshot in short transactions. It does not count until `keep`."""
    rows_id, cells_id = (pieces.write(db, BytesIO(data), book.id) for data in _packed(snapshot))
    return Written(snapshot.import_id, snapshot.contents, rows_id, cells_id)


def keep(tx: Session, written: Written) -> None:
    """Make a written snapshot its import's, in place of any that this has."""
    pieces.keep(tx, written.rows_id)
    pieces.keep(tx, written.cells_id)
    _replace(tx, written)


def store(tx: Session, book: Book, snapshot: Snapshot) -> None:
    """Write and keep a snapshot in this one transaction."""
    rows_id, cells_id = (pieces.add(tx, data, book.id) for data in _packed(snapshot))
    _replace(tx, Written(snapshot.import_id, snapshot.contents, rows_id, cells_id))


def _replace(tx: Session, written: Written) -> None:
    if old := tx.get(StoredSnapshot, written.import_id):
        pieces.drop(tx, old.rows_id, old.cells_id)
    tx.merge(StoredSnapshot(**written._asdict()))
    tx.flush()


def pruned(newest: Snapshot, earlier: Sequence[Snapshot]) -> list[Snapshot]:
    """Return, emptied, the oldest snapshots of a file that is imported again and again."""
    superseded = [
        snapshot
        for snapshot in earlier
        if len(snapshot)
        and snapshot.contents is newest.contents
        and set(snapshot.keys) <= set(newest.keys)
        and NOWHERE not in newest.locate(snapshot.record_ids, snapshot.references)
    ]
    return [_emptied(snapshot) for snapshot in superseded[SUPERSEDED_KEPT:]]


def _emptied(snapshot: Snapshot) -> Snapshot:
    cells = {key: np.zeros(0, np.uint64) for key in snapshot.keys}
    return replace(snapshot.only(np.zeros(len(snapshot), bool)), read_cells=lambda: cells)
