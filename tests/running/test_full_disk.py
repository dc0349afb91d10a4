"""A real server that can write nothing, from its start."""

from contextlib import closing, suppress

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from taskbook import clock
from taskbook.messages.audit import Action
from taskbook.services.accounts import guesses
from taskbook.tables import AuditEvent, LoggedAnswer, SignIn
from taskbook.web import downloads
from taskbook.web.app import create_app
from tests.support.full_disk import no_room
from tests.support.kept import CASE, assert_answers
from tests.support.site import Book, Remote, eventually, free_port, new_record, words

# These reserve a record for the expert, which is no side matter.
CLAIMING = {"/books/soil/label", "/books/soil/label/second-look", "/books/soil/label/gallery"}


@pytest.fixture
def site(db, kept):
    with closing(Remote(db, f"http://127.0.0.1:{free_port()}")) as site:
        assert site.admin_token
        yield site


@pytest.fixture
def server(site, taskbook):
    port = site.url.rpartition(":")[2]
    with taskbook.running_forked("serve", "--no-worker", "--port", port) as process:
        yield process


def wait_until_up(site):
    def is_up():
        with suppress(httpx.ConnectError):
            return site.visitor().get("/healthz").is_success

    eventually(is_up)


def pages_of_the_book(db):
    routes = iter_route_contexts(create_app(db).routes)
    paths = {
        route.path.replace("{slug}", "soil") for route in routes if "GET" in (route.methods or ())
    }
    return {path for path in paths if "{" not in path} - CLAIMING


def count(site, action):
    return site.rows(AuditEvent.action).count(action)


def test_whatever_only_reads_works_and_its_audit_lines_follow(db, site, server, kept):
    book = Book(site, "soil")
    terminal = site.api(kept["terminal"], book.path)
    record = new_record()
    logged = site.rows(LoggedAnswer.id)
    sign_ins = count(site, Action.SIGNED_IN)
    exports = count(site, Action.RECORDS_EXPORTED)

    with no_room(db, server):
        wait_until_up(site)
        assert terminal.post("/records", json={"records": [record]}).status_code == 503
        assert_answers(terminal, kept)
        assert_answers(book.admin, kept)
        admin = site.visitor("admin")
        assert "cannot be written to" in admin.read("/status")
        asked = admin.submit("/books/soil/ask", {f"value:{key}": CASE[key] for key in CASE})
        assert asked.status_code == 200
        file = {"file": ("cases.csv", b"ph,kind\n6.1,sand\n")}
        assert "6.1,sand" in admin.submit("/books/soil/ask/file", files=file).text
        assert [path for path in pages_of_the_book(db) if admin.get(path).is_server_error] == []
        assert "CSV needs no room" in book.admin.get("/export?format=xlsx").text

    eventually(lambda: count(site, Action.RECORDS_EXPORTED) == exports + 3)
    assert count(site, Action.SIGNED_IN) == sign_ins + 1
    assert site.rows(LoggedAnswer.id) == logged
    assert terminal.statuses(record) == ["stored"]
    sign_in_id = max(site.rows(SignIn.id))
    assert "Sign in" in words(admin.submit("/account/revoke", kind="sign-in", id=sign_in_id))


@pytest.mark.sqlite_only
def test_an_export_too_large_for_memory_is_sent_without_a_file(db, site, server):
    wait_until_up(site)
    book = site.create_book(slug="notes", context=[{"key": "note", "type": "note"}])
    records = downloads.BYTES_KEPT_IN_MEMORY // 2000
    book.admin.submit(*(new_record({"ph": 6, "note": "ю" * 1000}) for _ in range(records // 2)))
    book.admin.submit(*(new_record({"ph": 7, "note": "я" * 1000}) for _ in range(records // 2)))
    whole = book.admin.get("/export").content

    with no_room(db, server):
        assert book.admin.get("/export").content == whole
    assert len(whole) > downloads.BYTES_KEPT_IN_MEMORY


def test_guessing_stays_limited_and_signing_out_holds(db, site, server):
    wait_until_up(site)
    earlier = site.visitor("admin")
    guesser = site.visitor()
    guesser.sign_in("expert", "wrong")

    with no_room(db, server):
        assert site.visitor().sign_in("expert").status_code == 503
        later = site.visitor("admin")
        thieves = [site.visitor(), site.visitor()]
        for owner, thief in zip([earlier, later], thieves, strict=True):
            thief.cookies = owner.cookies
            assert thief.get("/status").url.path == "/status"
            owner.submit("/sign-out").raise_for_status()
            assert thief.get("/status").url.path == "/sign-in"
        for _ in range(guesses.FOR_NAME_AT_ADDRESS - 1):
            assert guesser.sign_in("expert", "wrong").status_code == 422
        assert guesser.sign_in("expert").status_code == 429

    eventually(
        lambda: all(
            end < clock.now() for _, end in sorted(site.rows(SignIn.id, SignIn.expires_at))[-2:]
        )
    )
    assert guesser.sign_in("expert").status_code == 429
    assert [thief.get("/status").url.path for thief in thieves] == ["/sign-in"] * 2
