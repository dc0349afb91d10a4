"""Asking the model about a file of cases."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, BeforeValidator, NonNegativeInt

from taskbook.db import Database
from taskbook.errors import TooLarge
from taskbook.services.answers.batches import CaseTable
from taskbook.services.runs import serving
from taskbook.services.runs.serving import Served
from taskbook.sheets import archives, limits, members, remembered, table
from taskbook.sheets.hints import DecimalMark, Hints
from taskbook.sheets.level_folders import FolderColumns
from taskbook.sheets.table import Table
from taskbook.web import downloads
from taskbook.web.context import Db
from taskbook.web.forms import EmptyIsNone, Upload, on_refusal
from taskbook.web.guards import FORM_BYTES
from taskbook.web.page import Asking, needs_inputs

router = APIRouter(prefix="/books/{slug}/ask")

# The web process answers a file itself. `taskbook ask` takes larger ones.
MAX_FILE_BYTES = 10 * 2**20
MAX_ZIP_BYTES = 50 * 2**20
MOST_PHOTOS = 100
RowNumbers = BeforeValidator(lambda text: text.replace(",", " ").split())


class CasesFileForm(BaseModel):
    file: Upload
    decimal: Annotated[DecimalMark | None, EmptyIsNone] = None
    dates: Annotated[Literal["day-first", "month-first"] | None, EmptyIsNone] = None
    sheet: Annotated[str | None, EmptyIsNone] = None
    encoding: Annotated[str | None, EmptyIsNone] = None
    header: Annotated[NonNegativeInt | None, EmptyIsNone] = None
    keep_rows: Annotated[tuple[NonNegativeInt, ...], RowNumbers] = ()


@router.get("/file")
@needs_inputs
def ask_file_form(page: Asking) -> Response:
    if page.book.series and not page.refusal:
        return page.redirect("show_series")
    return page.render("answers/batches.html")


@router.post("/file", max_body_size=MAX_ZIP_BYTES + FORM_BYTES)
@needs_inputs
@on_refusal(ask_file_form)
def answer_file(page: Asking, db: Db) -> Response:
    with db.read() as tx:
        served = serving.for_cases(tx, page.book)
    form = page.form.read(CasesFileForm)
    hints = remembered.with_usual(Hints(**form.model_dump(exclude={"file"})), page.book.reading)
    file = io.BytesIO(form.file.data)
    if not members.is_archive(file, form.file.name):
        limits.check_size(len(form.file.data), MAX_FILE_BYTES)
        return _answers_to(db, served, table.read(form.file.data, hints))
    limits.check_size(len(form.file.data), MAX_ZIP_BYTES)
    with archives.open_zip(file, hints, FolderColumns.of(served.bundle.spec)) as sheet:
        limits.check_size(len(sheet.data), MAX_FILE_BYTES, "The sheet is")
        return _answers_to(db, served, sheet)


def _answers_to(db: Database, served: Served, sheet: Table) -> Response:
    cases = CaseTable(db, served, sheet)
    if cases.photos.count > MOST_PHOTOS:
        raise TooLarge(
            f"This page answers up to {MOST_PHOTOS} photos at a time, and the file has "
            f"{cases.photos.count:,}. Split it, or use: taskbook ask"
        )
    cases.photos.encode_all()
    rows, style = cases.with_answers()
    name = f"{served.book.slug}-answers"
    return downloads.table(rows, name, "csv" if sheet.separator else "xlsx", style)
