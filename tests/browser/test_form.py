"""The terminal's form, its languages and its size, and its preview in the designer."""

import base64
import gzip
import re

import pytest
from playwright.sync_api import expect

from taskbook.tables import Record, Revision, StoredPhoto
from taskbook.web.assets import STATIC
from tests.browser.support import assert_accessible, press
from tests.support.site import SOIL

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
RICH = {
    "parameters": [
        PH | {"usual_max": 9, "titles": {"ru": "Кислотность"}, "section": "Soil"},
        KIND
        | {
            "levels": [{"key": "clay", "titles": {"ru": "Глина"}}, "sand"],
            "carry_over": True,
            "section": "Soil",
        },
        PH | {"key": "cracks", "shown_if": {"key": "kind", "levels": ["clay"]}},
        PH | {"key": "stones", "required": False},
    ],
    "context": [
        {"key": kind, "type": kind}
        for kind in ("note", "date", "photo", "point", "subject", "reference")
    ],
}


def test_a_decimal_comma_is_read_and_a_slip_is_shown(site, book, browsers):
    phone = browsers.phone(book)
    box = phone.page.get_by_label("ph", exact=True)

    for slip in ("1,2,3", "5-2"):
        box.fill(slip)
        phone.page.locator("button.save").click()
        expect(box).to_have_attribute("aria-invalid", "true")
        expect(box).to_have_accessible_description(re.compile("not a number"))
        expect(box).to_have_value(slip)
    phone.enter("4,75")

    phone.shows_sent(1)
    assert site.rows(Revision.values) == [{"ph": 4.75}]
    assert 0 < site.rows(Record.entry_seconds)[0] < 60


def test_limits_conditions_unknowns_and_carrying_over(site, browsers):
    phone = browsers.phone(site.create_book(**RICH))
    page = phone.page

    expect(page.get_by_label("cracks")).to_be_hidden()
    page.get_by_label("clay").check()
    page.get_by_label("cracks").fill("3")
    page.get_by_label("stones").fill("0")
    page.get_by_label("ph", exact=True).fill("12")
    page.locator("button.save").click()
    page.get_by_label("This is unusual").check()
    assert_accessible(page)
    phone.save()
    expect(page.get_by_label("clay")).to_be_checked()
    page.get_by_label("cracks").fill("4")
    page.get_by_label("sand").check()
    phone.enter(6)

    phone.shows_sent(2)
    assert sorted(site.rows(Revision.values), key=len) == [
        {"ph": 6, "kind": "sand"},
        {"ph": 12, "kind": "clay", "cracks": 3, "stones": 0},
    ]


def test_context_reaches_the_expert_with_the_photo_shrunk(site, browsers):
    place = {"geolocation": {"latitude": 52.5, "longitude": -1.25}, "permissions": ["geolocation"]}
    phone = browsers.phone(site.create_book(**RICH), site.url, **place)
    page = phone.page
    large = page.evaluate(
        """() => Object.assign(document.createElement("canvas"), { width: 4000 }).toDataURL()"""
    )
    page.get_by_label("photo").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": base64.b64decode(large.split(",")[1])}
    )
    page.get_by_role("button", name="Use my position").click()
    expect(page.get_by_label("point")).to_have_value("52.500000, -1.250000")
    for label, text in (
        ("note", "<b>damp</b>"),
        ("date", "2025-04-03"),
        ("subject", "007"),
        ("reference", "S-1"),
    ):
        page.get_by_label(label).fill(text)
    phone.enter(6)
    phone.shows_sent(1)
    page.get_by_role("button", name="Correct").click()
    phone.enter(7)
    phone.shows_sent(1)

    expert = browsers.signed_in(site, "admin")
    expert.goto("/books/soil/label")

    expect(expert.locator(".case")).to_contain_text("<b>damp</b>")
    expect(expert.locator(".case")).to_contain_text("52.5, -1.25")
    expect(expert.get_by_alt_text("photo")).to_have_js_property("naturalWidth", 1280)
    assert site.rows(Record.subject, Record.reference, Record.revision) == [("007", "S-1", 2)]
    assert len(site.rows(StoredPhoto.digest)) == 1


def test_a_record_can_be_corrected_before_it_has_been_sent(site, book, browsers):
    phone = browsers.phone(book)
    phone.cut_off()
    phone.enter(5)
    phone.page.get_by_label("ph", exact=True).fill("9")
    phone.page.get_by_role("button", name="Correct").click()
    phone.enter(6)

    phone.reconnect()

    assert site.rows(Revision.number, Revision.values) == [(1, {"ph": 5}), (2, {"ph": 6})]
    expect(phone.page.get_by_label("ph", exact=True)).to_have_value("9")


def test_a_record_sent_back_appears_on_its_terminal(site, book, browsers):
    phone = browsers.phone(book)
    phone.enter(13)
    phone.shows_sent(1)
    expert = browsers.signed_in(site, "admin")
    expert.goto("/books/soil/label")
    expert.get_by_text("Send back to the operator").click()
    expert.get_by_label("What should they check?").fill("Is 13 right?")
    press(expert, "Send back")

    phone.reconnect()
    expect(phone.page.locator("#returned")).to_contain_text("Is 13 right?")
    phone.page.get_by_role("button", name="Correct").click()
    phone.enter(7.3)

    phone.shows_sent(1)
    expert.reload()
    expect(expert.locator(".case")).to_contain_text("7.3")


def test_the_terminal_speaks_the_phones_language(site, browsers):
    page = browsers.phone(site.create_book(**RICH), locale="ru-RU").page

    for text in ("Кислотность", "Глина"):
        expect(page.get_by_label(text)).to_be_visible()
    expect(page.get_by_role("button", name="Сохранить")).to_be_visible()
    page.get_by_label("Язык").select_option("English")
    expect(page.get_by_label("Language")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Save")).to_be_visible()


def test_the_first_load_is_under_100_kb(site, browsers):
    page = browsers.phone(site.create_book(**RICH)).page

    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")

    assert len(gzip.compress((STATIC / "style.css").read_bytes())) < sum(sizes) < 100_000


def test_a_terminal_loads_none_of_the_designer(book, browsers):
    page = browsers.phone(book).page

    urls = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")

    assert any("/static/fields/" in url for url in urls)
    assert [url for url in urls if "/designer/" in url] == []


def test_a_draft_is_previewed_with_its_effects_and_then_published(site, browsers):
    book = site.create_book(**RICH)
    before = book.admin.read("")
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/design")
    admin.get_by_role("button", name="Add a parameter").click()
    new = admin.get_by_role("group", name="parameters 5")
    new.get_by_label("Title", exact=True).fill("Wet")
    new.get_by_role("combobox", name="Kind").select_option("Yes or no")
    new.get_by_text("More").click()
    new.get_by_label("Show this field").select_option('Only when "kind" is…')
    new.get_by_label("sand").check()
    press(admin, "Save and review")

    expect(admin.get_by_role("row", name="For a full model")).to_contain_text("477891")
    expect(admin.locator("li")).to_have_text(['"Wet" is new. Earlier records have a gap there.'])
    admin.locator("#preview").get_by_label("sand").check()
    expect(admin.locator("#preview").get_by_role("group", name="Wet")).to_be_visible()
    assert book.admin.read("") == before
    press(admin, "Publish")

    after = book.admin.read("")
    assert (after["version"], after["parameters"][:4]) == (2, before["parameters"])
    assert after["parameters"][4]["shown_if"] == {"key": "kind", "levels": ["sand"]}
