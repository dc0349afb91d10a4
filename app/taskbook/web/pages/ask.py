from fastapi import APIRouter, Response

from taskbook.errors import Refusal
from taskbook.services import runs, serving
from taskbook.spec.book import parse_typed
from taskbook.web.context import Db
from taskbook.web.page import Asking

router = APIRouter(prefix="/books/{slug}/ask")


@router.get("")
@router.post("")
def ask(page: Asking, db: Db) -> Response:
    with db.read() as tx:
        if serving.run_id(tx, page.book) is None:
            return page.render("ask/no_model.html", next_run=runs.next_automatic(tx, page.book))
        served = serving.served(tx, page.book)
    spec, answer = served.bundle.spec, None
    if page.form:
        try:
            answer = served.ask(parse_typed(spec.parameters, page.typed()))
        except Refusal as refusal:
            page.refused(refusal)
    return page.render("ask/ask.html", spec=spec, answer=answer)
