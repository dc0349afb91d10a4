"""Judging photos in a browser: the gallery's keys, the labelling page's layout, and the zoom."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Label
from tests.browser.support import PHONE, assert_accessible
from tests.labels.support import GALLERY, QUEUE, add_leaves
from tests.support import photos
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

SCALE = "image => new DOMMatrix(image.style.transform).a"


def press_key(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def pinch(page, widths):
    """Put two fingers on the middle of the screen, and move them these distances apart."""
    device = page.context.new_cdp_session(page)
    for position, width in enumerate(widths):
        fingers = [{"x": 180 + side * width / 2, "y": 300, "id": side + 1} for side in (-1, 1)]
        kind = "touchMove" if position else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_an_expert_grades_a_group_in_full_view_by_keys_alone(site, browsers):
    add_leaves(site.create_book(**photos.FIELDS), 36)
    page = browsers.signed_in(site, "admin")
    page.goto(GALLERY)
    expect(page.locator(".photo-grid img").nth(11)).to_be_in_viewport(ratio=1)
    assert_accessible(page)

    for key in ("ArrowRight", "ArrowRight", "Space", "z"):
        page.keyboard.press(key)
    expect(page.locator(".viewer")).to_be_visible()
    page.keyboard.press("1")  # Must not grade what the zoom hides.
    page.keyboard.press("Escape")
    press_key(page, "2")
    expect(page.locator(".tick")).to_have_count(1)
    press_key(page, "3")

    assert site.rows(Label.value) == ["rust"] * 11 + ["miner"]


def test_on_a_phone_the_photo_and_its_buttons_share_the_first_screen_and_it_zooms(site, browsers):
    add_leaves(site.create_book(**photos.FIELDS), 2)
    page = browsers.signed_in(site, "admin", viewport=PHONE, has_touch=True)
    page.goto(QUEUE)
    photo = page.locator(".large-photos img")
    expect(photo).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdicts button").last).to_be_in_viewport(ratio=1)
    assert photo.bounding_box()["width"] > 0.9 * PHONE["width"]
    assert_accessible(page)

    photo.tap()
    zoomed = page.locator(".viewer img")
    expect(zoomed).to_be_visible()
    pinch(page, [60, 120, 180])
    eventually(lambda: zoomed.evaluate(SCALE) == pytest.approx(3, abs=0.1), seconds=20)
    page.keyboard.press("0")
    assert zoomed.evaluate(SCALE) == 1
    page.mouse.move(180, 300)
    page.mouse.wheel(0, -300)
    expect(zoomed).not_to_have_css("transform", "matrix(1, 0, 0, 1, 0, 0)")
