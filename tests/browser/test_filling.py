"""The terminal on forms with logic, lists and repeats."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from taskbook.services.books import form_files
from taskbook.tables import RecordFile, Revision, StoredPhoto
from tests.browser.support import KEPT_BOOK, assert_accessible, await_extras, choose_leaf
from tests.browser.test_old_browsers import FORGET_NEWER_FEATURES
from tests.support import photos
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

LOADED = "performance.getEntriesByType('resource').map((entry) => entry.name).join()"
# Stands in for Android's reader of barcodes, and for the camera.
SCANNER = """
window.BarcodeDetector = class { detect = async () => [{ rawValue: "A-17" }] };
navigator.mediaDevices.getUserMedia = async () => {
  const canvas = document.createElement("canvas");
  setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 50);
  return canvas.captureStream();
};"""


def field(key, kind="number", **more):
    return {"key": key, "type": kind, "required": False} | more


def phone_for(site, browsers, *context, **more):
    return browsers.phone(site.create_book(parameters=[], context=list(context), **more))


def box(phone, label):
    return phone.page.get_by_label(label, exact=True)


def press(phone, name):
    phone.page.get_by_role("button", name=name, exact=True).last.click()


def stored(site, phone, count=1):
    """Save, and return the newest values that the server has."""
    phone.save()
    phone.shows_sent(count)
    return max(site.rows(Revision.record_id, Revision.number, Revision.values))[-1]


def test_a_plain_form_loads_no_logic_and_no_rare_kind(book, browsers):
    loaded = browsers.phone(book).page.evaluate(LOADED)

    assert "/fields/number.js" in loaded
    assert [part for part in ("/logic/", "/filling/", "/repeat.js") if part in loaded] == []


def test_a_form_skips_checks_and_calculates_in_its_own_words(site, browsers):
    phone = phone_for(
        site,
        browsers,
        field("began", "date", automatic="start", with_time=True),
        field("phone", "note", automatic="device"),
        field("name", "note", one_line=True, default="${last-saved#name}"),
        field("checked", whole=True, default="10"),
        field(
            "sick",
            constraint=". <= ${checked}",
            constraint_message="Only ${checked} were checked",
            constraint_messages={"es": "Solo ${checked}"},
        ),
        field("share", calculation="${sick} div ${checked}"),
        field("copy", triggers=[{"key": "sick", "value": "${sick} * 2"}]),
        field("advice", "notice", prompt="**Tell** ${name} <img src=x>", group="outbreak"),
        field("signs", "multi", levels=["spots", "wilt"], group="outbreak"),
        groups=[{"key": "outbreak", "title": "Outbreak", "relevant": "${sick} > 0"}],
    )
    page = phone.page
    page.add_init_script(FORGET_NEWER_FEATURES)
    page.reload()
    expect(box(phone, "checked")).to_have_value("10")
    expect(page.get_by_text("Outbreak")).to_be_hidden()

    box(phone, "name").fill("*Ann*")
    box(phone, "sick").fill("12")
    page.locator("button.save").click()
    expect(page.get_by_text("Only 10 were checked")).to_be_visible()
    expect(page.locator(".said")).to_have_text("Tell *Ann* <img src=x>")
    expect(page.locator(".said strong")).to_have_text("Tell")
    assert_accessible(page)
    page.get_by_label("Language").select_option("es")
    expect(page.get_by_text("Solo 10")).to_be_visible()
    page.locator("#device select").select_option("en")
    box(phone, "wilt").check()
    box(phone, "sick").fill("4")
    expect(box(phone, "share")).to_have_text("0.4")

    values = stored(site, phone)
    assert "T" in values.pop("began")
    assert values == {
        "phone": "North field",
        "name": "*Ann*",
        "checked": 10,
        "sick": 4,
        "share": 0.4,
        "copy": 8,
        "signs": ["wilt"],
    }
    expect(box(phone, "name")).to_have_value("*Ann*")
    box(phone, "sick").fill("1")
    box(phone, "spots").check()
    box(phone, "sick").fill("0")
    assert "signs" not in stored(site, phone, 2)


def test_rows_survive_a_reload_a_lower_count_and_a_correction(site, browsers):
    pods = field("pods", "repeat", count="${number}", fields=[field("seeds", default="3")])
    plants = field("plants", "repeat", fields=[field("leaf", "photo"), field("number"), pods])
    phone = phone_for(site, browsers, plants, field("total", calculation="sum(${seeds})"))
    page = phone.page
    page.on("dialog", lambda dialog: dialog.accept())

    press(phone, "Add a row")
    box(phone, "number").fill("2")
    box(phone, "seeds").last.fill("5")
    box(phone, "number").fill("1")
    expect(box(phone, "total")).to_have_text("3")
    box(phone, "number").fill("2")
    choose_leaf(page, photos.jpeg("rust"))
    expect(page.locator(".preview img")).to_be_visible()
    press(phone, "Add a row")
    box(phone, "number").last.fill("1")
    expect(box(phone, "total")).to_have_text("11")
    # A read waits for the writes before it.
    phone.has_model()
    page.reload()

    first = stored(site, phone)
    [digest] = site.rows(StoredPhoto.digest)
    kept = {"leaf": digest, "number": 2, "pods": [{"seeds": 3}, {"seeds": 5}]}
    assert first == {"plants": [kept, {"number": 1, "pods": [{"seeds": 3}]}], "total": 11}
    press(phone, "Correct")
    press(phone, "Remove")
    assert stored(site, phone) == {"plants": [kept], "total": 8}


def test_namesakes_in_a_list_are_told_apart_by_their_codes(site, browsers):
    rows = [{"name": f"c{at}", "label": name} for at, name in enumerate(["Bo", "Ann", "Bo"])]
    cow = field("cow", "choice", levels=[], source={"name": "cows"})
    phone = phone_for(site, browsers, cow, lists={"cows": rows})

    expect(box(phone, "Ann")).to_be_visible()
    box(phone, "Bo (c2)").check()
    assert stored(site, phone) == {"cow": "c2"}


def test_a_skipped_row_keeps_its_place_so_that_the_server_agrees(site, browsers):
    inner = [field("at", calculation="position(..)"), field("seeds", default="3")]
    pods = field("pods", "repeat", count="3", relevant="position(.) != 2", fields=inner)
    phone = phone_for(site, browsers, pods, field("asked", calculation="count(${pods})"))

    box(phone, "seeds").first.fill("2")
    rows = [{"at": 1, "seeds": 2}, {}, {"at": 3, "seeds": 3}]
    assert stored(site, phone) == {"pods": rows, "asked": 2}
    press(phone, "Correct")
    box(phone, "seeds").last.fill("4")
    assert stored(site, phone)["pods"] == [*rows[:2], {"at": 3, "seeds": 4}]


def test_a_later_correction_keeps_the_records_day_and_a_rows_retired_value(site, browsers):
    def form(*inner):
        rows = field("plants", "repeat", fields=[field(key) for key in inner])
        age = field("age", calculation="int(today() - date('2020-01-01'))")
        return {"parameters": [], "context": [rows, age]}

    book = site.create_book(**form("height", "width"))
    phone = browsers.phone(book)
    press(phone, "Add a row")
    box(phone, "height").fill("1")
    box(phone, "width").fill("2")
    first = stored(site, phone)
    book.publish(**form("height"))
    phone.page.clock.set_system_time(datetime.now(UTC) + timedelta(days=7))
    phone.reconnect()
    eventually(lambda: phone.page.evaluate(KEPT_BOOK)["version"] == 2)
    phone.page.reload()

    press(phone, "Correct")
    box(phone, "height").fill("3")

    assert stored(site, phone) == {"plants": [{"height": 3, "width": 2}], "age": first["age"]}


def test_a_long_list_is_fetched_once_and_searched_with_no_network(site, book, browsers):
    rows = "".join(f"v{number},Village {number},{number % 2}\n" for number in range(2500))
    with site.db.write() as tx:
        listing = f"name,label,side\n{rows}x,Évora,1\n".encode()
        attachments = {
            "villages.csv": form_files.store(tx, book.row(), listing),
            "left.jpg": form_files.store(tx, book.row(), photos.jpeg("rust")),
            "wells.csv": "",
        }
    source = {"name": "villages", "filter": "side = ${side}"}
    context = [
        field("side", "choice", levels=[{"key": "0", "picture": "left.jpg"}, "1"]),
        field("village", "choice", levels=[], source=source),
        field("well", "choice", levels=[], source={"name": "wells"}),
    ]
    book.publish(parameters=[], context=context, attachments=attachments)
    phone = browsers.phone(book, site.url)
    page = phone.page
    expect(page.locator(".cautions .notice")).to_have_count(1)
    expect(page.locator(".cautions")).to_contain_text("wells.csv")
    await_extras(page)

    site.stop()
    page.reload()
    expect(page.locator(".options img")).to_have_js_property("naturalWidth", photos.SIZE[0])
    box(phone, "0").check()
    box(phone, "Village 2").check()
    box(phone, "1").check()
    expect(page.locator(".found :checked")).to_have_value("")
    box(phone, "village").fill("evo")
    box(phone, "Évora").check()
    box(phone, "well").fill("w1")
    phone.save()
    site.start()
    phone.reconnect()

    assert site.rows(Revision.values) == [{"side": "1", "village": "x", "well": "w1"}]
    assert "/attachment?" not in page.evaluate(LOADED)


def test_places_times_files_and_barcodes_reach_the_server(site, browsers):
    context = [
        field("edge", "route", closed=True),
        field("at", "time"),
        field("when", "date", with_time=True),
        field("song", "file", media="audio"),
        field("bag", "note", appearance="barcode"),
    ]
    phone = browsers.phone(
        site.create_book(parameters=[], context=context),
        site.url,
        geolocation={"latitude": 3, "longitude": 4, "accuracy": 5},
        permissions=["geolocation"],
        timezone_id="Asia/Kolkata",
    )
    phone.page.add_init_script(SCANNER)
    phone.page.reload()

    box(phone, "edge").fill("1, 2\n1, 4")
    press(phone, "Add my position")
    box(phone, "at").fill("14:30")
    box(phone, "when").fill("2026-03-04T09:15")
    box(phone, "song").set_input_files({"name": "é.mp3", "mimeType": "audio/mpeg", "buffer": b"la"})
    press(phone, "Scan a code")
    expect(box(phone, "bag")).to_have_value("A-17")

    values = stored(site, phone)
    assert site.rows(RecordFile.name, RecordFile.data) == [(values.pop("song"), b"la")]
    assert values == {
        "edge": [[1, 2], [1, 4], [3, 4, 0, 5], [1, 2]],
        "at": "14:30",
        "when": "2026-03-04T09:15:00.000+05:30",
        "bag": "A-17",
    }
