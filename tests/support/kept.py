"""The fixtures of each stored format, and a check that a server holds all that one held."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from taskbook.db import schema
from tests.formats.comparing import assert_same
from tests.support.files import exported_rows
from tests.support.site import Book, new_record

FORMATS = Path(__file__).parents[1] / "formats"
NEWEST = FORMATS / schema.REVISION
NEWEST_RICH = FORMATS / f"{schema.REVISION}-rich"

CASE = {"ph": 6.1, "kind": "sand"}


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def assert_answers(client, expected):
    answer = client.call("POST", "/answers", {"values": CASE})["targets"]["yield"]
    for name in ("value", "low", "high"):
        assert answer[name] == pytest.approx(expected["answer"][name], rel=1e-4)


def assert_whole(site, expected):
    book, terminal = Book(site, "soil"), site.api(expected["terminal"], "/books/soil")
    record = site.api(expected["admin"], "/books/soil").record(expected["record"])
    photo = f"/books/soil/records/{record['id']}/photos/{record['values']['photo']}"

    assert_same(record, expected["record"])
    assert exported_rows(book) == expected["rows"]
    assert (
        sha256(site.visitor("expert").get(photo).content).hexdigest() == record["values"]["photo"]
    )
    assert_answers(terminal, expected)
    admin = site.visitor("admin")
    assert f"Run {expected['run']}" in admin.read("/books/soil/training/model")
    assert "record corrected" in admin.read("/audit")
    assert terminal.statuses(new_record()) == ["stored"]
