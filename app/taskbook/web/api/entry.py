"""The routes that a terminal calls: enrolling, and sending records. Contacts are apart."""

from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from taskbook.errors import Forbidden
from taskbook.services.books import form_files, terminals
from taskbook.services.editing import corrections
from taskbook.services.records import photos
from taskbook.services.records.intake import Delivery
from taskbook.services.records.receipts import Batch, Correction, NewRecord, Receipt
from taskbook.services.transfer import photo_answers
from taskbook.services.transfer.photo_answers import Awaited, RecordAnswers
from taskbook.spec.numbers import Ordinal
from taskbook.spec.text import Line, Name
from taskbook.tables import Terminal
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.books import TerminalToken
from taskbook.web.api.callers import Entering
from taskbook.web.api.intake import SharedCommits
from taskbook.web.context import Db
from taskbook.web.session import BrowserSession

router = APIRouter(
    prefix="/api/v1/books/{slug}",
    tags=["Entry"],
    route_class=JsonRoute,
    # Scripts post records with no Content-Type. No cookie lets anyone in here, so that is safe.
    strict_content_type=False,
)


class Receipts(BaseModel):
    receipts: list[Receipt]


class Enrolment(BaseModel):
    code: Name
    former_token: Line | None = None  # The device's, if it has been enrolled before.


@router.post("/records")
async def submit_records(batch: Batch, visit: Entering, request: Request) -> Receipts:
    """Store records. Safe to repeat until each has a receipt."""
    commits: SharedCommits = request.app.state.intake
    if pictures := photos.sent_in(
        new.values for new in batch.records if isinstance(new, NewRecord)
    ):
        await run_in_threadpool(photos.decode_ahead, pictures)
    # Commit before answering: the terminal deletes its copy on a receipt.
    return Receipts(receipts=await commits.join(Delivery(visit.actor, visit.book, batch)))


@router.post("/records/{uuid}/revisions")
def correct_record(uuid: UUID, correction: Correction, visit: Entering, db: Db) -> Receipts:
    """Correct a record, naming the revision that this replaces. Safe to repeat."""
    photos.decode_ahead(photos.sent_in([correction.values]))
    with db.write() as tx:
        return Receipts(receipts=[corrections.correct(tx, visit, uuid, correction)])


@router.post("/enrolments", status_code=201)
def enrol(
    slug: str, enrolment: Enrolment, db: Db, request: Request, response: Response
) -> TerminalToken:
    """Trade a one-time enrolment code for the terminal's token."""
    browser = BrowserSession(request)
    with db.write() as tx:
        terminal, token = terminals.enrol(
            tx, slug, enrolment.code, browser.device, enrolment.former_token
        )
    browser.mark_device(response)
    return TerminalToken(id=terminal.id, token=token)


@router.get("/attachment", response_class=Response)
def read_attachment(version: Ordinal, name: Name, visit: Entering, db: Db) -> Response:
    """Get a file that a version of the form names: a list as its rows in JSON, else as it is."""
    with db.read() as tx:
        digest, content = form_files.for_terminal(tx, visit.book, version, name)
    headers = {"Taskbook-Digest": digest}
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type="application/octet-stream")
    return JSONResponse(content, headers=headers)


@router.post("/contact/answers")
def collect_answers(awaited: Awaited, visit: Entering, db: Db) -> RecordAnswers:
    """Get the model's answers to a terminal's own records, as soon as their photos are encoded."""
    if not isinstance(visit.actor, Terminal):
        raise Forbidden("Only a terminal makes contact.")
    return photo_answers.give(db, visit.actor, visit.book, awaited.records)
