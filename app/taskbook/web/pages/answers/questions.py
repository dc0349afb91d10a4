"""Sending a case to the experts, and the conversation about it, from both sides."""

from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Response

from taskbook.services.answers import inboxes, questions
from taskbook.services.answers.questions import NewRemark
from taskbook.services.books import books
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Asking, Labelling
from taskbook.web.pages.answers.ask import CaseForm

router = APIRouter(prefix="/books/{slug}")

PageNumber = Annotated[int, Query(alias="page", ge=1, le=100_000)]


class QuestionForm(NewRemark, CaseForm):
    pass


@router.get("/ask/questions")
def list_questions(page: Asking, db: Db, number: PageNumber = 1) -> Response:
    listed = inboxes.show_own(db, page.visit, number)
    return page.render("answers/questions.html", listed=listed, number=number, submission=uuid4())


@router.post("/ask/questions")
def send_question(page: Asking, db: Db) -> Response:
    books.require_open(page.book)
    form = page.form.read(QuestionForm)
    typed = form.with_photos_held(db, page.visit, page.book.spec)
    with db.write() as tx:
        questions.send(tx, page.visit, typed, form)
    notice = "The case has gone to the front of the experts' queue. Their reply appears here."
    return page.redirect("list_questions", notice)


@router.post("/ask/questions/{uuid}/remarks")
@on_refusal(list_questions)
def answer_experts(uuid: UUID, page: Asking, db: Db, number: PageNumber = 1) -> Response:
    with db.write() as tx:
        questions.add_remark(tx, page.visit, uuid, page.form.read(NewRemark))
    return page.redirect("list_questions", "Your message is sent.", page=number)


@router.post("/ask/questions/{uuid}/withdraw")
def withdraw_question(uuid: UUID, page: Asking, db: Db, number: PageNumber = 1) -> Response:
    with db.write() as tx:
        has_left = questions.withdraw(tx, page.visit, uuid)
    notice = "The question is withdrawn."
    if not has_left:
        notice += " An admin has made its case one of the book's records, so that stays."
    return page.redirect("list_questions", notice, page=number)


@router.get("/label/questions")
def list_asked(page: Labelling, db: Db, number: PageNumber = 1, new: bool = False) -> Response:
    listed = inboxes.show_to_expert(db, page.visit, number, only_new=new)
    return page.render(
        "answers/asked.html", listed=listed, number=number, only_new=new, submission=uuid4()
    )


@router.post("/label/{uuid}/remarks")
@on_refusal(list_asked)
def answer_asker(uuid: UUID, page: Labelling, db: Db, number: PageNumber = 1) -> Response:
    with db.write() as tx:
        questions.add_remark(tx, page.visit, uuid, page.form.read(NewRemark))
    return page.redirect("list_asked", "Your message is sent.", page=number)
