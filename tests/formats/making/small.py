"""The small fixture: one book with a full-sized model. Other tests start from its backup."""

import json
from contextlib import closing

from taskbook.db import Database
from tests.formats.making import internals
from tests.support import photos
from tests.support.files import exported_rows, load
from tests.support.kept import CASE
from tests.support.samples import soil_rows, train_here
from tests.support.site import SOIL, Site, new_record


def live_in(site):
    """Use a server a little, with made-up data, and return what must stay true of it."""
    context = [{"key": "photo", "type": "photo"}, {"key": "note", "type": "note"}]
    context = [field | {"required": False} for field in context]
    book = site.create_book(context=context, train_from="full")
    book.fill(soil_rows(40))
    load(site, "ph,kind,yield\n5.5,clay,43\n7.25,sand,44.5\n")
    terminal, photo = book.terminal(), photos.data_url("rust")
    record = new_record({"ph": 0.1 + 0.2, "photo": photo, "note": 'Глина, "wet"'}, subject="plot 7")
    terminal.submit(record, record | {"values": {"ph": 9}})
    terminal.correct(record, record["values"] | {"ph": 6.3})
    book.member("expert").label(record, 40, low=35, high=45, comment="About")
    run = train_here(book)
    depth = {"key": "depth", "type": "number", "min": 0, "max": 9, "required": False}
    book.publish(parameters=[*SOIL["parameters"], depth])
    site.visitor("expert")
    answer = terminal.call("POST", "/answers", {"values": CASE})
    return {
        "admin": site.admin_token,
        "terminal": terminal.token,
        "record": book.admin.record(record),
        "rows": exported_rows(book),
        "run": run["id"],
        "answer": answer["targets"]["yield"],
    }


def write(data, folder):
    with closing(Database.in_folder(data)) as db, closing(Site(db)) as site:
        expected = live_in(site)
        text = json.dumps(expected, ensure_ascii=False)
        (folder / "expected.json").write_text(f"{text}\n", encoding="utf-8")
        internals.copy_database(db, folder)
        (folder / "bundle.safetensors").write_bytes(internals.bundle_bytes(db, expected["run"]))
