"""Adding, editing, retiring and merging subjects. Names are posted, so no address keeps one."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.subjects import doubles, editing, register, views
from taskbook.spec.text import Line, Name
from taskbook.web.context import Db
from taskbook.web.forms import Sent, TypedValues, on_refusal
from taskbook.web.page import Managing
from taskbook.web.pages.subjects.register import HistoryPage, render_subject

router = APIRouter(prefix="/books/{slug}/records/subjects")


class Named(BaseModel):
    name: Name


class SubjectForm(Named):
    display_name: Line = ""
    values: TypedValues
    seen: Line = ""


class RetiringForm(Named):
    restore: Sent = False


class MergeForm(Named):
    into: Name


def _show_named(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        return render_subject(page, tx, register.named(tx, page.book, page.form.read(Named).name))


@router.get("/new")
def new_subject_form(page: Managing) -> Response:
    return page.render("subjects/new.html", fields=register.fixable_fields(page.book.spec))


@router.post("/new")
@on_refusal(new_subject_form)
def add_subject(page: Managing, db: Db) -> Response:
    form = page.form.read(SubjectForm)
    values = editing.read_values(page.book.spec, form.values)
    with db.write() as tx:
        subject_id, was_erased = editing.add(
            tx, page.user, page.book, form.name, form.display_name, values
        )
    caution = " A subject of this name was erased earlier. If this is the same one, erase it again."
    notice = "The subject is added." + (caution if was_erased else "")
    return page.redirect("show_subject", notice, subject_id=subject_id)


@router.post("/from-records")
def add_subjects_from_records(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        count = editing.add_from_records(tx, page.user, page.book)
    return page.redirect("list_subjects", f"Subjects added to the register: {count:,}.")


@router.post("/edit")
@on_refusal(_show_named)
def edit_subject(page: Managing, db: Db) -> Response:
    form = page.form.read(SubjectForm)
    values = editing.read_values(page.book.spec, form.values)
    with db.write() as tx:
        subject_id = editing.edit(
            tx, page.user, page.book, form.name, form.display_name, values, form.seen
        )
    return page.redirect("show_subject", "Saved. No record was changed.", subject_id=subject_id)


@router.post("/retire")
def retire_subject(page: Managing, db: Db) -> Response:
    form = page.form.read(RetiringForm)
    with db.write() as tx:
        subject_id = editing.retire(tx, page.user, page.book, form.name, not form.restore)
    notice = "It is in use again." if form.restore else "It is retired. Its records stay."
    return page.redirect("show_subject", notice, subject_id=subject_id)


@router.get("/doubles")
def list_doubles(page: Managing, db: Db, number: HistoryPage = 1) -> Response:
    with db.read() as tx:
        every = doubles.suggest(register.with_record_counts(tx, page.book))
        end = number * views.PAGE
        shown = every[end - views.PAGE : end]
        named = [subject for pair in shown for subject, _ in (pair.double, pair.kept)]
        record_of = views.records_of(tx, page.book, named)
    return page.render(
        "subjects/doubles.html",
        suggestions=shown,
        record_of=record_of,
        number=number,
        has_more=len(every) > end,
    )


@router.post("/merge")
@on_refusal(_show_named)
def merge_subjects(page: Managing, db: Db) -> Response:
    form = page.form.read(MergeForm)
    with db.write() as tx:
        subject_id = editing.merge(tx, page.user, page.book, form.name, form.into)
    if "from_doubles" in page.form:
        return page.redirect("list_doubles", "They are one subject now. Its page can undo that.")
    return page.redirect("show_subject", "They are one subject now.", subject_id=subject_id)


@router.post("/unmerge")
def undo_merge(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        subject_id = editing.unmerge(tx, page.user, page.book, page.form.read(Named).name)
    return page.redirect("show_subject", "It is a subject of its own again.", subject_id=subject_id)
