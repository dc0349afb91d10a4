"""Passes what an undone import brought to a later one that gave the same."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook.db import UNSYNCHRONISED, one_of, slices
from taskbook.services.transfer.imports import digests
from taskbook.services.transfer.imports.alignment import Mask
from taskbook.services.transfer.imports.digests import GAP, NOWHERE, Digests, Positions
from taskbook.services.transfer.imports.snapshots import Snapshot
from taskbook.tables import Contents, Label, Record, Revision, WaitingFact

NO_HEIR = 0


class Heirs:
    """The files that came after an import, and still stand. An export only repeats the book."""

    def __init__(self, import_id: int, snapshots: Sequence[Snapshot]) -> None:
        self._own = next((file for file in snapshots if file.import_id == import_id), None)
        self._newest_first = [
            later
            for later in snapshots
            if later.import_id > import_id
            and not later.is_undone
            and later.contents is not Contents.EXPORT
        ]

    @property
    def exist(self) -> bool:
        return bool(self._newest_first)

    def of_records(self, record_ids: Sequence[int]) -> Positions:
        """Return for each record the first later import that has its row, or NO_HEIR."""
        heirs = np.full(len(record_ids), NO_HEIR)
        for later in self._newest_first:
            if later.contents is Contents.RECORDS:
                heirs[np.isin(record_ids, later.record_ids)] = later.import_id
        return heirs

    def of_values(
        self,
        key: str,
        record_ids: Sequence[int],
        references: Sequence[str | None],
        values: Sequence[Any],
    ) -> Positions:
        """Return for each of a field's values the first later import that gives it, or NO_HEIR."""
        names, cells = digests.of_values(references), digests.of_values(values)
        return self._of_cells(key, np.array(record_ids, np.int64), names, cells)

    def of_facts(
        self,
        key: str,
        record_ids: Sequence[int],
        references: Sequence[str | None],
        values: Sequence[Any],
    ) -> Positions:
        """Like `of_values`, but a fact moved by hand goes with a row that has its value."""
        heirs = self.of_values(key, record_ids, references, values)
        own = self._own
        if own is None or key not in own.keys:
            return heirs
        cells, given = digests.of_values(values), own.cells[key]
        positions = own.locate(np.array(record_ids, np.int64), digests.of_values(references))
        is_moved = (heirs == NO_HEIR) & ~_has(given, positions, cells)
        of_rows = self._of_cells(key, own.record_ids, own.references, given)
        origins = digests.locate(cells, np.where(of_rows == NO_HEIR, np.uint64(GAP), given))
        is_moved &= origins != NOWHERE
        heirs[is_moved] = of_rows[origins[is_moved]]
        return heirs

    def _of_cells(
        self, key: str, record_ids: Positions, references: Digests, cells: Digests
    ) -> Positions:
        heirs = np.full(len(cells), NO_HEIR)
        for later in self._newest_first:
            positions = later.locate(record_ids, references)
            if key in later.keys and (positions != NOWHERE).any():
                heirs[_has(later.cells[key], positions, cells)] = later.import_id
        return heirs


def _has(column: Digests, positions: Positions, cells: Digests) -> Mask:
    """Tell for each cell whether the column has it at its position, which may be NOWHERE."""
    return np.where(
        positions == NOWHERE, False, np.append(column, np.uint64(GAP))[positions] == cells
    )


def give(
    tx: Session, table: type[Record | Label | WaitingFact], ids: Sequence[int], heirs: Positions
) -> None:
    """Make each of these rows its heir's, if it has one."""
    for heir in set(heirs.tolist()) - {NO_HEIR}:
        for part in slices(np.array(ids)[heirs == heir].tolist()):
            giving = update(table).where(one_of(tx, table.id, part)).values(import_id=heir)
            tx.execute(giving, execution_options=UNSYNCHRONISED)


def give_all(tx: Session, record_ids: Sequence[int], undone_id: int, heir: int) -> None:
    """Give records to the import that brings them back, with the undone one's facts and updates."""
    give(tx, Record, record_ids, np.full(len(record_ids), heir))
    for part in slices(record_ids):
        for table in (Label, Revision):
            its_rows = update(table).where(
                one_of(tx, table.record_id, part), table.import_id == undone_id
            )
            tx.execute(its_rows.values(import_id=heir), execution_options=UNSYNCHRONISED)
