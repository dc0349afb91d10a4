"""A photo that comes inside a record is stored as a real JPEG with no tags, and costs no record."""

import base64
import io

import pytest
from PIL import Image

from taskbook.spec import jpegs
from taskbook.tables import StoredPhoto
from tests.support import photos
from tests.support.site import new_record

pytestmark = pytest.mark.sqlite_only

CLEAN = photos.jpeg("rust")
TAGGED = CLEAN[:2] + b"\xff\xfe\x00\x08secret" + CLEAN[2:]
DAMAGED = CLEAN[:900]


def with_photo(file, subtype="jpeg"):
    return {"leaf": f"data:image/{subtype};base64,{base64.b64encode(file).decode()}"}


def saved_as(subtype):
    file = io.BytesIO()
    Image.open(io.BytesIO(CLEAN)).save(file, subtype)
    return with_photo(file.getvalue(), subtype)


@pytest.fixture
def terminal(site):
    return site.create_book(**photos.FIELDS).terminal()


def test_tags_are_dropped_and_a_retry_is_still_a_repeat(site, terminal):
    records = list(map(new_record, [with_photo(TAGGED), saved_as("png"), saved_as("webp")]))

    assert terminal.statuses(*records) == ["stored"] * 3
    assert terminal.statuses(*records) == ["repeated"] * 3
    for jpeg in site.rows(StoredPhoto.jpeg):
        assert Image.open(io.BytesIO(jpeg)).format == "JPEG"
        assert b"secret" not in jpeg


@pytest.mark.parametrize("file", [TAGGED, DAMAGED], ids=["tagged", "damaged"])
def test_what_an_earlier_release_stored_as_it_came_is_a_repeat(terminal, file):
    record = new_record(with_photo(file))
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.setattr(jpegs, "normalised", bytes)
        terminal.submit(record)

    assert terminal.statuses(record) == ["repeated"]
    assert terminal.correct(record, record["values"])["status"] == "repeated"


def test_a_damaged_photo_costs_neither_its_record_nor_the_photo_before_it(site, terminal):
    damaged, good = new_record(with_photo(DAMAGED)), new_record(with_photo(CLEAN))

    receipt, _ = terminal.submit(damaged, good)

    assert receipt["status"] == "stored"
    assert [warning["code"] for warning in receipt["warnings"]] == ["damaged_photo"]
    assert terminal.statuses(damaged) == ["repeated"]
    assert terminal.correct(good, damaged["values"])["status"] == "repeated"
    assert site.rows(StoredPhoto.jpeg) == [CLEAN]
