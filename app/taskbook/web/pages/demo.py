"""Signing in to the demo by a link. A real server has no such page."""

import hmac

from fastapi import APIRouter, Response

from taskbook.errors import NotFound
from taskbook.services.accounts import sign_ins, users
from taskbook.web.context import Db
from taskbook.web.demo import Demo
from taskbook.web.page import Public

router = APIRouter()


@router.get("/demo/{secret}/{name}")
def enter_demo(secret: str, name: str, page: Public, db: Db) -> Response:
    demo: Demo | None = page.request.app.state.demo
    is_its_link = demo and hmac.compare_digest(secret.encode(), demo.secret.encode())
    with db.read() as tx:
        user = users.find(tx, name) if demo and is_its_link and name in demo.visitors else None
    if demo is None or user is None or user.disabled:
        raise NotFound("This link does not work. Use one that the running demo has printed.")
    with db.write() as tx:
        keys = sign_ins.start(tx, user, page.session.origin)
    return page.session.start(keys, page.redirect("open_book", slug=demo.toured))
