"""A form that mixes parameters with context, on a terminal and in the designer."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Revision
from tests.browser.support import assert_accessible, open_card, press
from tests.support.site import SOIL

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
IF_CLAY = {"shown_if": {"key": "kind", "levels": ["clay"]}}
IF_WET = {"shown_if": {"key": "wet", "levels": [True]}}
INTERLEAVED = {
    "parameters": [KIND, PH],
    "context": [
        {"key": "wet", "type": "boolean"},
        {"key": "depth", "type": "number", "min": 0, "max": 200, "unit": "cm", "usual_max": 90}
        | IF_WET,
        {"key": "crust", "type": "choice", "levels": ["thin", "thick"]} | IF_CLAY,
        {"key": "note", "type": "note"},
    ],
    "order": ["wet", "depth", "kind", "crust", "ph", "note"],
}


@pytest.fixture
def book(site):
    return site.create_book(**INTERLEAVED)


@pytest.fixture
def designer(site, book, browsers):
    page = browsers.signed_in(site, "admin")
    page.goto("/books/soil/design")
    return page


def editor(designer, name):
    return open_card(designer, name)


def add_parameter(designer, title):
    designer.get_by_role("button", name="Add a parameter").click()
    designer.keyboard.type(title)
    editor(designer, "parameters 3").get_by_role("combobox", name="Kind").select_option("Yes or no")


def saved_draft(designer, book):
    press(designer, "Save and review")
    return book.row().draft


def test_a_terminal_asks_in_the_forms_order_and_checks_context(site, book, browsers):
    phone = browsers.phone(book)
    page = phone.page
    labels = page.locator(".entry .field:visible > :first-child")
    expect(labels).to_have_text(["wet", "kind", "ph", "note"])

    page.get_by_label("Yes").check()
    page.get_by_label("clay").check()
    expect(labels).to_have_text(["wet", "depth, cm", "kind", "crust", "ph", "note"])
    page.get_by_label("thin").check()
    page.get_by_label("ph", exact=True).fill("6")
    page.get_by_label("depth").fill("201")
    page.locator("button.save").click()
    expect(page.get_by_label("depth")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("depth").fill("120,5")
    page.get_by_label("This is unusual").check()
    assert_accessible(page)
    phone.save()

    phone.shows_sent(1)
    assert site.rows(Revision.values) == [
        {"wet": True, "depth": 120.5, "kind": "clay", "crust": "thin", "ph": 6}
    ]


def test_the_designer_shows_context_of_any_kind_and_saves_it_unchanged(book, designer):
    depth = editor(designer, "context 2")

    expect(depth.get_by_role("combobox", name="Kind")).to_have_value("number")
    expect(depth.get_by_label("Highest")).to_have_value("200")
    expect(designer.locator("#n")).to_have_text("2")
    assert saved_draft(designer, book).model_dump() == book.row().spec.model_dump()


def test_the_order_follows_fields_that_are_added_removed_and_renamed(book, designer):
    add_parameter(designer, "Stony")
    designer.get_by_role("button", name="Add a context field").click()
    designer.keyboard.type("Remark")
    editor(designer, "context 3").get_by_role("button", name="Remove the field").click()
    assert saved_draft(designer, book).order == [
        "wet", "depth", "kind", "ph", "stony", "note", "remark"
    ]  # fmt: skip

    designer.goto("/books/soil/design")
    editor(designer, "parameters 3").get_by_label("Title", exact=True).fill("Rocky")

    assert saved_draft(designer, book).order == [
        "wet", "depth", "kind", "ph", "rocky", "note", "remark"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("moved", "order"),
    [
        ("context 4", ["wet", "depth", "kind", "crust", "note", "ph"]),
        ("parameters 1", ["wet", "kind", "depth", "crust", "ph", "note"]),
    ],
)
def test_moving_a_field_moves_it_on_the_form_and_keeps_conditions(book, designer, moved, order):
    editor(designer, moved).get_by_role("button", name="Move the field up").click()

    draft = saved_draft(designer, book)

    assert draft.order == order
    assert draft.entered["crust"].shown_if.key == "kind"
    assert draft.entered["depth"].shown_if.key == "wet"


def test_a_field_cannot_move_above_the_one_that_it_depends_on(designer):
    expect(editor(designer, "context 3").get_by_label("Move the field up")).to_be_disabled()


def test_the_designer_lets_only_context_depend_on_context(designer):
    def parents(name):
        editor(designer, name).get_by_text("More").click()
        return editor(designer, name).get_by_label("Show this field").get_by_role("option")

    expect(parents("parameters 2")).to_contain_text(["Always", "kind"])
    expect(parents("context 4")).to_contain_text(["Always", "wet", "kind", "crust"])
    expect(editor(designer, "parameters 2").get_by_role("option", name="wet")).to_have_count(0)


def test_a_note_becomes_a_parameter_and_keeps_its_place_on_the_form(book, designer):
    editor(designer, "context 4").get_by_role("button", name="Make it a parameter").click()

    expect(designer.locator("#n")).to_have_text("3")
    draft = saved_draft(designer, book)
    assert draft.roles["note"] == "input"
    assert list(draft.entered) == list(book.row().spec.entered)
