"""Where a book opens, what its menus offer, and what its pages call things."""

import re

import httpx
import pytest

from tests.support.files import load
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, new_record, words

pytestmark = pytest.mark.sqlite_only


def menu(visitor, path, kind):
    nav = re.search(rf'<nav class="{kind}".*?</nav>', visitor.get(path).text, re.DOTALL)[0]
    return re.findall(r"<a [^>]*>([^<]*)</a>", nav)


@pytest.mark.parametrize(
    ("role", "opens_on", "tabs"),
    [
        ("admin", "/books/soil/overview", "Overview Records Label Ask Model Settings"),
        ("expert", "/books/soil/label", "Label Overview Records Ask Model"),
        ("operator", "/terminal/soil/", "Enter Overview Ask Model"),
        ("viewer", "/books/soil/overview", "Overview Ask Model"),
    ],
)
def test_a_book_opens_on_what_matters_to_the_role(book, role, opens_on, tabs):
    visitor = book.visitor("someone" if role == "admin" else role, role)

    assert visitor.get("/books/soil").url.path == opens_on
    assert menu(visitor, "/books/soil/overview", "tabs") == tabs.split()


def test_the_overview_counts_the_loop_and_says_what_to_do_next(site, book):
    admin = site.visitor("admin")
    assert "import the records that you already have" in admin.read("/books/soil")

    book.fill(soil_rows(12))
    book.admin.submit(new_record(), new_record())

    page = admin.read("/books/soil")
    assert "Entered 14 14 in the last 7 days Waiting 2 for a verdict Settled 12" in page
    assert "Label 2 records" in page
    assert "Give your experts a role" in page
    assert "Train a first model now" in page


def test_special_pages_are_offered_where_they_apply_or_are_turned_on(site, book):
    admin = site.visitor("admin")
    special = {"Ranking", "Fuzzy estimate", "Series"}

    def offered():
        return special & set(menu(admin, "/books/soil/ask", "sections"))

    assert offered() == set()
    assert admin.get("/books/soil/ask/ranking").status_code == 200
    load(site, "ph,yield (low),yield,yield (high)\n5,30,40,50\n")
    assert offered() == {"Fuzzy estimate"}
    admin.submit("/books/soil/settings", tools=["", "series"])
    assert offered() == {"Fuzzy estimate", "Series"}


def test_runs_are_numbered_within_their_book_and_the_api_keeps_its_ids(site, book):
    other = site.create_book(slug="other")
    for each in (other, book):
        each.fill(soil_rows(20))
        run = train_here(each)
    book.admin.call("POST", f"/runs/{run['id']}/serve?pinned=true")
    admin = site.visitor("admin")

    assert run["id"] == 2
    assert "Run 1 serving pinned" in admin.read("/books/soil/training")
    assert "serving pinned" in admin.read("/books/soil/training/compare")
    pages = ("training", "training/model", "training/compare", "progress/alerts", "training/2/card")
    for path in pages:
        assert not re.search("[Rr]un 2", admin.read(f"/books/soil/{path}")), path
    assert "From run 1" in words(admin.submit("/books/soil/ask", {"value:ph": 6}))


def test_the_audit_shows_what_a_setting_changed_from_and_to(site, book):
    admin = site.visitor("admin")
    book.member("ann", "expert")
    book.member("ann", "viewer")
    admin.submit("/books/soil/settings", quorum=3, rule_percent=50, show_model="true")

    trail = admin.read("/books/soil/settings/audit")

    assert (
        "Experts for each verdict: from 1 to 3; Experts see the model's opinion: from no to yes"
        in trail
    )
    assert "Role: from expert to viewer" in trail
    assert "by rules" not in trail


def test_the_answer_and_its_advice_come_first_and_in_todays_words(site):
    book = site.create_book(targets=[GRADE])
    book.fill(
        [(case, {"grade": "good" if case["ph"] > 6.5 else "poor"}) for case, _ in soil_rows(60)]
    )
    train_here(book)
    book.set_policy(bands={"grade": [{"level": "good", "advice": "Sow now."}]})
    book.publish(targets=[GRADE | {"levels": ["poor", "fair", {"key": "good", "title": "Fine"}]}])

    case = {"value:ph": 8.5, "value:kind": "clay"}
    page = words(site.visitor("admin").submit("/books/soil/ask", case))

    assert page.index("grade Fine") < page.index("Sow now.") < page.index("is provisional")


def test_a_program_refreshes_the_export_with_a_token_and_is_never_redirected(site, book):
    book.fill(soil_rows(2))
    address = f"{site.url}/books/soil/export"
    token = site.admin_token

    unasked = httpx.get(address)
    as_basic = httpx.get(address, auth=("anyone", token))
    as_bearer = httpx.get(address, headers={"Authorization": f"Bearer {token}"})

    assert unasked.status_code == 401
    assert unasked.headers["www-authenticate"].startswith("Basic")
    assert as_basic.text == as_bearer.text
    assert len(as_basic.text.splitlines()) == 3
    assert httpx.get(address, auth=("admin", "wrong")).status_code == 401
    assert httpx.get(address, auth=("", book.terminal().token)).status_code == 403
    assert httpx.get(address, headers={"Accept": "text/html"}).status_code == 303
