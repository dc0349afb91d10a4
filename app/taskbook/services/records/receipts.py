"""What terminals send, and the receipts that let them forget it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import not_
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import InvalidValues, Problem, printable, problems_in
from taskbook.services.books import books, form_files
from taskbook.services.records import files, photos
from taskbook.services.records.device_time import DeviceTime
from taskbook.services.records.photos import Photos
from taskbook.services.records.shown_answers import ShownByTarget
from taskbook.spec import Field as BookField
from taskbook.spec import Spec, Values
from taskbook.spec.checking import Lists
from taskbook.spec.numbers import Ordinal
from taskbook.spec.rows import with_inner
from taskbook.spec.text import Line
from taskbook.spec.values import value_of
from taskbook.tables import Book, Record

MAX_BATCH = 5000

Status = Literal["stored", "repeated", "conflict", "refused"]


class Receipt(BaseModel):
    """Any status but "refused" means that the server holds these values.

    `warnings` names any photo among them that is no readable picture, and so was not kept.
    """

    id: str
    status: Status
    errors: list[Problem] | None = Field(default=None, exclude_if=not_)
    warnings: list[Problem] | None = Field(default=None, exclude_if=not_)


@dataclass(slots=True)
class Checked:
    """An entry that has passed its checks, with its values as they are stored."""

    version: int
    values: Values
    photos: Photos
    subject: str | None
    reference: str | None
    observed_at: datetime | None
    digests_as_sent: Mapping[str, str]  # `photos.Uploads` explains these two.
    unreadable: list[Problem]
    files: Mapping[str, bytes] = field(default_factory=dict)  # Recordings and documents, by name.


class Entry(BaseModel):
    """Values as they were entered, under the spec version that the form showed."""

    version: Ordinal
    values: dict[str, Any]
    subject: Line | None = None
    reference: Line | None = None
    proof: Line | None = None
    shown: ShownByTarget | None = None  # The model's answer to them, if the terminal gave one.


class NewRecord(Entry):
    id: UUID
    entered_at: DeviceTime | None = None
    shown_run: Ordinal | None = None
    entry_seconds: Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)] | None = None


class Correction(Entry):
    replaces: Ordinal  # The number of the revision that was corrected.
    # True if it was made on top of the sender's last correction, before the sender read the record
    # again, so that `replaces` is only a count. If it is not given, the server works it out.
    follows_own: bool | None = None
    entered_at: DeviceTime | None = None  # When it was saved, which tells it from a retry.
    # The `request` of the send-back that its sender saw, or "" for none. Any other stays open.
    answers: Line | None = None
    # The `as_of` of its terminal's last contact. A restore since then gives numbers other meanings.
    read_at: DeviceTime | None = None


def _refuse_alone(sent: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Turn a malformed record into its receipt, so that it does not stop its batch."""
    try:
        return validate(sent)
    except ValidationError as error:
        if not isinstance(sent, dict) or not isinstance(sent.get("id"), str):
            raise
        return Receipt(id=printable(sent["id"]), status="refused", errors=problems_in(error))


class Batch(BaseModel):
    """`sent_at` is the device's clock as it sends, by which its entry times are corrected."""

    records: list[Annotated[NewRecord, WrapValidator(_refuse_alone)]] = Field(max_length=MAX_BATCH)
    sent_at: DeviceTime | None = None


class Checker:
    """Checks entries against the versions that they name, loading each version once."""

    def __init__(self, tx: Session, book: Book) -> None:
        self._tx = tx
        self._book = book
        self._specs: dict[int, Spec | None] = {}
        self._file_fields: dict[int, list[BookField]] = {}
        self._lists: dict[int, Lists] = {}

    def check(
        self, entry: Entry, record: Record | None = None, stored: Values | None = None
    ) -> Checked:
        """Return the entry as it is stored, or raise `InvalidValues`.

        It may correct `record`, and is then checked only where it differs from `stored`.
        """
        if entry.version not in self._specs:
            self._load(entry.version)
        spec = self._specs[entry.version]
        if spec is None:
            message = f"The book has no version {entry.version}."
            raise InvalidValues([Problem("version", "no_version", message)])
        made_at = record.entered_at if record else None
        values = spec.check(entry.values, stored, self._lists[entry.version], made_at)
        file_fields = self._file_fields[entry.version]
        uploads = photos.lift_out(self._tx, file_fields, values, record, stored)
        return Checked(
            version=entry.version,
            values=values,
            photos=uploads.photos,
            digests_as_sent=uploads.digests_as_sent,
            unreadable=uploads.unreadable,
            files=files.lift_out(self._tx, file_fields, values, record) if file_fields else {},
            subject=entry.subject or value_of(spec.subject_field, values),
            reference=entry.reference or value_of(spec.reference_field, values),
            observed_at=clock.instant_of(value_of(spec.date_field, values)),
        )

    def _load(self, version: int) -> None:
        spec = self._specs[version] = books.spec_at(self._tx, self._book, version)
        entered = spec.entered.values() if spec else []
        self._file_fields[version] = [
            top
            for top in entered
            if any(inner.names_a_file or inner.is_a_download for inner in with_inner([top]))
        ]
        self._lists[version] = form_files.lists_of(self._tx, self._book, spec) if spec else {}
