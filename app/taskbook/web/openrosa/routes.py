"""The routes that Collect calls."""

import sys
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from taskbook.db import incidental
from taskbook.errors import Invalid
from taskbook.services.books.access import Visit
from taskbook.services.transfer.collect import offering, phones, taking
from taskbook.services.transfer.collect.taking import Outcome
from taskbook.web.context import Db, RowId, note_caller, public_address
from taskbook.web.guards import INERT_POLICY
from taskbook.web.openrosa import replies, uploads

router = APIRouter(prefix=replies.PREFIX + "{token}")

RECEIPTS = {
    Outcome.STORED: ("Stored.", 201),
    Outcome.FLAGGED: ("Stored. An admin will look at some of the answers.", 202),
    Outcome.CONFLICT: ("Stored. It differs from the book, so an admin will compare the two.", 202),
}


def address_for(request: Request, token: str) -> str:
    """Return what Collect calls the server's URL."""
    return public_address(request) + replies.PREFIX + token


def _admit(token: str, request: Request, db: Db) -> Visit:
    with db.read() as tx:
        visit = phones.admit(tx, token)
    note_caller(request, visit.actor)
    return visit


Phone = Annotated[Visit, Depends(_admit)]


@router.get("/formList")
def list_xforms(token: str, visit: Phone, request: Request, db: Db) -> Response:
    """List the newest form. A fault is never an empty list, which would take it off the phone."""
    book = visit.book
    with incidental(), db.write() as tx:
        phones.note_contact(tx, visit)
    try:
        form = offering.current(db, book)
    except Invalid as refusal:
        return replies.message(f"The book's form cannot be made. Tell an admin: {refusal}", 503)
    address = f"{address_for(request, token)}/forms/{form.version}"
    entry = {
        "formID": form.form_id,
        "name": book.title,
        "version": form.form_version,
        "hash": offering.hash_of(form.xml),
        "downloadUrl": f"{address}/form.xml",
    }
    if book.spec.attachments:
        entry["manifestUrl"] = f"{address}/manifest"
    return replies.form_list([entry])


@router.get("/forms/{version}/form.xml")
def download_xform(version: RowId, visit: Phone, db: Db) -> Response:
    with db.read() as tx:
        response = replies.xml(offering.of_version(tx, visit.book, version).xml)
    response.headers["Content-Security-Policy"] = INERT_POLICY
    return response


@router.get("/forms/{version}/manifest")
def list_xform_files(
    token: str, version: RowId, visit: Phone, request: Request, db: Db
) -> Response:
    with db.read() as tx:
        return replies.manifest(
            {
                "filename": name,
                "hash": offering.hash_of_attachment(tx, visit.book, digest),
                "downloadUrl": f"{address_for(request, token)}/files/{digest}",
            }
            for name, digest in offering.attached(tx, visit.book, version).items()
        )


@router.get("/files/{digest}")
def download_xform_file(
    digest: Annotated[str, Path(pattern="^[0-9a-f]+$")], visit: Phone, db: Db
) -> Response:
    with db.read() as tx:
        data = offering.attachment(tx, visit.book, digest)
    headers = replies.HEADERS | {"Content-Security-Policy": INERT_POLICY}
    return Response(data, 200, headers, "application/octet-stream")


@router.head("/submission", dependencies=[Depends(_admit)])
async def offer_to_take_submission() -> Response:
    """Say how much to send at once. Any status but 204 would stop the upload."""
    return Response(status_code=204, headers=replies.HEADERS)


# `uploads` keeps the limit, as the usual refusal is not one that Collect can show.
@router.post("/submission", max_body_size=sys.maxsize)
async def take_submission(visit: Phone, request: Request, db: Db) -> Response:
    async with uploads.read(request) as upload:
        outcome = await run_in_threadpool(taking.take, db, visit, upload.xml, upload.files)
    return replies.message(*RECEIPTS[outcome])
