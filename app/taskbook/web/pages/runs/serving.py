"""One model in plain words, and choosing the one that serves."""

from fastapi import APIRouter, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.services.books.access import Right
from taskbook.services.runs import (
    choosing,
    descriptions,
    onnx_files,
    outliers,
    runs,
    schedule,
    serving,
)
from taskbook.web import downloads
from taskbook.web.charts import serving as charts
from taskbook.web.context import Db, QueriedRowId, RowId
from taskbook.web.page import Managing, Page, Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")


class ServingForm(BaseModel):
    pinned: bool = False


def no_model(page: Page, tx: Session) -> Response:
    """Return the page that says when the book will have its first model."""
    served = serving.find(tx, page.book)
    return page.render(
        "runs/serving/no_model.html",
        next_run=schedule.next_automatic(tx, page.book),
        series_model_serves=bool(served and served.bundle.series and not page.book.series),
        under_way=runs.under_way(tx, page.book),
    )


@router.get("/model")
@needs_inputs
def show_model(page: Watching, db: Db, run: QueriedRowId = None) -> Response:
    with db.read() as tx:
        if deleted := descriptions.deleted(tx, page.book, run):
            return page.render("runs/serving/deleted.html", run=deleted)
        model = descriptions.find(tx, page.book, run)
        if model is None:
            return no_model(page, tx)
        may_read = page.visit.may(Right.READ)
        left_out = outliers.of_report(tx, page.book, model.report) if may_read else []
    return page.render(
        "runs/serving/model.html", model=model, left_out=left_out, charts=charts.by_target(model)
    )


@router.post("/{run_id}/serve")
def serve_model(run_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(ServingForm)
    with db.write() as tx:
        run = choosing.serve(tx, page.user, page.book, run_id, form.pinned)
    if run.model_deleted_at:
        return page.redirect(
            "show_model", f"The model of run {run.number} is replaced and deleted."
        )
    until = "until you unpin it" if form.pinned else "until a newer run replaces it"
    return page.redirect("show_model", f"Run {run.number} serves {until}.")


@router.get("/{run_id}/card")
def model_card(run_id: RowId, page: Watching, db: Db) -> Response:
    with db.read() as tx:
        if deleted := descriptions.deleted(tx, page.book, run_id):
            return page.render("runs/serving/deleted.html", run=deleted)
        model = descriptions.of_run(tx, page.book, run_id)
    return page.render("runs/serving/card.html", model=model)


@router.get("/{run_id}/model.onnx")
def download_onnx(run_id: RowId, page: Managing, db: Db) -> Response:
    exported = onnx_files.of_run(db, page.book, run_id)
    headers = downloads.attachment(f"{page.book.slug}-run-{page.run_numbers[run_id]}.onnx")
    return Response(exported, 200, headers, "application/octet-stream")
