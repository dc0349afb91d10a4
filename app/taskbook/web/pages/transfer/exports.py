"""Downloading a book's records, and its form."""

from fastapi import APIRouter, Response

from taskbook.web import downloads
from taskbook.web.context import Db
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}")


@router.get("/export")
def export_records(
    page: Managing, db: Db, format: downloads.ExportFormat = "csv", plain: bool = False
) -> Response:
    return downloads.export(db, page.visit, plain, format)


@router.get("/design/xlsform")
def download_xlsform(page: Managing, db: Db) -> Response:
    return downloads.xlsform(db, page.visit)
