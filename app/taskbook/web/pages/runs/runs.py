"""A book's training runs: watching, starting and cancelling them."""

from fastapi import APIRouter, Response

from taskbook.services.books.access import Right
from taskbook.services.datasets import datasets
from taskbook.services.insights import tallies
from taskbook.services.runs import expiry, overview, runs
from taskbook.web import downloads
from taskbook.web.charts import runs as charts
from taskbook.web.context import Db, QueriedRowId, RowId
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing, Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")


@router.get("")
@needs_inputs
def show_runs(
    page: Watching, db: Db, run: QueriedRowId = None, before: QueriedRowId = None
) -> Response:
    with db.read() as tx:
        view = overview.of_book(tx, page.book, run, before)
        tally = tallies.recent(tx, page.book)
        spared = expiry.spared(tx, page.book) if page.visit.may(Right.MANAGE) else None
    return page.render(
        "runs/runs.html",
        view=view,
        tally=tally,
        before=before,
        spared=spared,
        recent_models=expiry.RECENT_MODELS,
        charts={"convergence": charts.of_shown_run(view)},
    )


@router.get("/{run_id}/dataset")
def download_dataset(run_id: RowId, page: Managing, db: Db) -> Response:
    with db.read() as tx:
        rows = datasets.rows(tx, runs.get(tx, page.book, run_id))
        return downloads.table(rows, f"{page.book.slug}-run-{page.run_numbers[run_id]}", "csv")


@router.post("")
@needs_inputs
@on_refusal(show_runs)
def start_training(page: Managing, db: Db) -> Response:
    runs.request_by_hand(db, page.user, page.book)
    return page.redirect("show_runs")


@router.post("/old-models/delete")
def delete_old_models(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        expiry.agree(tx, page.user, page.book)
    return page.redirect("show_runs", "The worker will delete the older models and datasets.")


@router.post("/{run_id}/cancel")
def cancel_training(run_id: RowId, page: Managing, db: Db) -> Response:
    with db.write() as tx:
        run = runs.cancel(tx, page.user, page.book, run_id)
    return page.redirect("show_runs", f"Run {run.number} is cancelled.")
