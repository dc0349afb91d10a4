"""The list of a book's subjects, their labels, and each one's page."""

from functools import partial
from typing import Annotated
from urllib.parse import urlencode
from uuid import UUID

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from taskbook.services.subjects import list_imports, register, sharing, views
from taskbook.services.subjects.register import KnownSubject
from taskbook.services.subjects.views import PageNumber, SubjectQuery
from taskbook.web.context import Db, RowId
from taskbook.web.page import Managing, Page, Reading

router = APIRouter(prefix="/books/{slug}/records")

InAddress = Annotated[SubjectQuery, Query()]
HistoryPage = Annotated[PageNumber, Query(alias="page")]


@router.get("/subjects")
def list_subjects(page: Reading, db: Db, query: InAddress) -> Response:
    with db.read() as tx:
        return page.render(
            "subjects/list.html",
            shown=views.page(tx, page.book, query),
            query=query,
            link=partial(_link, query),
            sharing=sharing.of_book(tx, page.book),
            has_waiting_list=list_imports.is_held(tx, page.book),
        )


@router.get("/subjects/labels")
def print_subject_labels(page: Managing, db: Db, query: InAddress) -> Response:
    with db.read() as tx:
        shown = views.page(tx, page.book, query)
    link = partial(_link, query)
    return page.render("subjects/labels.html", shown=shown, query=query, link=link)


def _link(query: SubjectQuery, **changes: object) -> str:
    return "?" + urlencode(query.model_copy(update=changes).model_dump(exclude_defaults=True))


@router.get("/subjects/{subject_id}")
def show_subject(subject_id: RowId, page: Reading, db: Db, number: HistoryPage = 1) -> Response:
    with db.read() as tx:
        return render_subject(page, tx, register.with_id(tx, page.book, subject_id), number)


@router.get("/{uuid}/subject")
def show_records_subject(uuid: UUID, page: Reading, db: Db, number: HistoryPage = 1) -> Response:
    with db.read() as tx:
        return render_subject(page, tx, views.of_record(tx, page.book, uuid), number)


def render_subject(page: Page, tx: Session, subject: KnownSubject, number: int = 1) -> Response:
    return page.render(
        "subjects/subject.html",
        subject=subject,
        fields=register.fixable_fields(page.book.spec),
        history=views.history(tx, page.visit, subject, number),
        number=number,
    )
