"""An unclear number is asked about where it is typed, and settled with one press."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Label, Revision
from tests.browser.support import PHONE, assert_accessible, open_card, press
from tests.support.site import new_record
from tests.support.value_cases import NUMBERS, WHOLE_NUMBERS

pytestmark = pytest.mark.sqlite_only

MASS = {"key": "mass", "type": "number", "min": 0, "max": 9000}
READINGS = """async (texts) => {
  const { readings } = await import("/static/typed-numbers.js");
  return Object.fromEntries(texts.map((text) => [text, readings(text)]));
}"""
WHOLE = """async (texts) => {
  const { problemWith, readings } = await import("/static/typed-numbers.js");
  const read = (text) => problemWith(text, { whole: true }) ?? readings(text, { whole: true })[0];
  return Object.fromEntries(texts.map((text) => [text, read(text)]));
}"""


@pytest.fixture
def book(site):
    return site.create_book(parameters=[MASS], targets=[MASS | {"key": "yield"}])


@pytest.fixture
def page(site, book, browsers):
    """An admin's page, in a browser whose own number boxes would take a decimal comma."""
    return browsers.signed_in(site, "admin", locale="de-DE", viewport=PHONE)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_browser_reads_numbers_as_the_shared_table_says(page):
    assert page.evaluate(READINGS, list(NUMBERS)) == NUMBERS
    assert page.evaluate(WHOLE, list(WHOLE_NUMBERS)) == WHOLE_NUMBERS


def test_the_designer_asks_about_each_limit_even_a_folded_one(book, page):
    page.goto("/books/soil/design")
    field = open_card(page, "parameters 1")
    field.get_by_label("Lowest").fill("−0,5")
    field.get_by_label("Highest").fill("1,000")
    field.get_by_text("More").click()
    field.get_by_label("Confirm above").fill("2,125")
    field.get_by_text("More").click()

    button(page, "Save and review").click()
    expect(page.locator(".readings button")).to_have_text(["1000", "1", "2125", "2.125"])
    assert_accessible(page)
    button(page, "1000").click()
    button(page, "2.125").click()
    press(page, "Save and review")

    [mass] = book.row().draft.parameters
    assert (mass.min, mass.max, mass.usual_max) == (-0.5, 1000, 2.125)


def test_the_designer_takes_back_the_limits_that_it_shows(book, page):
    book.publish(parameters=[MASS | {"min": 1e-7, "max": 1.125}])
    page.goto("/books/soil/design")

    press(page, "Save and review")

    [mass] = book.row().draft.parameters
    assert (mass.min, mass.max) == (1e-7, 1.125)


@pytest.mark.parametrize(("pressed", "stored"), [("3250", 3250), ("3.25", 3.25)])
def test_the_terminal_asks_and_saves_what_is_pressed(site, book, browsers, pressed, stored):
    phone = browsers.phone(book)
    phone.page.get_by_label("mass").fill("٣,٢٥٠")

    phone.page.locator("button.save").click()
    assert_accessible(phone.page)
    button(phone.page, pressed).click()
    phone.save()

    phone.shows_sent(1)
    assert site.rows(Revision.values) == [{"mass": stored}]


def test_an_expert_who_cannot_tell_is_not_asked_about_what_they_typed(site, book, page):
    book.admin.submit(new_record({"mass": 5}))
    page.goto("/books/soil/label")
    page.get_by_label("yield").fill("3,000")
    page.keyboard.press("Enter")
    expect(button(page, "3000")).to_be_visible()

    with page.expect_navigation():
        page.get_by_role("button", name="Cannot tell").click()

    assert site.rows(Label.value) == [None]


def test_a_box_keeps_its_limits_and_a_whole_one_knows_a_thousand(page):
    page.goto("/planner")
    terminals = page.get_by_label("Terminals")

    for refused in ("20,000", "1,5", "0"):
        terminals.fill(refused)
        button(page, "Work it out").click()
        expect(terminals).to_have_attribute("aria-invalid", "true")
        assert page.url.endswith("/planner")
    terminals.fill("1,000")
    press(page, "Work it out")

    expect(terminals).to_have_value("1000")
