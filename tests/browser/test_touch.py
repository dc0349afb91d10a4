"""Nothing on the terminal moves under a finger."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Revision
from tests.browser.support import KEPT_BOOK, PHONE
from tests.support.site import SOIL, eventually, new_record

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
PARAMETERS = [PH | {"max": 2000, "usual_max": 9}, KIND | {"carry_over": True}]
QUEUE = "async (body) => (await import('/static/terminal/store.js')).enqueue(body, undefined, [])"


class Finger:
    """Touches the screen where an element is, and does not follow it as Playwright would."""

    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)

    def press(self, element):
        box = element.bounding_box()
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self._send("touchStart", [point])

    def lift(self):
        self._send("touchEnd", [])

    def tap(self, element):
        self.press(element)
        self.lift()

    def _send(self, kind, points):
        self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def place_of(element):
    return pytest.approx(element.bounding_box()["y"], abs=1)


@pytest.fixture
def book(site):
    return site.create_book(parameters=PARAMETERS, title="Soil of the northern fields, " * 4)


@pytest.fixture
def phone(book, browsers):
    return browsers.phone(book, has_touch=True, is_mobile=True)


def test_a_choice_tapped_after_a_doubtful_number_stays_put_and_is_stored(site, phone):
    page, finger = phone.page, Finger(phone.page)
    page.get_by_label("clay").check()

    for text, level in (("1,250", "sand"), ("5-2", "clay"), ("12", "sand")):
        page.reload()
        page.get_by_label("ph", exact=True).fill(text)
        choice = page.get_by_label(level)
        place = place_of(choice)
        finger.tap(choice)
        expect(choice).to_be_checked()
        expect(page.locator(".message .problem")).to_be_visible()
        assert choice.bounding_box()["y"] == place
    page.get_by_label("This is unusual").check()
    phone.save()

    phone.shows_sent(1)
    assert site.rows(Revision.values) == [{"ph": 12, "kind": "sand"}]


def test_starting_a_record_after_a_save_moves_nothing(phone):
    page = phone.page
    page.get_by_label("clay").check()
    phone.enter(6)
    choice = page.get_by_label("sand")
    place = place_of(choice)

    Finger(page).tap(choice)

    expect(choice).to_be_checked()
    expect(page.get_by_text("Saved on this device")).to_be_hidden()
    assert choice.bounding_box()["y"] == place


def test_a_notice_that_arrives_moves_nothing_and_is_pointed_to(phone):
    page = phone.page
    page.get_by_label("ph", exact=True).fill("6")
    choice = page.get_by_label("sand")
    place = place_of(choice)

    page.evaluate(QUEUE, new_record({"ph": -1}))
    phone.reconnect(left=1)

    expect(page.locator("#returned .badge")).to_be_attached()
    assert choice.bounding_box()["y"] == place
    page.locator("#above").tap()
    expect(page.locator("#returned h2")).to_be_in_viewport()
    expect(page.locator("#above")).to_be_hidden()


def test_a_new_version_waits_for_the_finger_to_lift(book, phone):
    page, finger = phone.page, Finger(phone.page)
    book.publish(parameters=[PH | {"key": "depth"}, *PARAMETERS])
    choice = page.get_by_label("sand")
    place = place_of(choice)

    finger.press(choice)
    phone.reconnect()
    eventually(lambda: page.evaluate(KEPT_BOOK)["version"] == 2)
    # The page's own reading of the news was asked for before this one.
    page.evaluate(KEPT_BOOK)

    assert choice.bounding_box()["y"] == place


def test_the_second_half_of_a_double_tap_does_not_press_what_the_first_brought(site, browsers):
    depth = PH | {"key": "depth"}
    page = browsers.phone(site.create_book(parameters=[PH, depth, KIND]), has_touch=True).page
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.evaluate(
        """() => document.querySelector("button.save").addEventListener("click", () => {
          window.clicks = 0;
          document.body.addEventListener("click", () => window.clicks++, { capture: true });
        }, { once: true })"""
    )
    box = page.locator("button.save").bounding_box()
    spot = box["x"] + 40, box["y"] + box["height"] / 2

    page.touchscreen.tap(*spot)
    expect(page.get_by_label("depth")).to_have_attribute("aria-invalid", "true")
    page.touchscreen.tap(*spot)
    page.get_by_label("depth").tap()

    expect(page.get_by_label("depth")).to_be_focused()
    assert page.evaluate("clicks") == 1


def test_a_tap_after_typing_is_never_taken_for_half_of_a_double_tap(phone):
    page = phone.page
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    ph, choice = page.get_by_label("ph", exact=True), page.get_by_label("sand")
    box = choice.bounding_box()
    spot = box["x"] + box["width"] / 2, ph.bounding_box()["y"] + box["height"] / 2

    page.touchscreen.tap(*spot)
    page.keyboard.type("6")
    page.evaluate("document.body.style.minHeight = '200vh'")
    choice.evaluate("(input, y) => scrollBy(0, input.getBoundingClientRect().top - y)", spot[1] - 9)
    page.touchscreen.tap(*spot)

    expect(choice).to_be_checked()


def test_a_long_title_takes_one_line(phone):
    assert phone.page.locator("header").bounding_box()["height"] < PHONE["height"] / 12


def test_a_quick_second_tap_does_not_land_on_a_field_that_the_first_brought(site, browsers):
    wet = {"key": "wet", "type": "boolean", "shown_if": {"key": "kind", "levels": ["clay"]}}
    slope = {"key": "slope", "type": "choice", "levels": ["flat", "steep"]}
    page = browsers.phone(site.create_book(parameters=[PH, KIND, wet, slope]), has_touch=True).page
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.get_by_label("ph", exact=True).fill("6")
    aim = page.get_by_label("flat").bounding_box()

    page.get_by_label("clay").tap()
    page.touchscreen.tap(aim["x"] + 5, aim["y"] + 5)

    expect(page.get_by_label("Yes")).not_to_be_checked()
    page.clock.run_for(1000)
    page.get_by_label("No", exact=True).tap()
    page.get_by_label("steep").tap()
    expect(page.locator(".entry :checked")).to_have_count(3)


def test_a_number_that_was_too_low_only_while_it_was_typed_leaves_no_gap(site, browsers):
    page = browsers.phone(site.create_book(parameters=[PH | {"min": 10}, KIND])).page
    choice = page.get_by_label("sand")
    place = place_of(choice)

    page.get_by_label("ph", exact=True).press_sequentially("12")

    assert choice.bounding_box()["y"] == place
