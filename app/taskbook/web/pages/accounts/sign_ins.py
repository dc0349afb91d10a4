"""Signing in and out."""

import re

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from taskbook.services.accounts import sign_ins, users
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Public

router = APIRouter()

# Only a path on this server: "//host" and "/\host" lead elsewhere.
LOCAL_PATH = re.compile(r"(/[\w.-]+)+/?", re.ASCII)


class SignInForm(BaseModel):
    name: str = ""
    password: str = ""


@router.get("/sign-in")
def sign_in_form(page: Public, db: Db) -> Response:
    with db.read() as tx:
        has_admin = users.has_admin(tx)
    return page.render("accounts/sign_ins.html", has_admin=has_admin)


@router.post("/sign-in")
@on_refusal(sign_in_form)
def sign_in(page: Public, db: Db, next: str = "") -> Response:
    """Sign in, and go on to `next`: the page that asked for it."""
    form = page.form.read(SignInForm)
    session = page.session
    keys = sign_ins.sign_in(db, form.name, form.password, session.origin, replacing=session.secret)
    destination = next if LOCAL_PATH.fullmatch(next) else page.url_for("home")
    return session.start(keys, RedirectResponse(destination, 303))


@router.get("/signed-in")
def check_sign_in(page: Public) -> Response:
    """Bring the server and a terminal that cannot make contact to agree on who is signed in."""
    response = Response(status_code=204, headers={"Cache-Control": "no-store"})
    if page.session.has_operator and page.session.user is None:
        page.session.forget_operator(response)
    return response


@router.post("/sign-out")
def sign_out(page: Public, db: Db) -> Response:
    sign_ins.leave(db, page.session.secret)
    return page.session.end(page.redirect("sign_in_form", "You are signed out."))
