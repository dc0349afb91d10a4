"""What an import changes, counted and listed for people. A preview stores it, so it is a format."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import printable
from taskbook.messages import AnyMessage, Message
from taskbook.messages.imports import (
    ResultDealtWith,
    RowHasNoResult,
    RowsImported,
    RowsLeftOut,
    WaitingResultEdited,
)
from taskbook.messages.pictures import RowLacksItsPicture, first_of
from taskbook.services.transfer.imports import notes
from taskbook.services.transfer.imports.comparing import MatchedFile
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.notes import ROWS_NAMED
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.precedence import Difference, Outcome
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import Contents, Record

CELLS_LISTED = 200
LONGEST_VALUE = 60


class LeftOutRow(BaseModel):
    row: int
    reason: AnyMessage


class ChangedCell(BaseModel):
    row: int
    record: str  # Its UUID.
    reference: str | None
    field: str  # Its title.
    in_book: str  # Empty for a gap.
    in_file: str


class CellList(BaseModel):
    count: int = 0
    first: list[ChangedCell] = []


class Summary(BaseModel):
    """Each row of the file is counted once. One with a conflict may have updates too."""

    counts: RowsImported
    left_out: list[LeftOutRow]
    updates: CellList
    conflicts: CellList
    notes: list[AnyMessage]

    @property
    def messages(self) -> list[Message]:
        """What a finished import keeps: its counts, why rows were left out, and the notes."""
        by_reason: dict[str, list[LeftOutRow]] = {}
        # Each of these has a name and a cause of its own.
        pictures: list[Message] = []
        for row in self.left_out:
            if isinstance(row.reason, RowLacksItsPicture):
                pictures.append(row.reason)
            else:
                by_reason.setdefault(row.reason.code, []).append(row)
        left_out = [
            RowsLeftOut(
                rows=[row.row for row in rows[:ROWS_NAMED]], count=len(rows), reason=rows[0].reason
            )
            for rows in by_reason.values()
        ]
        return [self.counts, *left_out, *first_of(pictures), *self.notes]


def summarise(tx: Session, file: MatchedFile, merge: Merge) -> Summary:
    """Count and list what a file does."""
    plan, matches = file.plan, file.matches
    updates, conflicts = (
        [cell for cell in merge.cells[outcome] if cell.record_id != NO_RECORD]
        for outcome in (Outcome.UPDATE, Outcome.CONFLICT)
    )
    waiting, reasons = _unmatched_results(file, merge)
    reasons |= matches.left_out
    left_out = [LeftOutRow(row=row.row, reason=row.reason) for row in plan.left_out]
    left_out += [LeftOutRow(row=plan.rows.numbers[at], reason=why) for at, why in reasons.items()]

    added = len(file.new_positions) + len(matches.restored)
    in_conflict = {cell.position for cell in conflicts if cell.record_id not in matches.restored}
    updated = {cell.position for cell in updates if cell.record_id not in matches.restored}
    updated -= in_conflict | set(matches.unmatched if updated else ())
    accounted_for = added + len(updated) + len(in_conflict) + waiting + len(reasons)
    counts = RowsImported(
        added=added,
        updated=len(updated),
        unchanged=len(plan.rows.numbers) - accounted_for,
        conflicts=len(in_conflict),
        waiting=waiting,
        left_out=len(left_out),
    )
    return Summary(
        counts=counts,
        left_out=sorted(left_out, key=lambda left: left.row),
        updates=_listed(tx, plan, updates, merge),
        conflicts=_listed(tx, plan, conflicts, merge),
        notes=notes.on(tx, file, merge),
    )


def _unmatched_results(file: MatchedFile, merge: Merge) -> tuple[int, dict[int, Message]]:
    """Return how many rows of results wait, and why each other with no record is left out."""
    if file.plan.contents is not Contents.RESULTS:
        return 0, {}

    def positions(outcome: Outcome) -> set[int]:
        cells = merge.cells[outcome]
        return {
            cell.position
            for cell in cells
            if cell.record_id == NO_RECORD and cell.in_file is not None
        }

    conflicts, kept = positions(Outcome.CONFLICT), positions(Outcome.KEEP)
    waiting = (merge.waiting | positions(Outcome.UPDATE)) - conflicts
    reasons: dict[int, Message] = {}
    for position in set(file.matches.unmatched) - waiting:
        row = file.plan.rows.numbers[position]
        if position in conflicts:
            reasons[position] = WaitingResultEdited(row=row)
        elif position in kept:
            reasons[position] = ResultDealtWith(row=row)
        else:
            reasons[position] = RowHasNoResult(row=row)
    return len(waiting), reasons


def _listed(tx: Session, plan: Plan, cells: Sequence[Difference], merge: Merge) -> CellList:
    first = sorted(cells, key=lambda cell: cell.position)[:CELLS_LISTED]
    named = select(Record.id, Record.uuid, Record.reference)
    records = tx.execute(named.where(Record.id.in_([cell.record_id for cell in first])))
    names = {record_id: (str(uuid), reference) for record_id, uuid, reference in records}
    fields = {field.key: field for field in plan.rows.spec.fields}

    def shown(cell: Difference, value: Any) -> str:
        if value is None:
            return ""
        if not fields[cell.key].names_a_file:
            return printable(fields[cell.key].as_typed(value), LONGEST_VALUE)
        is_the_files = value == cell.in_file
        name = plan.pictures.name_at((cell.key, cell.position)) if is_the_files else "a photo"
        return printable(name, LONGEST_VALUE)

    def in_book(cell: Difference) -> Any:
        """A target that has no fact may have a verdict."""
        verdict = merge.holdings.verdicts.get((cell.record_id, cell.key))
        return verdict[0] if verdict else cell.in_book

    return CellList(
        count=len(cells),
        first=[
            ChangedCell(
                row=plan.rows.numbers[cell.position],
                record=names[cell.record_id][0],
                reference=names[cell.record_id][1],
                field=fields[cell.key].name,
                in_book=shown(cell, in_book(cell)),
                in_file=shown(cell, cell.in_file),
            )
            for cell in first
        ],
    )
