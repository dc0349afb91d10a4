import pytest
from playwright.sync_api import expect

from taskbook.worker import scheduler
from tests.browser.support import assert_accessible, press
from tests.support.files import workbook
from tests.support.samples import soil_rows

pytestmark = pytest.mark.sqlite_only


def untidy_workbook():
    """Return a survey with a title, a blank row, unclear dates, stray spellings and an "n/a"."""
    rows = []
    for number, (case, label) in enumerate(soil_rows(200)):
        kind = f" {case['kind'].title()}" if number % 7 == 0 else case["kind"]
        rows.append([f"S-{number}", "03/04/2025", case["ph"], kind, label["yield"], number % 3])
    rows[5][2] = "n/a"
    header = ["Sample", "Taken", "pH ", "Kind", "Yield", "Shelf"]
    return workbook([["Soil survey"], [], header, *rows[:50], [], *rows[50:]])


def test_an_untidy_workbook_becomes_a_trained_model(site, browsers):
    page = browsers.signed_in(site, "admin")
    with scheduler.running(site.db):
        page.get_by_role("link", name="Start from a spreadsheet").click()
        page.locator("input[type=file]").set_input_files(
            {"name": "Soil survey.xlsx", "mimeType": "", "buffer": untidy_workbook()}
        )

        expect(page.get_by_role("alert")).to_contain_text('Row 4, column "Taken"')
        page.get_by_role("combobox", name="Dates").select_option("day-first")
        page.get_by_label("Use of Shelf").select_option("Leave out")
        page.get_by_label("Shelf is a target").uncheck()
        page.get_by_label("Yield is a target").check()
        press(page, "Update the preview")
        expect(page.get_by_text("200 rows, with 2 inputs")).to_be_visible()
        expect(page.get_by_role("row", name="Kind")).to_contain_text("choice of 2: clay, sand")
        assert_accessible(page)
        press(page, "Import")
        expect(page.get_by_text("200 rows: 200 added")).to_be_visible()

        page.get_by_role("link", name="Check their health").click()
        cell = page.locator(".cells a").first
        cell.scroll_into_view_if_needed(timeout=60_000)
        cell.click()
        expect(page.get_by_text("the records of one finding")).to_be_visible()

        page.get_by_role("link", name="Model", exact=True).click()
        page.get_by_role("link", name="Runs", exact=True).first.click()
        expect(page.locator("h1")).to_have_text("Run 1 serves", timeout=240_000)
    page.get_by_role("link", name="Ask", exact=True).click()
    page.get_by_label("pH").fill("8")
    page.get_by_label("Kind").select_option("clay")
    press(page, "Get the answer")
    assert float(page.locator(".answer").inner_text()) == pytest.approx(58, abs=2)
