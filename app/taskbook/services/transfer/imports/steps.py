"""Writes down all that an import will change, so that it can be finished without its file."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.jobs.journals import Steps
from taskbook.services.labels import waiting
from taskbook.services.transfer.imports.comparing import MatchedFile
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.precedence import Difference, Outcome
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import Book, CellConflict, Contents, Import, Record, RecordStatus, Source

RECORDS_SHOWN_IN_A_STEP = 50
# What an export's status becomes. A file brings no flags, but their records must not train.
KEPT_OUT: dict[str, RecordStatus] = {
    RecordStatus.FLAGGED: RecordStatus.EXCLUDED,
    RecordStatus.EXCLUDED: RecordStatus.EXCLUDED,
    RecordStatus.WITHDRAWN: RecordStatus.WITHDRAWN,
}


class Cell(NamedTuple):
    """A value that the file gives a record which the book has already."""

    record_id: int
    key: str
    row: int
    value: Any
    is_conflict: bool
    is_counted_as_update: bool  # Said of its row.
    is_target: bool
    seen: Any  # What the book held when the file was compared with it.
    is_seen_a_verdict: bool  # If not, a target's `seen` is its fact.
    revisions_seen: int
    source: str
    low: float | None
    high: float | None
    text: str | None  # As it was written, if a rule made its number.
    reference: str | None  # By which a late result found the record.


def of(
    tx: Session,
    book: Book,
    import_: Import,
    file: MatchedFile,
    merge: Merge,
    new_ids: dict[int, int],
) -> Steps:
    """Return the steps of each of the stages in `finishing`. `new_ids` are by rows' positions."""
    plan = file.plan
    lasting_ids = plan.rows.submitted.lasting_ids if plan.rows.submitted else {}
    shown = db.slices(sorted(new_ids.values()), RECORDS_SHOWN_IN_A_STEP)
    return {
        "kept_out": list(_kept_out(plan, new_ids).items()),
        "shown": [(part[0], part[-1]) for part in shown],
        "restored": sorted(file.matches.restored.items()),
        "outdated": list(_outdated_conflicts(tx, book, file, merge)),
        "edits": _edits(file, merge),
        "results": [
            _result(import_, plan, cell)
            for cell in merge.cells[Outcome.UPDATE]
            if cell.record_id == NO_RECORD
        ],
        "lasting_ids": [
            (new_ids.get(at) or int(file.matches.record_ids[at]), uuid.hex)
            for at, uuid in lasting_ids.items()
        ],
        "series": [plan.choices.series] if plan.choices.series and not book.series else [],
    }


def _kept_out(plan: Plan, new_ids: dict[int, int]) -> dict[int, RecordStatus]:
    """Return the status of each new record that is not to be active, by its id."""
    statuses = {}
    if submitted := plan.rows.submitted:
        rejected = (new_ids[at] for at in submitted.rejected if at in new_ids)
        statuses = dict.fromkeys(rejected, RecordStatus.EXCLUDED)
    if exported := plan.rows.exported:
        for position, record_id in new_ids.items():
            if status := KEPT_OUT.get((exported.statuses[position] or "").lower()):
                statuses[record_id] = status
    return statuses


def _outdated_conflicts(
    tx: Session, book: Book, file: MatchedFile, merge: Merge
) -> Iterator[tuple[int, str]]:
    """Yield the record and key of each open conflict that the file has edited again since."""
    in_book = (
        select(CellConflict.record_id, CellConflict.key).join(Record).filter_by(book_id=book.id)
    )
    conflicts = tx.execute(in_book).all()
    decided = merge.cells[Outcome.UPDATE] + merge.cells[Outcome.CONFLICT]
    for key in {key for _, key in conflicts}:
        edited = [cell.record_id for cell in decided if cell.key == key]
        if key in merge.edited:
            edited += file.matches.record_ids[merge.edited[key]].tolist()
        outdated = np.intersect1d([id_ for id_, its_key in conflicts if its_key == key], edited)
        yield from ((record_id, key) for record_id in outdated.astype(int).tolist())


def _edits(file: MatchedFile, merge: Merge) -> list[list[Cell]]:
    """Return the updates and conflicts of each record, in order of the records' ids."""
    plan, holdings = file.plan, merge.holdings
    targets = {target.key for target in plan.rows.spec.targets}
    is_late = plan.contents is Contents.RESULTS and not plan.names_subjects
    in_conflict = {cell.position for cell in merge.cells[Outcome.CONFLICT]}
    by_record = defaultdict(list)
    for outcome in (Outcome.UPDATE, Outcome.CONFLICT):
        for cell in merge.cells[outcome]:
            position, record_id, key = cell[:3]
            if record_id == NO_RECORD:
                continue
            verdict = holdings.verdicts.get((record_id, key))
            is_verdict = plan.contents is Contents.EXPORT or (
                not is_late and verdict is not None and verdict[0] == cell.in_book
            )
            is_target = key in targets
            by_record[record_id].append(
                Cell(
                    record_id,
                    key,
                    plan.rows.numbers[position],
                    cell.in_file,
                    outcome is Outcome.CONFLICT,
                    position not in in_conflict and record_id not in file.matches.restored,
                    is_target,
                    holdings.standing(record_id, key, is_verdict) if is_target else cell.in_book,
                    is_verdict,
                    0 if is_target else len(holdings.revisions[record_id]),
                    cell.source if is_target else Source.FACT,
                    *_range_and_text(plan, cell),
                    (cell.reference or plan.references[position]) if is_late else None,
                )
            )
    return [by_record[record_id] for record_id in sorted(by_record)]


def _result(import_: Import, plan: Plan, cell: Difference) -> waiting.Result:
    reference = cell.reference or plan.references[cell.position] or ""
    return waiting.Result(
        reference, cell.key, cell.in_file, import_.id, import_.user_id, *_range_and_text(plan, cell)
    )


def _range_and_text(plan: Plan, cell: Difference) -> tuple[Any, Any, str | None]:
    if cell.in_file is None:
        return None, None, None
    low = high = None
    if ends := plan.rows.ranges.get(cell.key):
        low, high = (column[cell.position] for column in ends)
    return low, high, plan.text_of(cell.key, cell.position)
