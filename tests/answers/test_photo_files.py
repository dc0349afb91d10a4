"""Asking about many photos at once: a ZIP on the page, and a ZIP, folder or picture by command."""

import csv
import json

import pytest
from typer.testing import CliRunner

from taskbook.cli import commands
from taskbook.tables import LoggedAnswer
from tests.support import photos, zips

pytestmark = pytest.mark.sqlite_only

NEW = 500
SHEET = "leaf,height\na.jpg,1\ngone.jpg,2\ncut.jpg,3\n,4\nb.jpg,5\n"
PICTURES = {
    "a.jpg": photos.jpeg("rust", NEW),
    "b.jpg": photos.jpeg("miner", NEW),
    "cut.jpg": photos.jpeg("rust")[:900],
}


def send(site, name, data):
    return site.visitor("admin").submit("/books/soil/ask/file", files={"file": (name, data)})


def test_a_zip_is_answered_row_by_row_and_its_bad_pictures_are_named(site, photo_worker):
    answered = send(site, "a.zip", zips.packed({"cases.csv": SHEET} | PICTURES))

    rows = list(csv.DictReader(answered.content.decode("utf-8-sig").splitlines()))
    assert [row["stress (decision)"] for row in rows] == ["rust", "", "", "", "miner"]
    assert "gone.jpg" in rows[1]["warnings"]
    assert "cut.jpg" in rows[2]["warnings"]
    assert json.loads(site.rows(LoggedAnswer.inputs)[0])["leaf"] == photos.digest("rust", NEW)


def test_a_sheet_that_comes_without_its_pictures_is_refused(site, leaf_book):
    assert send(site, "cases.csv", SHEET.encode()).status_code == 422
    assert site.rows(LoggedAnswer.id) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("b.jpg", {"b.jpg": "miner"}), (".", {"a.jpg": "rust", "b.jpg": "miner", "cut.jpg": None})],
)
def test_the_command_answers_pictures_with_no_sheet(
    name, expected, site, leaf_book, colour_encoder, tmp_path
):
    leaf_book.publish(parameters=photos.FIELDS["parameters"])
    (folder := tmp_path / "pictures").mkdir()
    for picture, jpeg in PICTURES.items():
        (folder / picture).write_bytes(jpeg)

    # In this process, which has the stand-in for the encoder.
    printed = CliRunner().invoke(
        commands.app,
        ["ask", "soil", str(folder / name), "--json"],
        env={"TASKBOOK_DATA": str(site.db.settings.data), "TASKBOOK_DATABASE_URL": None},
        catch_exceptions=False,
    )

    answers = map(json.loads, printed.stdout.splitlines())
    decisions = {each["columns"]["leaf"]: each["targets"]["stress"]["decision"] for each in answers}
    assert decisions == expected
