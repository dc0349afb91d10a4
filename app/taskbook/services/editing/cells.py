"""Changing one cell from the table: a value by a correction, or a verdict by a fact."""

from typing import Annotated, Any, NamedTuple
from uuid import UUID

from pydantic import BaseModel
from pydantic import Field as Limits
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, NotFound
from taskbook.services.books.access import Visit
from taskbook.services.editing import correction_form
from taskbook.services.editing.correction_form import TypedCorrection
from taskbook.services.labels import fact_changes, standing, verdicts
from taskbook.services.labels.fact_changes import SeenFact
from taskbook.services.records import lookup
from taskbook.services.records.filtering import Sight
from taskbook.services.records.receipts import Status
from taskbook.spec import Field
from taskbook.tables import Book, Revision, Source


class Cell(NamedTuple):
    field: Field
    value: Any
    seen: int  # The record's revision, or for a target the id of its newest fact, or 0.
    is_verdict: bool
    ends_votes: bool  # Another value would send the record back to the experts.


class TypedCell(BaseModel):
    seen: Annotated[int, Limits(ge=0, lt=2**63)]
    values: dict[str, str]


def can_edit(field: Field) -> bool:
    """Return True if one small box can change it. The record's own page can change any other."""
    is_a_file = field.names_a_file or field.is_a_download
    return not (is_a_file or field.inner_fields or field.calculation)


def _field(book: Book, key: str) -> Field:
    field = Sight(book).field(key)
    if not can_edit(field):
        raise Invalid(f'Open the record to change "{field.name}".')
    return field


def read(tx: Session, book: Book, uuid: UUID, key: str) -> Cell:
    """Return a cell as it is now, or refuse."""
    field = _field(book, key)
    record = lookup.get(tx, book, uuid)
    revision = tx.get(Revision, (record.id, record.revision))
    if revision is None:
        raise NotFound("This record has been erased.")
    labels = verdicts.standing_labels(tx, [record.id])
    if book.spec.target(key):
        verdict = verdicts.of_record(tx, record).get(key)
        fact = standing.newest_fact(labels[record.id, key])
        return Cell(field, verdict and verdict.value, fact.id if fact else 0, True, False)
    sources = {label.source for of_target in labels.values() for label in of_target}
    only_names_it = field in (book.spec.subject_field, book.spec.reference_field)
    ends_votes = bool(sources & {Source.EXPERT, Source.PANEL}) and not only_names_it
    return Cell(field, revision.values.get(key), record.revision, False, ends_votes)


def save(tx: Session, visit: Visit, uuid: UUID, key: str, typed: TypedCell) -> Status:
    """Store what was typed. An emptied verdict takes its fact back."""
    _field(visit.book, key)
    text = {key: typed.values.get(key, "")}
    target = visit.book.spec.target(key)
    if target is None:
        correction = TypedCorrection(replaces=max(typed.seen, 1), values=text)
        return correction_form.save(tx, visit, uuid, correction, jpegs={})
    seen = SeenFact(uuid, target, typed.seen)
    if text[key].strip():
        return "stored" if fact_changes.state(tx, visit, seen, text, "") else "repeated"
    if fact_changes.take_back(tx, visit, seen):
        return "stored"
    if key in verdicts.of_record(tx, lookup.get(tx, visit.book, uuid)):
        raise Invalid("Only a fact can be emptied here. Open the record to have it labelled again.")
    return "repeated"
