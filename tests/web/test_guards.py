"""What stands before every route: tokens, limits, headers, proxies and the page for a bug."""

from contextlib import closing

import httpx
import pytest

from taskbook.db import Database
from taskbook.services.books import usable
from taskbook.tables import SignIn
from tests.support.site import SOIL, Site, Visitor, new_record, words

PH, KIND = SOIL["parameters"]


def test_a_busy_terminal_is_shut_out_at_once_and_never_reaches_another_book(site, book, terminal):
    site.create_book(slug="other")
    terminal.submit(new_record())
    body = {"records": [new_record()]}
    assert site.api(terminal.token, "/books/other").post("/records", json=body).status_code == 404

    book.admin.call("DELETE", f"/terminals/{terminal.id}")

    assert terminal.post("/records", json=body).status_code == 401
    assert book.counts() == (1, 0)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("depth", "status"), [(32, 200), (33, 422), (100_000, 422)])
def test_nesting_has_a_limit(terminal, depth, status):
    inner = "[" * (depth - 1) + "]" * (depth - 1)
    body = f'{{"records": [], "more": {inner}}}'

    response = terminal.post("/records", content=body, headers={"Content-Type": "application/json"})

    assert response.status_code == status
    if response.is_error:
        assert "32" in response.text  # The refusal names the limit.


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("extra", "status"), [(0, 201), (1, 413)])
def test_parameters_and_levels_have_limits(site, extra, status):
    wide = [PH | {"key": f"p{number}"} for number in range(200 + extra)]
    varied = [KIND | {"levels": list(map(str, range(2000 + extra)))}]

    for slug, parameters in (("wide", wide), ("varied", varied)):
        book = SOIL | {"slug": slug, "parameters": parameters}
        assert site.api(site.admin_token).post("/books", json=book).status_code == status


@pytest.mark.sqlite_only
def test_one_caller_past_the_rate_holds_up_no_other_and_made_up_tokens_gain_nothing(settings):
    strict = settings.model_copy(update={"requests_a_minute": 20})
    with closing(Database.open(strict)) as db, closing(Site(db)) as site:
        book = site.create_book()
        terminal = book.terminal()

        replies = [book.admin.get("/runs") for _ in range(21)]
        assert (replies[10].status_code, replies[-1].status_code) == (200, 429)
        assert 0 < int(replies[-1].headers["Retry-After"]) <= 60
        terminal.submit(new_record())

        guesses = [site.api(f"guess{number}", book.path).get("/runs") for number in range(21)]
        assert (guesses[10].status_code, guesses[-1].status_code) == (401, 429)
        assert {terminal.statuses(new_record())[0] for _ in range(30)} == {"stored"}
        assert site.visitor().get("/sign-in").status_code == 429


@pytest.mark.sqlite_only
def test_every_kind_of_response_has_the_usual_headers(site):
    for path in ("/sign-in", "/absent", "/static/style.css", "/api/v1/books/soil"):
        headers = site.visitor().get(path).headers
        assert "default-src 'self'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["X-Frame-Options"] == "DENY"
        assert "Strict-Transport-Security" not in headers


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("peer", "believed"), [("127.0.0.1", "203.0.113.9"), ("127.0.0.2", "127.0.0.2")]
)
def test_a_forwarded_address_is_believed_only_from_the_proxy(site, peer, believed):
    site.add_user("ann", "viewer")
    with Visitor(site.url, transport=httpx.HTTPTransport(local_address=peer)) as visitor:
        visitor.headers["X-Forwarded-For"] = "203.0.113.9"
        visitor.sign_in("ann")

    assert site.rows(SignIn.address) == [believed]


@pytest.mark.sqlite_only
def test_a_bug_gives_a_page_whose_incident_is_in_the_log(site, book, monkeypatch, caplog):
    admin = site.visitor("admin")
    monkeypatch.setattr(usable, "count_usable", lambda *_: 1 / 0)

    response = admin.get("/")

    [entry] = [entry for entry in caplog.records if entry.message == "Request failed"]
    assert (response.status_code, response.headers["X-Frame-Options"]) == (500, "DENY")
    assert entry.incident in words(response)
    assert "ZeroDivision" not in response.text


@pytest.mark.sqlite_only
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_its_limit_is_refused_with_the_limit_as_json_or_a_page(
    site, book, terminal, chunked
):
    def post(client, path, megabytes, content_type):
        parts = [b" " * 2**20] * megabytes
        content = iter(parts) if chunked else b"".join(parts)
        return client.post(path, content=content, headers={"Content-Type": content_type})

    as_json = post(terminal, "/records", 9, "application/json")
    form = "application/x-www-form-urlencoded"
    as_page = post(site.visitor("admin"), "/books/soil/settings", 9, form)

    assert as_json.status_code == as_page.status_code == 413
    assert "larger than 8 MB" in as_json.json()["detail"]
    assert "larger than 8 MB" in words(as_page)
    assert "Content-Security-Policy" in as_page.headers


@pytest.mark.sqlite_only
def test_a_file_past_a_raised_limit_is_refused_with_the_limit_of_the_file(site, book):
    response = site.visitor("admin").post("/new-form", files={"files": bytes(102 * 2**20)})

    assert response.status_code == 413
    assert "larger than 100 MB" in words(response)
