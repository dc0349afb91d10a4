import base64
import hashlib
import json
import logging
import re
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskbook.services.books import form_files
from taskbook.services.transfer.collect import offering, phones
from taskbook.tables import StoredXForm, Terminal
from taskbook.web.openrosa import uploads
from tests.support.site import Book
from tests.support.xlsforms import choices, import_form, row, xlsform
from tests.transfer.collect.support import FIELDS, Phone, entries

sqlite_only = pytest.mark.sqlite_only


def assert_is_openrosa(reply, status):
    assert reply.status_code == status
    assert reply.headers["X-OpenRosa-Version"] == "1.0"
    assert reply.headers["Content-Type"] == "text/xml; charset=utf-8"
    assert "Date" in reply.headers


@sqlite_only
def test_a_phone_gets_the_form_that_the_list_hashes_and_is_seen_to_call(site, phone):
    form = phone.http.get(phone.listed["downloadUrl"])
    offer = phone.http.head(f"{phone.url}/submission")

    assert_is_openrosa(form, 200)
    assert phone.listed["hash"] == f"md5:{hashlib.md5(form.content).hexdigest()}"
    assert offer.status_code == 204
    assert offer.headers["X-OpenRosa-Accept-Content-Length"] == "10000000"
    assert site.rows(Terminal.contact_at) != [None]


@sqlite_only
def test_the_form_changes_only_with_its_questions_and_every_version_is_taken(book, phone):
    first = phone.listed
    old = phone.fill("<ph>6.5</ph>")
    ph, pests = FIELDS["parameters"]
    order = ["ph", "pests", *(field["key"] for field in FIELDS["context"])]
    book.publish(parameters=[ph], context=[*FIELDS["context"], pests], order=order)

    assert phone.refresh()["hash"] == first["hash"]

    book.publish(parameters=[ph | {"max": 10}])

    assert phone.refresh()["version"] != first["version"]
    assert phone.listed["formID"] == first["formID"]
    assert phone.send(old) == 201
    assert book.admin.record(old)["version"] == 2


@sqlite_only
def test_an_imported_form_is_kept_when_a_total_and_a_target_are_picked(site):
    survey = [
        row("select_one c", "crop"),
        row("begin repeat", "plants"),
        row("integer", "height", relevant="${crop} = 'oat'"),
        row("end repeat", ""),
    ]
    form = xlsform(survey, choices("c", "oat", "rye"))
    import_form(site.db, "soil", form, targets={"verdict": ["good", "bad"]})
    book = Book(site, "soil")
    phone = Phone(book)
    first = phone.listed
    total = {"key": "total", "type": "number", "hidden": True, "calculation": "sum(${height})"}
    crop, plants = book.admin.read("")["context"]
    plants["fields"][0]["relevant"] = "${said} = 'oat'"
    book.publish(
        parameters=[total],
        context=[crop | {"key": "said", "node": "crop", "fact_for": "sort"}, plants],
        targets=[{"key": "sort", "type": "choice", "levels": ["oat", "rye"]}],
    )

    sent = phone.enter("<crop>oat</crop>" + "<plants><height>2</height></plants>" * 2)

    assert phone.refresh()["hash"] == first["hash"]
    assert book.admin.record(sent)["values"]["total"] == 4
    assert book.admin.record(sent)["verdicts"]["sort"] == {"value": "oat", "source": "fact"}


def test_two_phones_that_ask_at_once_get_one_form(site, book, phone):
    book.publish(parameters=FIELDS["parameters"][:1])

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(phone.http.get, [f"{phone.url}/formList"] * 2)

    assert entries(one) == entries(other)
    assert sorted(site.rows(StoredXForm.version)) == [1, 2]


@sqlite_only
def test_a_replaced_file_changes_the_manifest_and_not_the_form(site, book, phone):
    def attach(data):
        with site.db.write() as tx:
            digest = form_files.store(tx, book.row(), data)
        book.publish(attachments={"délai.csv": digest, "missing.png": ""})
        return phone.refresh()

    first = attach(b"name,label\na,A\n")
    second = attach(b"name,label\nb,B\n")

    [file] = entries(phone.http.get(second["manifestUrl"]))
    data = phone.http.get(file["downloadUrl"]).content
    assert (file["filename"], data) == ("délai.csv", b"name,label\nb,B\n")
    assert file["hash"] == f"md5:{hashlib.md5(data).hexdigest()}"
    assert second["hash"] == first["hash"]


@sqlite_only
def test_a_fault_is_never_an_empty_list_and_shows_no_token(site, phone, monkeypatch, caplog):
    monkeypatch.setattr(offering, "current", lambda db, book: 1 / 0)

    with caplog.at_level(logging.INFO, "taskbook"):
        reply = phone.http.get(f"{phone.url}/formList")
        lost = phone.http.get(f"{phone.url}/nowhere")

    assert_is_openrosa(reply, 503)
    assert_is_openrosa(lost, 404)
    logged = [vars(line) for line in caplog.records if line.name.startswith("taskbook")]
    measured = list(site.app.state.metrics.collect())
    assert logged
    assert phone.token not in f"{logged} {measured} {reply.text} {lost.text}"


@sqlite_only
def test_what_cannot_be_taken_is_refused_in_words_that_collect_shows(book, phone, monkeypatch):
    xml = phone.fill("<ph>6</ph>").xml
    url = f"{phone.url}/submission"

    assert_is_openrosa(phone.post(b'<!DOCTYPE data [<!ENTITY a "b">]>' + xml), 400)
    assert_is_openrosa(phone.post(b"<!DOCTYPE data>" + xml), 400)
    assert_is_openrosa(phone.post(xml[:-3]), 400)
    assert_is_openrosa(phone.post(b'<?xml version="1.0" encoding="no"?>' + xml), 400)
    assert_is_openrosa(phone.http.post(url, files={"other": ("a", b"")}), 400)
    assert_is_openrosa(phone.http.post(url, content=xml), 400)
    assert_is_openrosa(phone.post(xml.replace(b'version="', b'version="9')), 404)
    assert_is_openrosa(phone.post(xml + b" " * 4_000_000), 413)
    monkeypatch.setattr(uploads, "MAX_BYTES", 1000)
    assert_is_openrosa(phone.post(xml, {"a.mp4": bytes(1000)}), 413)
    chunked = {"content": iter([bytes(1001)])}
    headers = {"Content-Type": "multipart/form-data; boundary=a"}
    assert_is_openrosa(phone.http.post(url, headers=headers, **chunked), 413)
    book.admin.call("DELETE", f"/terminals/{phone.id}")
    assert_is_openrosa(phone.post(xml), 403)
    assert book.counts() == (0, 0)


@sqlite_only
def test_the_page_enrols_a_phone_and_a_new_code_ends_the_old(site, admin):
    def address_on(page):
        return re.search(r"<code>(http[^<]+/odk/\w+)</code>", page.text)[1]

    old = address_on(admin.submit("/books/soil/terminals/collect", name="Ann"))
    assert admin.submit("/books/soil/terminals/collect", name="Ann").is_client_error
    new = address_on(admin.submit("/books/soil/terminals/1/collect"))

    assert [admin.get(f"{url}/formList").status_code for url in (old, new)] == [403, 200]
    settings = json.loads(zlib.decompress(base64.b64decode(phones.settings_code(new, "Почва"))))
    assert settings["general"]["server_url"] == new
    assert (settings["admin"], settings["project"]) == ({}, {"name": "Почва"})
