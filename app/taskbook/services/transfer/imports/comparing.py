"""Works out an import's changes: first each row's record, and then what differs in its cells."""

from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from taskbook.services.transfer.imports import (
    checking,
    matching,
    merging,
    missing_pictures,
    rebuilding,
    renamed_results,
    snapshots,
)
from taskbook.services.transfer.imports.matching import Matches
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.plans import Plan, range_key
from taskbook.services.transfer.imports.precedence import Outcome
from taskbook.services.transfer.imports.snapshots import Snapshot
from taskbook.tables import Book, Contents


@dataclass(frozen=True)
class MatchedFile:
    """A planned file whose rows have found their records."""

    plan: Plan
    snapshot: Snapshot
    matches: Matches
    new_positions: list[int]  # Of the rows that become records.
    rebuilt: list[Snapshot]  # Of the book's old imports. Loading the file stores them.

    def earlier(self, tx: Session, book: Book) -> list[Snapshot]:
        """Return the snapshots of the book's imports, newest first."""
        return _newest_first(snapshots.stored(tx, book) + self.rebuilt)


def match(tx: Session, plan: Plan) -> MatchedFile:
    """Find each row's record, and refuse a row that is new and does not fit."""
    file = _snapshot_of(plan)
    rebuilt = rebuilding.of_old_imports(tx, plan.book) if plan.book else []
    stored = snapshots.stored(tx, plan.book) if plan.book else []
    matches = matching.find(tx, plan, file, _newest_first(stored + rebuilt))
    plan = missing_pictures.settle(tx, plan, matches)
    if plan.pictures.faults:
        file = _snapshot_of(plan)
    if plan.contents is Contents.RESULTS:
        checking.check_results(plan, matches)
        new_positions = []
    else:
        new_positions = matches.unmatched
        checking.check_new_rows(plan, new_positions)
    file = replace(file, record_ids=matches.record_ids)
    return MatchedFile(plan, file, matches, new_positions, rebuilt)


def merge(tx: Session, file: MatchedFile) -> Merge:
    """Compare the matched rows with the book as it is now, and refuse an edit that does not fit."""
    plan = file.plan
    if plan.book is None:
        return Merge()
    earlier = file.earlier(tx, plan.book)
    merged = merging.merge(tx, plan.book, plan, file.snapshot, earlier, file.matches)
    checking.check_updates(plan, merged)
    renamed = renamed_results.find(tx, plan.book, plan, file.snapshot, earlier)
    merged.holdings.read_labels(tx, [cell.record_id for cell in renamed], only_facts=True)
    merged.cells[Outcome.UPDATE] += renamed
    return merged


def _snapshot_of(plan: Plan) -> Snapshot:
    columns = dict(plan.rows.columns)
    for key, ends in plan.rows.ranges.items():
        columns[range_key(key)] = [
            None if low is None else [low, high] for low, high in zip(*ends, strict=True)
        ]
    stamps = plan.rows.exported.stamps if plan.rows.exported else ()
    snapshot = Snapshot.of(plan.contents, columns, plan.references, stamps)
    return replace(snapshot, file_name=plan.file_name)


def _newest_first(unordered: list[Snapshot]) -> list[Snapshot]:
    return sorted(unordered, key=lambda snapshot: -snapshot.import_id)
