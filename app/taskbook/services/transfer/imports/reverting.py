"""Takes the updates of undone imports out of records' values. Each change back is a revision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import slices
from taskbook.services.editing import revising
from taskbook.services.labels import verdicts
from taskbook.services.transfer.imports.handing_over import NO_HEIR, Heirs
from taskbook.services.transfer.imports.holdings import Holdings, PastValues
from taskbook.services.transfer.imports.snapshots import Snapshot
from taskbook.tables import Book, Record, Revision


class _Edit(NamedTuple):
    """One value that a revision changed."""

    record_id: int
    position: int  # Of the revision, among the record's.
    key: str
    value: Any
    version: int
    import_id: int | None


@dataclass(frozen=True)
class Reversal:
    """The records that undone imports have updated, and which of those updates stay."""

    import_id: int
    undone: set[int]
    record_ids: list[int]
    inherited: set[tuple[int, int, str]]  # By the first three attributes of an `_Edit`.

    def revert(self, tx: Session, user_id: int, book: Book, record_ids: Sequence[int]) -> int:
        """Give records the values that they would have without the imports, and count them."""
        verdicts.lock(tx, record_ids)
        updates = []
        for record_id, revisions in _revisions(tx, record_ids).items():
            values, version = dict(revisions[0].values), revisions[0].version
            for edit in _edits(record_id, revisions):
                if edit.import_id not in self.undone or edit[:3] in self.inherited:
                    values[edit.key] = edit.value
                    version = edit.version
            values = {key: value for key, value in values.items() if value is not None}
            if values != revisions[-1].values:
                updates.append(revising.Update(record_id, values, version))
        return len(revising.revise(tx, book, updates, user_id, self.import_id, is_undo=True))


def plan(tx: Session, import_id: int, files: Sequence[Snapshot]) -> Reversal:
    """Return what undoing an import reverts.

    An earlier undone one counts too: its update may have stayed only because this gave the same.
    """
    undone = {import_id, *(file.import_id for file in files if file.is_undone)}
    updated = (
        select(Revision.record_id)
        .join(Record)
        .where(Revision.import_id.in_(undone), Record.status_before_undo.is_(None))
    )
    record_ids = sorted(set(tx.scalars(updated)))
    edits = [
        edit
        for part in (slices(record_ids) if Heirs(min(undone), files).exist else ())
        for record_id, revisions in _revisions(tx, part).items()
        for edit in _edits(record_id, revisions)
        if edit.import_id in undone
    ]
    return Reversal(import_id, undone, record_ids, _inherited(edits, files))


def _revisions(tx: Session, record_ids: Sequence[int]) -> dict[int, list[PastValues]]:
    holdings = Holdings(())
    holdings.read_revisions(tx, record_ids)
    return holdings.revisions


def _edits(record_id: int, revisions: Sequence[PastValues]) -> Iterator[_Edit]:
    for position, (before, after) in enumerate(pairwise(revisions)):
        for key in before.values.keys() | after.values.keys():
            if before.values.get(key) != (value := after.values.get(key)):
                yield _Edit(record_id, position, key, value, after.version, after.import_id)


def _inherited(edits: Sequence[_Edit], files: Sequence[Snapshot]) -> set[tuple[int, int, str]]:
    """Return those of undone imports' edits that a later file has too."""
    alike = defaultdict(list)
    for edit in edits:
        alike[edit.import_id or 0, edit.key].append(edit)
    inherited = set()
    for (import_id, key), group in alike.items():
        record_ids, values = [edit.record_id for edit in group], [edit.value for edit in group]
        heirs = Heirs(import_id, files).of_values(key, record_ids, [None] * len(group), values)
        inherited |= {edit[:3] for edit, heir in zip(group, heirs, strict=True) if heir != NO_HEIR}
    return inherited
