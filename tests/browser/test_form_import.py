"""Importing an XLSForm on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import PHONE, assert_accessible, press
from tests.support.xlsforms import row, xlsform

pytestmark = pytest.mark.sqlite_only


def test_picks_outlast_a_refusal_and_a_file_that_is_dropped_later(site, browsers):
    form = xlsform([row("decimal", "height"), row("select_one_from_file pests.csv", "pest")])
    page = browsers.signed_in(site, "admin", viewport=PHONE)
    page.goto("/new-form")
    picker = page.locator("input[type=file]")

    picker.set_input_files({"name": "form.xlsx", "mimeType": "", "buffer": form})
    page.get_by_label("Input: height").check()
    page.get_by_role("button", name="Review").click()
    expect(page.get_by_role("alert")).to_contain_text("target")
    picker.set_input_files({"name": "pests.csv", "mimeType": "", "buffer": b"name\nmite\naphid\n"})
    page.get_by_label("Input: pest").check()
    expect(page.locator("#needed")).to_contain_text("75")
    page.get_by_label("Name of a new target").fill("spray")
    page.get_by_label("Its levels").fill("yes, no,")
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#review")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Publish").click()
    page.wait_for_url("**/books/scouting/design/form")

    assert site.api(site.admin_token).read("/books/scouting/accumulation")["n"] == 2


def test_reloading_collects_code_leaves_it_working(site, book, browsers):
    book.admin.call("POST", "/terminals", {"name": "Ann"})
    page = browsers.signed_in(site, "admin")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/books/soil/terminals")
    press(page, "Code for Collect")
    address = page.locator(".invitation code").inner_text()

    page.reload()

    assert site.visitor().get(f"{address}/formList").status_code == 200
