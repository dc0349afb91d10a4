"""An XLSForm's whole way: imported, filled in with no network, judged, learnt and answered."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Record, Revision, StoredPhoto
from tests.browser.support import await_extras, choose_leaf
from tests.support import photos
from tests.support.samples import train_here
from tests.support.site import Book, eventually
from tests.support.xlsforms import choices, import_form, row, xlsform

pytestmark = pytest.mark.sqlite_only

SURVEY = [
    row("select_one districts", "district", required="yes"),
    row("select_one farms", "farm", required="yes", choice_filter="district = ${district}"),
    row("select_multiple signs", "signs"),
    row("time", "hour"),
    row("begin repeat", "plants"),
    row("integer", "leaves", required="yes"),
    row("integer", "sick", constraint=". <= ${leaves}", constraint_message="Too many"),
    row("image", "leaf"),
    row("end repeat"),
    row("calculate", "total", calculation="sum(${sick})"),
]
CHOICES = [
    *choices("districts", "north", "south"),
    *choices("farms", "hill", "lake", district="north"),
    *choices("farms", "dune", district="south"),
    *choices("signs", "spots", "wilt"),
]


def visit(sick):
    """Return the values and the verdict of a visit that found so many sick leaves."""
    values = {
        "district": "north",
        "farm": "hill",
        "signs": ["spots"] if sick % 3 else [],
        "hour": f"{8 + sick % 7:02}:30",
        "plants": [{"leaves": 40, "sick": sick}],
    }
    return values, {"loss": "high" if sick >= 15 else "low"}


def test_an_xlsform_goes_through_offline_entry_to_a_model_that_answers_offline(site, browsers):
    targets = {"loss": ["low", "high"]}
    inputs = ["total", "signs", "hour"]
    import_form(site.db, "scouting", xlsform(SURVEY, CHOICES), targets=targets, inputs=inputs)
    book = Book(site, "scouting")
    book.set_policy(offline_answers=True)
    phone = browsers.phone(book, site.url)
    page = phone.page
    await_extras(page)

    def box(label):
        return page.get_by_label(label, exact=True).last

    def add_plant(leaves, sick):
        page.get_by_role("button", name="Add a row").click()
        box("leaves").fill(str(leaves))
        box("sick").fill(str(sick))

    site.stop()
    page.reload()
    box("South").check()
    box("Dune").check()
    box("North").check()
    expect(box("Dune")).to_have_count(0)
    box("Lake").check()
    add_plant(20, 21)
    choose_leaf(page, photos.jpeg("rust"))
    page.locator("button.save").click()
    expect(page.get_by_text("Too many")).to_be_visible()
    box("sick").fill("12")
    add_plant(30, 9)
    phone.save()
    phone.shows_waiting(1)
    site.start()
    phone.reconnect()

    [digest] = site.rows(StoredPhoto.digest)
    plants = [{"leaves": 20, "sick": 12, "leaf": digest}, {"leaves": 30, "sick": 9}]
    entered = {"district": "north", "farm": "lake", "signs": [], "plants": plants, "total": 21}
    assert site.rows(Revision.values) == [entered]

    [uuid] = site.rows(Record.uuid)
    book.admin.label({"id": str(uuid)}, "high", target="loss")
    book.fill([visit(sick) for sick in range(30)])
    run = train_here(book)
    assert (run["status"], run["records"]) == ("finished", 31)

    phone.reconnect()
    eventually(phone.has_model)
    phone.cut_off()
    box("North").check()
    box("Hill").check()
    box("Spots").check()
    box("hour").fill("10:30")
    add_plant(40, 26)
    phone.save()

    case = {"total": 26, "signs": ["spots"], "hour": "10:30"}
    by_server = book.admin.call("POST", "/answers", {"values": case})["targets"]["loss"]
    assert by_server["value"] == "high"
    expect(page.locator("#work .opinion")).to_contain_text("high")
