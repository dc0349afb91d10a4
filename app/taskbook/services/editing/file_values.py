"""Taking a file's value for a cell in conflict, in place of the book's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import InvalidValues
from taskbook.services.books import form_files
from taskbook.services.books.access import Visit
from taskbook.services.editing import revising
from taskbook.services.editing.revising import Update
from taskbook.services.labels import facts, standing, verdicts
from taskbook.services.labels.facts import Fact
from taskbook.spec import BadValue, Field, Spec, Values
from taskbook.tables import Source


@dataclass(frozen=True)
class OpenCell:
    """A cell in conflict, with the book's present value and the file's. None is a gap."""

    record_id: int
    uuid: UUID
    reference: str | None
    description: str  # Names the record if it has no reference.
    import_id: int
    file_name: str
    row: int
    field: Field
    in_book: Any
    in_file: Any
    values: Values  # All that the record has now.
    source: Source | None  # Of the book's verdict, if the field is a target.

    @property
    def seen(self) -> str:
        """The book's value as a form sends it back."""
        return db.dump_json(self.in_book)


def take(tx: Session, visit: Visit, cells: Sequence[OpenCell]) -> dict[tuple[int, str], str]:
    """Store the file's values as the admin's. Return why any cannot be, by record and key."""
    book = visit.book
    refusals = {}
    of_targets = []
    entered = defaultdict(list)
    for cell in cells:
        if cell.in_file == cell.in_book:
            continue
        if reason := _why_refused(book.spec, cell):
            refusals[cell.record_id, cell.field.key] = (
                f"Row {cell.row}, {cell.field.name}: {reason}"
            )
        elif book.spec.target(cell.field.key):
            of_targets.append(cell)
        else:
            entered[cell.record_id].append(cell)

    labels = verdicts.standing_labels(tx, {cell.record_id for cell in of_targets})
    new_facts = []
    for cell in of_targets:
        replaced = standing.newest_fact(labels[cell.record_id, cell.field.key])
        fact = Fact(cell.record_id, cell.field.key, cell.in_file, None, visit.user.id)
        new_facts.append(fact._replace(reference=replaced.reference) if replaced else fact)
    facts.add(tx, book, new_facts)

    updates = []
    lists = form_files.lists_of(tx, book, book.spec)
    for record_id, its_cells in entered.items():
        stored = its_cells[0].values
        taken = {cell.field.key: cell.in_file for cell in its_cells}
        try:
            updates.append(
                Update(record_id, book.spec.check(stored | taken, stored, lists), book.version)
            )
        except InvalidValues as error:
            problem = error.problems[0]
            field = book.spec.all_fields.get(problem.key)
            name = field.name if field else problem.key
            reason = f"Row {its_cells[0].row}, {name}: {problem.message}"
            refusals |= {(record_id, key): reason for key in taken}
    revising.revise(tx, book, updates, visit.user.id)
    return refusals


def _why_refused(spec: Spec, cell: OpenCell) -> str | None:
    """Say why the book cannot take the file's value, whatever the record's other values are."""
    field = spec.entered.get(cell.field.key) or spec.target(cell.field.key)
    if field is None:
        return "The book no longer has this field."
    if cell.in_file is None:
        is_judged = cell.source not in (None, Source.FACT)
        return "An empty cell cannot take back a verdict that is no fact." if is_judged else None
    try:
        field.check(cell.in_file)
    except BadValue as error:
        return str(error)
    return None
