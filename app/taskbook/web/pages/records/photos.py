"""A record's photos and files."""

from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, Response

from taskbook.services.records import files, lookup, photo_viewing
from taskbook.services.records.photo_viewing import Side
from taskbook.web.context import Db
from taskbook.web.guards import INERT_POLICY
from taskbook.web.page import Asking, Reading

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


@router.get("/file")
def download_record_file(uuid: UUID, page: Reading, db: Db, name: str = "") -> Response:
    with db.read() as tx:
        data = files.read(tx, lookup.get(tx, page.book, uuid), name)
    headers = {
        "Content-Security-Policy": INERT_POLICY,
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
    }
    return Response(data, 200, headers, "application/octet-stream")
