"""The book as a table."""

from fastapi import APIRouter, Response

from taskbook.services import conflicts, listing
from taskbook.web.context import Db
from taskbook.web.page import Reading

router = APIRouter(prefix="/books/{slug}/records")


@router.get("")
def table(page: Reading, db: Db) -> Response:
    with db.read() as tx:
        return page.render(
            "records/table.html",
            rows=listing.newest(tx, page.book),
            conflicts=conflicts.unreviewed(tx, page.book),
        )
