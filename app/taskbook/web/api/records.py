"""The routes that read one record, or export them all."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.editing import history
from taskbook.services.editing.history import History
from taskbook.spec import Values
from taskbook.tables import Label, RecordStatus, Source
from taskbook.web import downloads
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Managing, Reading
from taskbook.web.context import Db

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Records and labels"], route_class=JsonRoute
)


# The names of these models are published, in the API's description.


class Settled(BaseModel):
    value: Any
    source: Source


class Said(Settled):
    id: int
    target: str
    revision: int | None
    low: float | None
    high: float | None
    comment: str | None
    to_operator: bool
    by: str
    at: datetime

    @classmethod
    def of(cls, label: Label, author: str) -> Self:
        return cls(
            id=label.id,
            target=label.target,
            value=label.value,
            source=label.source,
            revision=label.revision,
            low=label.low,
            high=label.high,
            comment=label.comment,
            to_operator=bool(label.to_operator),
            by=author,
            at=label.created_at,
        )


class StoredRecord(BaseModel):
    id: UUID
    status: RecordStatus
    revision: int
    version: int
    values: Values
    verdicts: dict[str, Settled]
    labels: list[Said]
    conflicts: list[Values]
    subject: str | None
    reference: str | None
    entered_at: datetime
    entered_by: str
    entry_seconds: float | None

    @classmethod
    def of(cls, past: History) -> Self:
        record = past.record
        return cls(
            id=record.uuid,
            status=record.status,
            revision=record.revision,
            version=past.current.version,
            values=past.current.values,
            verdicts={
                key: Settled(value=verdict.value, source=verdict.source)
                for key, verdict in past.verdicts.items()
            },
            labels=[
                Said.of(label, past.author_of(label))
                for label in past.labels
                if not label.retracted
            ],
            conflicts=[conflict.values for conflict in past.conflicts if not conflict.reviewed_at],
            subject=record.subject,
            reference=record.reference,
            entered_at=record.entered_at,
            entered_by=past.name_of(past.revisions[0].user_id),
            entry_seconds=record.entry_seconds,
        )


@router.get("/records/{uuid}")
def read_record(uuid: UUID, visit: Reading, db: Db) -> StoredRecord:
    """Return a record's current values and verdicts. Others' votes show only after your own.

    So does any verdict but a fact, on a record that waits for your vote or that you have open.
    """
    with db.read() as tx:
        return StoredRecord.of(history.of_record(tx, visit, uuid))


@router.get("/xlsform", response_class=Response)
def download_form(visit: Managing, db: Db) -> Response:
    """Return the form as an XLSForm: XLSX, or a ZIP of that and its attachments."""
    return downloads.xlsform(db, visit)


@router.get("/export", response_class=Response)
def download_records(
    visit: Reading, db: Db, format: downloads.ExportFormat = "csv", plain: bool = False
) -> Response:
    """Return the records as CSV, as XLSX, or as a ZIP of a sheet and the photos that it names.

    An expert's lacks the votes and verdicts that a record's own route hides from them.
    """
    return downloads.export(db, visit, plain, format)
