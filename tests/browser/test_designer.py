"""The designer on forms with logic, groups, repeats and lists."""

import pytest
from playwright.sync_api import expect

from taskbook.services.books import form_files
from taskbook.spec.fields.multi import MOST_LEVELS_READ
from taskbook.spec.levels import MAX_LEVELS
from tests.browser.support import assert_accessible, open_card, press
from tests.support.site import GRADE, SOIL, Book, new_record

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
IMPORTED = {
    "parameters": [
        {
            "key": "n",
            "title": "n",
            "type": "number",
            "whole": True,
            "calculation": "count(${rows})",
        },
        KIND | {"group": "inner", "source": {"name": "soils", "filter": "wet = 'y' or true()"}},
        {"key": "pests", "type": "multi", "levels": [{"key": "a", "picture": "a.png"}, "b"]},
    ],
    "targets": [GRADE],
    "context": [
        GRADE | {"key": "seen", "node": "grade", "fact_for": "grade", "appearance": "minimal"},
        {"key": "hello", "type": "notice", "prompt": "Two\nlines ${n}", "prompts": {"es": "Dos"}},
        {"key": "began", "type": "date", "with_time": True, "automatic": "start", "hidden": True},
        {"key": "at", "type": "time", "triggers": [{"key": "kind", "value": "now()"}]},
        {"key": "edge", "type": "route", "closed": True, "group": "outer", "read_only": True},
        {"key": "song", "type": "file", "media": "audio", "required_if": "${n} > 1"},
        {"key": "plot", "type": "choice", "levels": [], "source": {"name": "plots"}},
        {
            "key": "rows",
            "type": "repeat",
            "count": "2",
            "fields": [
                PH | {"group": "in_row", "max": 1.125, "constraint": ". > 0", "default": "1"},
                {"key": "why", "type": "note", "one_line": True, "help": "a\nb"},
            ],
        },
    ],
    "order": ["hello", "kind", "seen", "edge", "pests", "began", "at", "song", "plot", "rows", "n"],
    "groups": [
        {"key": "in_row"},
        {"key": "empty"},
        {"key": "inner", "group": "outer", "relevant": "true()"},
        {"key": "outer", "title": "Outer", "titles": {"fr": "Dehors"}},
    ],
    "lists": {"soils": [{"name": "clay", "wet": "y"}, {"name": "sand", "wet": "n"}], "spare": []},
    "attachments": {"plots.csv": "", "a.png": "", "unused.csv": ""},
}
UNFOLD_ALL = """() => {
  for (let next; (next = document.querySelector(".toggle[aria-expanded=false]")); ) next.click();
  document.querySelectorAll(".declared summary").forEach((summary) => summary.click());
}"""
WOULD_WARN = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def designer_of(book, browsers):
    page = browsers.signed_in(book.site, "admin")
    page.goto(f"{book.path}/design")
    return page


def add(page, button, title, kind=None):
    """Add a field, and return its card."""
    page.get_by_role("button", name=button).click()
    page.keyboard.type(title)
    card = page.locator(".declared.open").last
    if kind:
        card.get_by_role("combobox", name="Kind").select_option(kind)
    return card


def test_an_imported_form_is_saved_as_it_came_even_with_every_card_opened(site, browsers):
    book = site.create_book(**IMPORTED)
    page = designer_of(book, browsers)
    expect(page.locator(".declared input")).to_have_count(0)

    page.evaluate(UNFOLD_ALL)
    assert not page.evaluate(WOULD_WARN)
    press(page, "Save and review")

    assert book.row().draft.model_dump_json() == book.row().spec.model_dump_json()


def test_a_repeat_with_logic_is_designed_renamed_mended_and_previewed(book, browsers):
    page = designer_of(book, browsers)
    add(page, "Add a repeat", "Plants")
    add(page, "Add a question inside", "Leaves")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name='Sum "Leaves" as a parameter')).to_be_visible()
    card = add(page, "Add a question inside", "Spotted")
    card.get_by_text("Logic:").click()
    constraint = card.get_by_role("group", name="Accept an answer only if it")
    constraint.get_by_label("Or the answer to").select_option("Leaves")
    constraint.get_by_role("button", name="Add this condition").click()
    card.get_by_label("Message if it is refused").fill("More than were checked.")
    card.get_by_role("textbox", name="Ask only when").fill("${nothing} > 1")
    assert_accessible(page)
    page.get_by_role("button", name='Sum "Spotted" as a parameter').click()
    open_card(page, "Leaves").get_by_label("Title", exact=True).fill("Leaves checked")
    assert page.evaluate(WOULD_WARN)

    press(page, "Save and review")
    card = page.get_by_role("group", name="Spotted", exact=True)
    expect(card.locator(".notice.error")).to_contain_text('"Spotted"')
    assert page.evaluate(WOULD_WARN)
    card.get_by_text("Logic:").click()
    card.get_by_role("textbox", name="Ask only when").fill("")
    press(page, "Save and review")

    draft = book.row().draft
    assert draft.all_fields["spotted"].constraint == ". <= ${leaves_checked}"
    rows = [{"leaves_checked": 5, "spotted": 2}, {"leaves_checked": 1}]
    assert draft.check({"ph": 6, "plants": rows})["total_spotted"] == 2
    preview = page.locator("#preview")
    preview.get_by_role("button", name="Add").click()
    preview.get_by_label("Leaves checked").fill("2")
    preview.get_by_label("Spotted", exact=True).fill("3")
    preview.get_by_role("button", name="Check", exact=True).click()
    expect(preview).to_contain_text("More than were checked.")


