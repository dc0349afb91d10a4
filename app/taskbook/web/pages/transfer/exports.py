"""Downloading a book's records, and its form."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from taskbook.web import downloads
from taskbook.web.api import callers
from taskbook.web.context import Db
from taskbook.web.page import Managing, managing_by_cookie

router = APIRouter(prefix="/books/{slug}")


@router.get("/export")
async def export_records(
    request: Request, slug: str, db: Db, format: downloads.ExportFormat = "csv", plain: bool = False
) -> Response:
    """Send the export to a signed-in admin, or to a program that has a token."""
    if "authorization" in request.headers:
        visit = await callers.exporting(request, slug)
    else:
        visit = (await run_in_threadpool(managing_by_cookie, request, db, slug)).visit
    return await run_in_threadpool(downloads.export, db, visit, plain, format)


@router.get("/design/xlsform")
def download_xlsform(page: Managing, db: Db) -> Response:
    return downloads.xlsform(db, page.visit)
