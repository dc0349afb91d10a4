"""A record's photos."""

from uuid import UUID

from fastapi import APIRouter, Response

from taskbook.services.records import photo_viewing
from taskbook.services.records.photo_viewing import Side
from taskbook.web.context import Db
from taskbook.web.guards import INERT_POLICY
from taskbook.web.page import Asking

router = APIRouter(prefix="/books/{slug}/records/{uuid}")

# A digest always names the same picture. The browser's copy is for one sign-in, and lasts only an
# hour, so that an erased photo does not stay in use.
PHOTO_HEADERS = {
    "Content-Security-Policy": INERT_POLICY,
    "Cache-Control": "private, max-age=3600, immutable",
    "Vary": "Cookie",
}


@router.get("/photos/{digest}")
def show_photo(uuid: UUID, digest: str, page: Asking, db: Db, side: Side | None = None) -> Response:
    with db.read() as tx:
        jpeg = photo_viewing.jpeg(tx, page.visit, uuid, digest)
    shown = photo_viewing.shrunk(jpeg, side) if side else jpeg
    return Response(shown, 200, PHOTO_HEADERS, "image/jpeg")