def test_levels_are_pasted_as_lines_as_pairs_and_read_from_a_file(book, browsers):
    page = designer_of(book, browsers)
    card = open_card(page, "parameters 2")
    card.get_by_role("button", name="Paste them as lines").click()
    card.get_by_label("Levels, one a line").fill("sand\n\nloam\nclay\nloam")
    card = add(page, "Add a context field", "Village", "Choice")
    card.get_by_label("Its levels").select_option("Depend on an earlier answer")
    card.get_by_label("The earlier question").select_option("kind")
    card.get_by_label("one pair a line").fill("clay, Oak\nsand\tOak\npeat, Elm")
    card = add(page, "Add a context field", "Plot", "Choice")
    card.get_by_label("Its levels").select_option("Come from a CSV or GeoJSON file")
    file = {"name": "plots.csv", "mimeType": "text/csv", "buffer": b"code,owner\np1,Ann\np2,Bo"}
    card.get_by_label("The file").set_input_files(file)
    card.get_by_label("The column to show").select_option("owner")
    card = add(page, "Add a parameter", "Pests", "Choose several")
    card.get_by_role("button", name="Paste them as lines").click()
    card.get_by_label("Levels, one a line").fill("mite\nslug")

    press(page, "Save and review")

    draft = book.row().draft
    assert list(draft.entered["kind"].options) == ["sand", "loam", "clay", "peat"]
    assert draft.entered["village"].options == {"Oak": "Oak", "Oak_2": "Oak", "Elm": "Elm"}
    assert draft.check({"ph": 6, "pests": []})["pests"] == []
    assert draft.entered["plot"].options == {"p1": "Ann", "p2": "Bo"}
    with book.site.db.read() as tx:
        lists = form_files.lists_of(tx, book.row(), draft)
    assert len(lists["plots"]) == 2
    problems = draft.read_leniently({"ph": 6, "kind": "clay", "village": "Elm"}, lists).problems
    assert [problem.code for problem in problems] == ["not_offered"]


def test_a_new_book_takes_a_group_days_since_sowing_a_measured_target_and_a_file(site, browsers):
    page = browsers.signed_in(site, "admin")
    page.goto("/new-book")
    page.get_by_label("Title of the book").fill("Maize")
    for blank in ("parameters 1", "targets 1"):
        open_card(page, blank).get_by_label("Remove the field").click()
    add(page, "Add a group", "Dates")
    add(page, "Add a question inside", "Sown", "Date")
    card = add(page, "Add a context field", "Seen", "Date")
    card.get_by_text("More").click()
    card.get_by_label("Lies in").select_option("Dates")
    card = add(page, "Add a calculated value", "Age")
    card.get_by_label("Or as the days from").select_option("Sown")
    card.get_by_label("Until").select_option("Seen")
    card = add(page, "Add a context field", "Rust", "Yes or no")
    card.get_by_role("button", name="Make a target of it").click()
    card = add(page, "Add a context field", "Plot", "Choice")
    card.get_by_label("Its levels").select_option("Come from a CSV or GeoJSON file")
    file = {"name": "plots.csv", "mimeType": "text/csv", "buffer": b"name,label\np1,Hill"}
    card.get_by_label("The file").set_input_files(file)
    expect(card.get_by_label("The column to show")).to_be_visible()
    press(page, "Publish the book")

    book = Book(site, "maize")
    values = {"sown": "2026-03-01", "seen": "2026-03-11", "rust": True, "plot": "p1"}
    book.admin.submit(record := new_record(values))

    stored = book.admin.record(record)
    assert stored["values"] == values | {"age": 10}
    assert [verdict["value"] for verdict in stored["verdicts"].values()] == [True]
    assert book.row().spec.branches["seen"].path == ("dates", "seen")


def test_a_list_that_is_too_long_for_a_model_is_not_offered_as_a_parameter(book, browsers):
    page = designer_of(book, browsers)
    card = add(page, "Add a context field", "Plot", "Choice")
    offer = card.get_by_role("button", name="Make it a parameter")
    card.get_by_label("Its levels").select_option("Come from a CSV or GeoJSON file")
    for rows, offers in [(MAX_LEVELS + 1, 0), (2, 1)]:
        listing = "name\n" + "\n".join(map(str, range(rows)))
        file = {"name": "plots.csv", "mimeType": "text/csv", "buffer": listing.encode()}
        card.locator("input[type=file]").set_input_files(file)
        expect(card).to_contain_text(f"Rows: {rows:,}.")
        expect(offer).to_have_count(offers)

    card = add(page, "Add a context field", "Pests", "Choose several")
    card.get_by_role("button", name="Paste them as lines").click()
    for levels, offers in [(MOST_LEVELS_READ + 1, 0), (MOST_LEVELS_READ, 1)]:
        card.get_by_label("Levels, one a line").fill("\n".join(map(str, range(levels))))
        card.get_by_label("Levels, one a line").blur()
        expect(card.get_by_role("button", name="Make it a parameter")).to_have_count(offers)
