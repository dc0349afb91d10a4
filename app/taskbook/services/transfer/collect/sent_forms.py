"""The forms that Collect has sent for a record, each with its XML."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound
from taskbook.forms import submissions
from taskbook.services.records.flags import Cause
from taskbook.services.transfer.collect import checking, offering
from taskbook.spec import Values
from taskbook.tables import Book, FormEdit, Record, SentForm


@dataclass(frozen=True)
class Chain:
    """A record's forms, oldest first."""

    forms: list[SentForm]

    @property
    def taken(self) -> list[SentForm]:
        """The first form and its edits, without their rivals."""
        return [form for form in self.forms if form.revision is not None]

    def with_digest(self, digest: str) -> SentForm | None:
        return next((form for form in self.forms if form.digest == digest), None)

    def taken_as(self, instance: UUID) -> SentForm | None:
        return next((form for form in self.taken if form.instance == instance), None)

    def photos_of(self, form: SentForm) -> dict[str, str]:
        """Return a form's photos by name, with those that came with the forms that it follows."""
        earlier = [other for other in self.taken if other.id < form.id]
        return {name: digest for each in (*earlier, form) for name, digest in each.photos.items()}


def of_record(tx: Session, record: Record) -> Chain:
    forms = select(SentForm).filter_by(record_id=record.id).order_by(SentForm.id)
    return Chain(list(tx.scalars(forms)))


def record_named(tx: Session, book: Book, instance: UUID) -> Record | None:
    """Return, locked, the record that an `instanceID` stands for, whatever its status."""
    edit = tx.get(FormEdit, (book.id, instance))
    named = select(Record).filter_by(book_id=book.id, uuid=edit.record_uuid if edit else instance)
    return tx.scalar(named.with_for_update())


def note_edit(tx: Session, record: Record, instance: UUID) -> None:
    """Let an edit's `instanceID` stand for its record."""
    edit = db.upsert(tx, FormEdit).values(
        book_id=record.book_id, instance=instance, record_uuid=record.uuid
    )
    tx.execute(edit.on_conflict_do_nothing())


def read_again(
    tx: Session, book: Book, chain: Chain, form: SentForm
) -> tuple[Values, Sequence[Cause]] | None:
    """Return a form's values with the photos that have come, and its faults. None if erased."""
    if form.xml is None:
        return None
    xform = offering.of_version(tx, book, form.version)
    filled = checking.read(tx, book, submissions.parse(form.xml), xform)
    checked, causes = checking.check(tx, book, filled, chain.photos_of(form))
    return checked.values, causes


def newest_xml(tx: Session, record: Record) -> bytes:
    """Return the last form that was taken for a record, just as it was sent, or refuse."""
    taken = of_record(tx, record).taken
    if not taken or taken[-1].xml is None:
        raise NotFound("No form from Collect is kept for this record.")
    return taken[-1].xml
