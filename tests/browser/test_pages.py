import pytest
from playwright.sync_api import expect

from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.worker import checks
from tests.browser.support import PHONE, assert_accessible
from tests.support import jobs
from tests.support.samples import soil_rows, train_here
from tests.support.site import SOIL, new_record

pytestmark = pytest.mark.sqlite_only

MARKUP = '<img src=x onerror="throw 1"><a href="/trap">'


def test_every_page_fits_a_phone_is_accessible_and_shows_users_text_as_text(site, browsers):
    titled = {
        group: [field | {"title": MARKUP} for field in SOIL[group]]
        for group in ("parameters", "targets")
    }
    book = site.create_book(title=MARKUP, **titled)
    book.fill(soil_rows(200))
    book.terminal(MARKUP).submit(*(records := [new_record() for _ in range(9)]))
    train_here(book)
    checks.refresh_outlook(site.db, book.row())
    for kind in registry.names_in(Lane.ANALYSIS):
        jobs.do(site.db, kind, book.row().id)
    page = browsers.signed_in(site, "admin", viewport=PHONE)
    paths = ["/", "/users", "/account", "/new-book", "/imports", "/planner", "/books/soil/overview"]
    paths += [
        "/reference",
        "/manual/index",
        "/manual/first-book",
        "/status",
        "/audit",
        "/users/access?user=admin",
        "/books/soil/training/1/card",
        f"/books/soil/records/{records[0]['id']}",
    ]

    for path in paths:
        assert page.goto(path).ok, path
        for chart in page.locator(".chart").all():
            expect(chart.locator(".plot svg").first).to_be_visible()
        assert_accessible(page)
        assert page.locator("img[src=x], a[*|href='/trap']").count() == 0, path
        links = page.locator("nav:is(.tabs, .sections) a[href^='/books']")
        paths += sorted(set(links.evaluate_all("(all) => all.map((a) => a.pathname)")) - set(paths))
    assert "/books/soil/records/health" in paths
