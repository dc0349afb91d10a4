"""The form on a record's page that corrects it, under the book's present version."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.errors import NotFound
from taskbook.services.books.access import Visit
from taskbook.services.editing import bases, corrections, merging
from taskbook.services.editing.corrections import Change
from taskbook.services.editing.history import History
from taskbook.services.editing.merging import Names
from taskbook.services.records import lookup, photos, references, send_backs
from taskbook.services.records.receipts import Checker, Entry, Status
from taskbook.spec import Field, Spec
from taskbook.spec.book import parse_typed, value_of
from taskbook.spec.numbers import Ordinal
from taskbook.spec.text import Line
from taskbook.tables import Book, Record, Revision


class TypedCorrection(BaseModel):
    """The text in the form's boxes. What has no box is left as it is."""

    replaces: Ordinal
    values: dict[str, str]
    remove_photos: list[str] = []  # Their fields' keys.
    subject: Line | None = None
    reference: Line | None = None
    answers: Line | None = None  # As in `Correction`.


@dataclass
class CorrectionBoxes:
    """What the form asks for."""

    fields: list[Field]
    names: list[Literal["reference", "subject"]]  # Those that no field gives.
    request: str = ""  # The name of the send-back that saving it answers, if any.


def boxes(spec: Spec, past: History) -> CorrectionBoxes:
    """Return the boxes for a record. A choice whose stored level is retired still offers it."""
    values = past.current.values
    form = CorrectionBoxes(fields=[], names=[])
    for key, field in spec.entered.items():
        is_retired = field.options and key in values and values[key] not in field.options
        form.fields.append(past.spec.entered[key] if is_retired else field)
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

    `jpegs` are new photos by their fields' keys, as a book keeps them.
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
    edited = [
        field
        for key, field in book.spec.entered.items()
        if key in texts and _was_edited(field, texts[key], replaced.values.get(key))
    ]
    names = Names(
        subject=_new_name(tx, record, replaced, "subject", typed.subject),
        reference=_new_name(tx, record, replaced, "reference", typed.reference),
    )
    values = replaced.values | parse_typed(edited, texts)
    entry = Entry(version=book.version, values=values, **names._asdict())
    checked = Checker(tx, book).check(entry, record, replaced.values)
    missed = send_backs.is_unseen(tx, record, typed.answers, saved_at=None)
    change = Change(typed.replaces, base, checked, names, visit.user.id, missed_request=missed)
    return corrections.store(tx, visit, record, change)


def shares_its_reference(tx: Session, book: Book, uuid: UUID) -> bool:
    """Return True if another record has just this record's reference."""
    text = lookup.get(tx, book, uuid).reference
    return text is not None and len(references.find(tx, book, [text]).get(text, ())) > 1


def _was_edited(field: Field, text: str, stored: Any) -> bool:
    """Return True unless the box holds what a browser sends back for the stored value."""
    shown = "" if stored is None else field.as_typed(stored)
    shown = shown.replace("\r\n", "\n").replace("\r", "\n")
    # A box of one line drops every line break, and a larger one drops its first.
    is_paragraph = field.control.widget == "paragraph"
    sent_back = shown.removeprefix("\n") if is_paragraph else shown.replace("\n", "")
    return text not in (shown, sent_back)


def _new_name(
    tx: Session, record: Record, replaced: Revision, kind: str, text: str | None
) -> str | None:
    """Return the typed subject or reference, or None if it is the one that the form showed."""
    shown = merging.name_at(tx, record, replaced, kind)
    return None if text == (shown or "").strip() else text
