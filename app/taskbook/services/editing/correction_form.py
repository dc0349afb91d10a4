"""The form on a record's page that corrects it, under the book's present version."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.errors import NotFound
from taskbook.services.books import books, form_files
from taskbook.services.books.access import Visit
from taskbook.services.editing import bases, corrections, merging, value_boxes
from taskbook.services.editing.corrections import Change
from taskbook.services.editing.history import History
from taskbook.services.editing.merging import Names
from taskbook.services.records import lookup, photos, references, send_backs
from taskbook.services.records.receipts import Checker, Entry, Status
from taskbook.spec import Spec
from taskbook.spec.calculating import without_skipped
from taskbook.spec.numbers import Ordinal
from taskbook.spec.text import Line
from taskbook.spec.values import value_of
from taskbook.tables import Book, Record, Revision


class TypedCorrection(BaseModel):
    """The text in the form's boxes. What has no box is left as it is."""

    replaces: Ordinal
    values: dict[str, str]
    remove_photos: list[str] = []  # The names of their boxes.
    remove_rows: list[str] = []
    clear_skipped: bool = False  # Also drop the answers that the form would no longer ask for.
    subject: Line | None = None
    reference: Line | None = None
    answers: Line | None = None  # As in `Correction`.


@dataclass
class CorrectionBoxes:
    """What the form asks for."""

    values: list[value_boxes.Box]
    names: list[Literal["reference", "subject"]]  # Those that no field gives.
    request: str = ""  # The name of the send-back that saving it answers, if any.


def boxes(spec: Spec, past: History) -> CorrectionBoxes:
    """Return the boxes for a record."""
    values = past.current.values
    form = CorrectionBoxes(value_boxes.of_record(spec, past.spec, values), names=[])
    if not spec.reference_field or value_of(spec.reference_field, values) != past.record.reference:
        form.names.append("reference")
    if not spec.subject_field or value_of(spec.subject_field, values) != past.record.subject:
        form.names.append("subject")
    for request in past.send_backs:
        if request.revision == past.record.revision:
            form.request = send_backs.request_name(request.comment, request.created_at)
    return form


def save(
    tx: Session, visit: Visit, uuid: UUID, typed: TypedCorrection, jpegs: Mapping[str, bytes]
) -> Status:
    """Store what was changed in the form. It is "repeated" if nothing was, or if it is a retry.

    `jpegs` are new photos by the names of their boxes, as a book keeps them.
    """
    book = visit.book
    record = corrections.lock(tx, book, uuid)
    base = bases.find(tx, visit.actor, record, typed.replaces, follows_own=False)
    if base is None:
        raise NotFound(f"Record {uuid} has been erased.")
    replaced = base.revision
    texts = {key: text.replace("\r\n", "\n") for key, text in typed.values.items()}
    digests = {key: hashlib.sha256(jpeg).hexdigest() for key, jpeg in jpegs.items()}
    photos.store(tx, record.id, {digests[key]: jpeg for key, jpeg in jpegs.items()})
    texts |= dict.fromkeys(typed.remove_photos, "") | digests
    names = Names(
        subject=_new_name(tx, record, replaced, "subject", typed.subject),
        reference=_new_name(tx, record, replaced, "reference", typed.reference),
    )
    shown = value_boxes.of_record(book.spec, books.whole_spec(tx, book), replaced.values)
    values = value_boxes.edited(shown, replaced.values, texts, typed.remove_rows)
    if typed.clear_skipped:
        values = without_skipped(book.spec, values, form_files.lists_of(tx, book, book.spec))
    entry = Entry(version=book.version, values=values, **names._asdict())
    checked = Checker(tx, book).check(entry, record, replaced.values)
    missed = send_backs.is_unseen(tx, record, typed.answers, saved_at=None)
    change = Change(typed.replaces, base, checked, names, visit.user.id, missed_request=missed)
    return corrections.store(tx, visit, record, change)


def shares_its_reference(tx: Session, book: Book, uuid: UUID) -> bool:
    """Return True if another record has just this record's reference."""
    text = lookup.get(tx, book, uuid).reference
    return text is not None and len(references.find(tx, book, [text]).get(text, ())) > 1


def _new_name(
    tx: Session, record: Record, replaced: Revision, kind: str, text: str | None
) -> str | None:
    """Return the typed subject or reference, or None if it is the one that the form showed."""
    shown = merging.name_at(tx, record, replaced, kind)
    return None if text == (shown or "").strip() else text
