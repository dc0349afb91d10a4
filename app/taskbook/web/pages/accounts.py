"""Getting in: the set-up link, signing in, passwords, and one's own API token."""

import re

from fastapi import APIRouter, Response

from taskbook.errors import Refusal
from taskbook.services import passwords, sign_ins, users
from taskbook.tables import User
from taskbook.web.context import Db
from taskbook.web.page import Page, Public, SignedIn

router = APIRouter()

# Only a path on this server: "//host" and "/\host" lead elsewhere.
OWN_PATH = re.compile(r"(/[\w.-]+)*/?", re.ASCII)


@router.get("/setup/{secret}")
def setup_form(secret: str, page: Public, db: Db) -> Response:
    with db.read() as tx:
        users.check_setup_secret(tx, secret)
    return page.render("accounts/setup.html")


@router.post("/setup/{secret}")
def set_up(secret: str, page: Public, db: Db) -> Response:
    with db.read() as tx:
        users.check_setup_secret(tx, secret)
    try:
        password_hash = passwords.hash_new(page.text("password"))
        with db.write() as tx:
            keys = sign_ins.start(tx, users.set_up(tx, secret, page.text("name"), password_hash))
    except Refusal as refusal:
        return setup_form(secret, page.refused(refusal), db)
    return page.sign_in(keys, "/")


@router.get("/sign-in")
def sign_in_form(page: Public, db: Db) -> Response:
    with db.read() as tx:
        return page.render("accounts/sign_in.html", has_admin=users.has_admin(tx))


@router.post("/sign-in")
def sign_in(page: Public, db: Db, next: str = "/") -> Response:
    try:
        user = _check_password(page, db, page.text("name"), page.text("password"))
    except Refusal as refusal:
        return sign_in_form(page.refused(refusal), db)
    with db.write() as tx:
        sign_ins.sign_out(tx, page.secret)
        keys = sign_ins.start(tx, user)
    return page.sign_in(keys, next if next and OWN_PATH.fullmatch(next) else "/")


def _check_password(page: Page, db: Db, name: str, password: str) -> User:
    client = page.request.client
    return sign_ins.check_password(db, name, password, client.host if client else "")


@router.post("/sign-out")
def sign_out(page: Public, db: Db) -> Response:
    with db.write() as tx:
        sign_ins.sign_out(tx, page.secret)
    return page.sign_out()


@router.get("/password/{secret}")
def password_form(secret: str, page: Public, db: Db) -> Response:
    with db.read() as tx:
        return page.render("accounts/password.html", owner=users.owner_of_link(tx, secret))


@router.post("/password/{secret}")
def set_password(secret: str, page: Public, db: Db) -> Response:
    with db.read() as tx:
        users.owner_of_link(tx, secret)
    try:
        password_hash = passwords.hash_new(page.text("password"))
    except Refusal as refusal:
        return password_form(secret, page.refused(refusal), db)
    with db.write() as tx:
        keys = sign_ins.start(tx, users.set_password_by_link(tx, secret, password_hash))
    return page.sign_in(keys, "/", "Your password is set.")


@router.get("/account")
def account(page: SignedIn) -> Response:
    return page.render("accounts/account.html", token=None)


@router.post("/account")
def change_password(page: SignedIn, db: Db) -> Response:
    try:
        _check_password(page, db, page.user.name, page.text("current"))
        password_hash = passwords.hash_new(page.text("password"))
    except Refusal as refusal:
        return account(page.refused(refusal))
    with db.write() as tx:
        users.set_password(tx, page.user, password_hash)
        keys = sign_ins.start(tx, page.user)
    return page.sign_in(keys, "/account", "Your password is changed. Other devices are signed out.")


@router.post("/account/tokens")
def new_token(page: SignedIn, db: Db) -> Response:
    with db.write() as tx:
        token = users.new_api_token(tx, page.user, page.user)
    return page.render("accounts/account.html", token=token)
