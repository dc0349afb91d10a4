"""Old exports as teams have them: with Kobo's folders of media, or saved again by another tool."""

import io
import zipfile

import pytest

from taskbook.tables import Record, RecordFile
from tests.support import photos
from tests.transfer.support import Team, sheet
from tests.transfer.test_old_submissions import (
    BY_NAMES,
    FIRST,
    FORM,
    KOBOS,
    SECOND,
    codes,
    download,
    load_zip,
    values_of,
)

pytestmark = pytest.mark.sqlite_only

NAME = "my leaf (1).jpg"
ROWS = [
    {"ph": 6, "leaf": NAME} | KOBOS,
    {"ph": 7, "leaf": NAME} | KOBOS | {"_id": 8, "_uuid": SECOND, "_index": 2},
]


def with_media(rows, pictures):
    """Return a ZIP of a sheet and Kobo's media. `pictures` are by their submissions' ids."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("form.csv", sheet(rows))
        for uuid, kind in pictures.items():
            archive.writestr(f"team/attachments/a1/{uuid}/my_leaf_1.jpg", photos.jpeg(kind))
    return file.getvalue()


@pytest.fixture
def team(site):
    return Team(site, context=[{"key": "leaf", "type": "photo"}, {"key": "sown", "type": "date"}])


def test_photos_of_one_name_go_to_the_submissions_whose_folders_they_are_in(team):
    team.load(ROWS)

    assert load_zip(team, with_media(ROWS, {FIRST: "rust"})) == {"updated": 1, "unchanged": 1}
    assert "leaf" not in values_of(team, SECOND)

    both = with_media(ROWS, {FIRST: "rust", SECOND: "miner"})
    assert load_zip(team, both) == {"updated": 1, "unchanged": 1}
    assert values_of(team)["leaf"] != values_of(team, SECOND)["leaf"]
    assert team.load(ROWS) == {"unchanged": 2}


def test_a_recording_in_one_submissions_folder_is_not_given_to_another(site):
    team = Team(site, context=[{"key": "call", "type": "file"}])
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        rows = [row | {"leaf": "", "call": "a call (1).m4a"} for row in ROWS]
        archive.writestr("form.csv", sheet(rows))
        archive.writestr(f"team/attachments/a1/{SECOND}/a_call_1.m4a", b"sound")

    load_zip(team, file.getvalue())

    ids = dict(site.rows(Record.id, Record.uuid))
    assert [str(ids[holder]) for holder in site.rows(RecordFile.record_id)] == [SECOND]
    assert "attachments_missing" in codes(team)


def test_a_date_that_lost_its_format_is_not_taken_for_days_since_1970(team):
    team.load([{"ph": 6, "sown": 45355} | KOBOS])

    assert "sown" not in values_of(team)
    assert "old_answers_kept" in codes(team)


def test_ticks_may_have_decimal_points(site):
    team = Team(site, **FORM)

    team.load([{"site/ph": 6, "site/pests/rust": "1.0", "site/pests/na": "0.0"} | KOBOS])

    assert values_of(team)["pests"] == ["rust"]


def test_a_number_of_seventeen_digits_comes_back_from_our_workbook_unchanged(site):
    team = Team(site, **FORM)
    team.load([BY_NAMES | KOBOS | {"site/ph": 0.1 + 0.2}])

    assert team.load(download(team, "export?format=xlsx")) == {"unchanged": 1}
