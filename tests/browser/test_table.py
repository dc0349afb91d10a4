"""Working in the table, and looking at the map and the reports."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import PHONE, assert_accessible, press
from tests.support.site import GRADE

pytestmark = pytest.mark.sqlite_only

CONTEXT = [{"key": "day", "type": "date"}, {"key": "place", "type": "point"}]


@pytest.fixture
def book(site):
    book = site.create_book(context=CONTEXT, targets=[GRADE])
    book.records = book.fill(
        [
            (
                {"ph": 1 + at / 10, "day": f"2025-0{4 + at % 2}-09", "place": [at / 100, 36.8]},
                {"grade": "poor" if at else "good"},
            )
            for at in range(121)
        ]
    )
    return book


def test_an_admin_filters_edits_a_cell_saves_the_view_and_acts_on_all(site, book, browsers):
    page = browsers.signed_in(site, "admin")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/books/soil/records")
    for column, value in (("grade", "poor"), ("day", "May 2025")):
        page.get_by_role("button", name="Add a filter").click()
        page.locator(".condition").last.get_by_label("Column").select_option(column)
        page.locator(".condition").last.get_by_label("Value").fill(value)
    press(page, "Apply")
    expect(page.get_by_text("60 records match")).to_be_visible()

    page.locator("[data-edit=ph]").first.click()
    page.locator("#editor").get_by_label("ph").fill("99")
    page.keyboard.press("Enter")
    expect(page.locator("#editor")).to_contain_text("99 is outside")
    page.locator("#editor").get_by_label("ph").fill("13.5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("59 records match")).to_be_visible()
    assert book.admin.record(book.records[-2])["values"]["ph"] == 13.5

    page.get_by_text("Views", exact=True).click()
    page.get_by_label("Save this view as").fill("Poor in May")
    press(page, "Save the view")
    expect(page.locator("h1")).to_have_text("Poor in May")

    page.get_by_label("All that match").check()
    press(page, "Exclude from training")
    expect(page.get_by_text("59 records excluded")).to_be_visible()


def test_a_point_on_the_map_opens_its_record_with_no_other_server(site, book, browsers):
    page = browsers.signed_in(site, "admin")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto("/books/soil/records/map")
    expect(page.locator(".map-scale")).to_contain_text("km")

    page.locator("#map canvas").click()

    page.wait_for_url("**/records/*-*")
    middle = {record["id"] for record in book.records[58:63]}
    assert page.url.rpartition("/")[2] in middle
    assert all(url.startswith(site.url) for url in requests)


def test_the_new_pages_are_accessible_in_the_dark_on_a_phone(site, book, browsers):
    page = browsers.signed_in(site, "admin", viewport=PHONE, color_scheme="dark")

    for path in ("overview", "records?column=ph&value=2", "records/map", "records/reports"):
        page.goto(f"/books/soil/{path}")
        assert_accessible(page)

    expect(page.locator("#chart-report .legend")).to_contain_text("poor")
    expect(page.locator("#chart-report .axes")).to_contain_text("May 2025")


def test_an_admin_is_offered_the_browsers_zone_and_times_then_follow_it(site, book, browsers):
    page = browsers.signed_in(site, "admin", timezone_id="Asia/Tokyo")
    page.goto("/books/soil")
    press(page, "Use that time zone")
    page.goto("/books/soil/records")
    elsewhere = browsers.signed_in(site, "admin", timezone_id="America/Lima")
    elsewhere.goto("/books/soil/records")

    assert book.row().policy.time_zone == "Asia/Tokyo"
    expect(page.locator("time").first).not_to_contain_text("UTC")
    expect(elsewhere.locator("time").first).to_have_text(page.locator("time").first.inner_text())
