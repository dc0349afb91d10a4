"""Late results: which records wait for one, and the results that wait for a record."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from taskbook.services.labels import late_results, matching, waiting_review
from taskbook.services.labels.waiting_review import SeenResult, WaitingQuery
from taskbook.spec.text import Name
from taskbook.web.context import Db, RowId
from taskbook.web.forms import Sent, TypedValues, on_refusal
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}/records/results")


class SeenForm(BaseModel):
    seen: str  # The reference that the page showed.


class AssignmentForm(SeenForm):
    record: Name
    replace: Sent = False


class ResultForm(SeenForm):
    reference: Name
    values: TypedValues


@router.get("", name="late_results")
def show_late_results(page: Managing, db: Db, query: Annotated[WaitingQuery, Query()]) -> Response:
    with db.read() as tx:
        results = late_results.count(tx, page.book)
        listed, has_more = waiting_review.page(tx, page.book, query)
    return page.render(
        "labels/late_results/list.html",
        results=results,
        query=query,
        listed=listed,
        has_more=has_more,
    )


@router.post("/discard")
def discard_unmatched(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        matching.discard_all(tx, page.user, page.book)
    return page.redirect("late_results", "The unmatched results are discarded.")


@router.get("/{result_id}")
def show_waiting_result(result_id: RowId, page: Managing, db: Db) -> Response:
    with db.read() as tx:
        result = waiting_review.get(tx, page.book, result_id)
    return page.render("labels/late_results/result.html", result=result)


@router.post("/{result_id}/assign")
@on_refusal(show_waiting_result)
def assign_result(result_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(AssignmentForm)
    with db.write() as tx:
        seen = SeenResult(result_id, form.seen)
        record = waiting_review.assign(tx, page.visit, seen, form.record, form.replace)
    return page.redirect("show_record", "The result is now on this record.", uuid=record.uuid)


@router.post("/{result_id}/edit")
@on_refusal(show_waiting_result)
def edit_result(result_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(ResultForm)
    with db.write() as tx:
        seen = SeenResult(result_id, form.seen)
        record = waiting_review.edit(tx, page.visit, seen, form.reference, form.values)
    if record:
        return page.redirect("show_record", "The result has found this record.", uuid=record.uuid)
    return page.redirect("late_results", "The result is saved, and still waits for its record.")


@router.post("/{result_id}/discard")
def discard_result(result_id: RowId, page: Managing, db: Db) -> Response:
    form = page.form.read(SeenForm)
    with db.write() as tx:
        waiting_review.discard(tx, page.visit, SeenResult(result_id, form.seen))
    return page.redirect("late_results", "The result is discarded.")
