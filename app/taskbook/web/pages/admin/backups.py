"""Asking for a backup, downloading one, and the recovery key that it is encrypted for."""

from collections.abc import Generator
from contextlib import closing

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from taskbook.services.admin.backups import downloading, encryption, recovery_keys, rotation
from taskbook.web.context import Db, RowId
from taskbook.web.downloads import attachment
from taskbook.web.forms import on_refusal
from taskbook.web.page import ServerAdmin

router = APIRouter(prefix="/status")


class _EncryptedFile(StreamingResponse):
    """A download whose encrypting ends when the browser goes away."""

    def __init__(self, name: str, chunks: Generator[bytes]) -> None:
        # The encoding keeps it from being compressed, which would cost much and save nothing.
        headers = attachment(name) | {"Content-Encoding": "identity"}
        super().__init__(chunks, headers=headers, media_type="application/octet-stream")
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._chunks):
            await super().__call__(scope, receive, send)


@router.post("/backups")
def back_up_now(page: ServerAdmin, db: Db) -> Response:
    with db.write() as tx:
        rotation.ask_now(tx, page.user)
    return page.redirect("show_status")


@router.get("/backups/{backup_id}")
def download_backup(backup_id: RowId, page: ServerAdmin, db: Db) -> Response:
    return _EncryptedFile(*downloading.backup(db, page.user, backup_id))


@router.get("/ledger")
def download_ledger(page: ServerAdmin, db: Db) -> Response:
    return _EncryptedFile(*downloading.ledger(db, page.user))


@router.get("/recovery-key")
def show_recovery_key(page: ServerAdmin, db: Db) -> Response:
    with db.read() as tx:
        key = recovery_keys.in_use(tx)
    name = key and encryption.name_of(key.public_key)
    return page.render("admin/recovery_key.html", key=key, name=name)


@router.get("/recovery-key/new")
def download_new_recovery_key(page: ServerAdmin) -> Response:
    """Return a new key, which the server neither keeps nor uses until it is given back."""
    name, text = encryption.new_key_file()
    return PlainTextResponse(text, headers=attachment(name))


@router.post("/recovery-key")
@on_refusal(show_recovery_key)
def give_recovery_key(page: ServerAdmin, db: Db) -> Response:
    text = page.form.text("key")
    if page.form.has_file("file"):
        _, file = page.form.stream("file")
        text = encryption.key_text(file)
    with db.write() as tx:
        name = recovery_keys.give(tx, page.user, text, may_replace="replace" in page.form)
    return page.redirect("show_status", f"Backups leave encrypted for the recovery key {name}.")
