"""Exports of KoboToolbox and ODK Central, loaded into the book of their form."""

import io
import zipfile
from datetime import UTC, datetime
from uuid import UUID

import pytest
import xlsxwriter

from taskbook.errors import Invalid
from taskbook.services.transfer.imports import loading, previews
from taskbook.services.transfer.imports.choices import Choices
from taskbook.services.transfer.imports.history import FIELD_PREFIX
from taskbook.sheets import archives
from taskbook.sheets.hints import Hints
from taskbook.tables import Record, RecordFile, StoredPhoto
from tests.support import files, photos
from tests.support.xlsforms import import_form, row, xlsform
from tests.transfer.collect.support import Phone
from tests.transfer.support import Team, sheet
from tests.transfer.test_uploads import Upload

FIRST, SECOND = (str(UUID(int=number)) for number in (1, 2))
PESTS = [{"key": "rust", "title": "Leaf rust"}, {"key": "na", "title": "Green aphids"}]
PLANT = [
    {"key": "height", "type": "number", "title": "Height"},
    {"key": "leaf", "type": "photo", "required": False},
    {"key": "spots", "type": "repeat", "fields": [{"key": "size", "type": "number"}]},
]
FORM = {
    "parameters": [
        {"key": "ph", "type": "number", "min": 0, "max": 14, "title": "Acidity", "group": "site"},
        {"key": "pests", "type": "multi", "levels": PESTS, "title": "Pests", "group": "site"}
        | {"required": False},
    ],
    "context": [
        {"key": "soil", "type": "choice", "levels": [{"key": "1", "title": "Clay"}]},
        {"key": "gps", "type": "point", "title": "Place"},
        {"key": "hello", "type": "notice"},
        {"key": "call", "type": "file"},
        {"key": "plants", "type": "repeat", "fields": PLANT},
        {"key": "total", "type": "number", "calculation": "sum(${height})"},
    ],
    "groups": [{"key": "site", "title": "The site"}],
}
VALUES = {
    "ph": 6.5,
    "pests": ["rust", "na"],
    "soil": "1",
    "gps": [52.5, 0.0004, 30, 5],
    "plants": [{"height": 10, "spots": [{"size": 2}]}, {"height": 20}],
    "total": 30,
}
KOBOS = {"_id": 7, "_uuid": FIRST, "_submission_time": "2024-05-06T07:08:09", "_index": 1}
BY_NAMES = {"site/ph": 6.5, "site/pests": "rust na", "soil": 1, "gps": "52.5 4.0E-4 30 5"}
BY_LABELS = {"Acidity": 6.5, "Pests": "Leaf rust Green aphids", "soil": "Clay"}
SPLIT = {"The site/Acidity": 6.5, "The site/Pests/Leaf rust": 1, "The site/Pests/Green aphids": 1}
PLACE = {"_Place_latitude": 52.5, "_Place_longitude": 0.0004}
PLACE |= {"_Place_altitude": 30, "_Place_precision": 5}


@pytest.fixture
def team(site):
    return Team(site, **FORM)


def kobo(answers):
    sheets = {
        "form": [answers | {"hello": ""} | KOBOS],
        "plants": [
            {"Height": height, "_index": index, "_parent_index": 1, "_submission__id": 7}
            for index, height in ((1, 10), (2, 20))
        ],
        "spots": [{"plants/spots/size": 2, "_index": 1, "_parent_index": 1}],
    }
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            worksheet = book.add_worksheet(name)
            for position, cells in enumerate([rows[0], *map(dict.values, rows)]):
                worksheet.write_row(position, 0, list(cells))
    return file.getvalue()


def submission(uuid=FIRST, **cells):
    point = {"gps-Latitude": 52.5, "gps-Longitude": "4.0E-4", "gps-Altitude": 30, "gps-Accuracy": 5}
    answers = {"site-ph": 6.5, "site-pests": "rust na", "site-pests/rust": 1, "site-pests/na": 1}
    answers |= {"soil": 1, "call": "", **point, "meta-instanceID": "uuid:edited"}
    about = {"KEY": f"uuid:{uuid}", "SubmitterID": 5, "Status": "", "ReviewState": ""}
    return {"SubmissionDate": "2024-05-06T07:08:09.000Z"} | answers | about | cells


def central(with_media=True):
    plants = [
        {"height": 10, "leaf": "1.jpg", "PARENT_KEY": f"uuid:{FIRST}", "KEY": "p[1]"},
        {"height": 20, "leaf": "", "PARENT_KEY": f"uuid:{FIRST}", "KEY": "p[2]"},
    ]
    members = {
        "form.csv": sheet([submission(call="a call.m4a"), submission(SECOND)]),
        "form-plants.csv": sheet(plants),
        "form-spots.csv": sheet([{"size": 2, "PARENT_KEY": "p[1]", "KEY": "p[1]/s[1]"}]),
        "form - audit.csv": "instance ID,event\n",
    }
    if with_media:
        members |= {"media/1.jpg": photos.jpeg("rust"), "media/a call.m4a": b"sound"}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def load_zip(team, data):
    with archives.open_zip(io.BytesIO(data), Hints()) as table:
        plan = loading.plan_table(team.site.db, table, Choices(slug=team.slug), "export.zip")
        team.summary = loading.load_now(team.site.db, None, plan).summary
        team.columns = previews.columns_of(table, plan)
    return team.summary.counts.model_dump(exclude_defaults=True)


def values_of(team, uuid=FIRST):
    return team.book.admin.record({"id": uuid})["values"]


def codes(team):
    return [note.code for note in team.summary.notes]


def download(team, path):
    return team.site.visitor("admin").get(f"/books/{team.slug}/{path}").raise_for_status().content


@pytest.mark.parametrize("answers", [BY_NAMES, BY_LABELS | PLACE, SPLIT | PLACE | {"soil": "Clay"}])
@pytest.mark.sqlite_only
def test_a_kobo_workbook_gives_the_same_record_however_it_is_headed(team, answers):
    assert team.load(kobo(answers)) == {"added": 1}

    assert values_of(team) == VALUES
    assert codes(team) == ["submissions_read"]
    assert team.site.rows(Record.entered_at) == [datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)]


@pytest.mark.sqlite_only
def test_a_hidden_question_is_found_under_a_label_that_its_xform_lost(site):
    hidden = {"key": "code", "type": "note", "hidden": True}
    team = Team(site, **FORM | {"context": [hidden, *FORM["context"]]})

    team.load([{"Acidity": 6, "Plot code": "A1", "soil": "Clay"} | KOBOS])

    assert values_of(team)["code"] == "A1"


def test_centrals_zip_brings_the_photos_of_repeats_and_recordings(team):
    assert load_zip(team, central()) == {"added": 2}

    [digest] = team.site.rows(StoredPhoto.digest)
    assert values_of(team)["plants"][0] == VALUES["plants"][0] | {"leaf": digest}
    assert team.site.rows(RecordFile.name, RecordFile.data) == [("a call.m4a", b"sound")]
    assert {column.name: column.field for column in team.columns}["site-ph"] == "ph"
    assert load_zip(team, central()) == {"unchanged": 2}


def test_files_that_are_missing_are_named_and_can_follow(team):
    load_zip(team, central(with_media=False))
    assert codes(team).count("attachments_missing") == 2

    assert load_zip(team, central()) == {"updated": 1, "unchanged": 1}
    assert len(team.site.rows(StoredPhoto.digest)) == len(team.site.rows(RecordFile.name)) == 1


def test_a_later_export_adds_equal_answers_and_updates_edited_ones(team):
    team.load([submission()])

    later = [submission(SECOND), submission(**{"site-ph": 7})]
    assert team.load(later) == {"added": 1, "updated": 1}
    assert values_of(team)["ph"] == 7

    team.undo()
    assert values_of(team)["ph"] == 6.5
    assert team.load(later) == {"added": 1, "updated": 1}


def test_an_edit_in_kobo_updates_its_record_but_another_servers_id_does_not(team):
    team.load([BY_NAMES | KOBOS])
    edited = BY_NAMES | KOBOS | {"site/ph": 7, "_uuid": SECOND}
    elsewhere = edited | {"_uuid": str(UUID(int=3)), "_submission_time": "2025-01-02T03:04:05"}

    assert team.load([edited]) == {"updated": 1}
    assert values_of(team)["ph"] == 7
    assert team.load([elsewhere, edited]) == {"added": 1, "unchanged": 1}


@pytest.mark.sqlite_only
def test_a_submission_is_one_record_whether_the_phone_or_the_export_comes_first(team):
    phone = Phone(team.book)
    answers = "<site><ph>6.5</ph><pests>rust na</pests></site><soil>1</soil>"
    phone.enter(answers, instance=FIRST)

    assert team.load([submission(), submission(SECOND)])["added"] == 1
    assert phone.send(phone.fill(answers, instance=SECOND)) in (201, 202)
    assert len(team.export()) == 2


@pytest.mark.sqlite_only
def test_a_sum_is_not_made_up_for_a_file_without_its_repeat(team):
    team.load([submission()])

    assert "total" not in values_of(team)
    assert "repeat_not_in_file" in codes(team)


@pytest.mark.sqlite_only
def test_answers_that_todays_form_refuses_are_kept_and_export_again(team):
    team.load([submission(soil="peat", ReviewState="rejected", **{"site-ph": 99})])

    assert (values_of(team)["ph"], values_of(team)["soil"]) == (99, "peat")
    assert codes(team).count("old_answers_kept") == 2
    assert team.statuses() == ["excluded"]
    assert team.load(download(team, "export")) == {"unchanged": 1}


@pytest.mark.sqlite_only
def test_answers_to_a_question_that_the_book_lacks_are_left_out_only_when_asked(team):
    with pytest.raises(Invalid, match="retired"):
        team.load([submission(retired="x")])

    assert team.load([submission(retired="x")], kinds={"retired": "skip"}) == {"added": 1}


@pytest.mark.parametrize("format", ["csv", "xlsx", "zip"])
@pytest.mark.sqlite_only
def test_our_export_of_repeats_imports_again_unchanged(team, format):
    load_zip(team, central())

    exported = download(team, f"export?format={format}")

    counts = load_zip(team, exported) if format == "zip" else team.load(exported)
    assert counts == {"unchanged": 2}
    assert codes(team) == []


def test_our_exports_carry_repeats_and_recordings_to_another_book(team, site):
    load_zip(team, central())
    by_zip, by_workbook = (Team(site, slug, **FORM) for slug in ("zipped", "sheeted"))

    load_zip(by_zip, download(team, "export?format=zip"))
    by_workbook.load(download(team, "export?format=xlsx"))

    assert values_of(by_zip) == values_of(team)
    assert len(site.rows(RecordFile.name)) == 2
    assert values_of(by_workbook)["plants"] == VALUES["plants"]


@pytest.mark.sqlite_only
def test_an_edited_repeat_has_its_sum_worked_out_again(team):
    team.load(kobo(BY_NAMES))
    [cells] = team.export()
    assert "hello" not in cells

    team.load([cells | {"plants": '[{"height": 4}]'}])

    assert values_of(team)["total"] == 4


@pytest.mark.sqlite_only
def test_the_page_loads_a_split_export_as_it_previewed_it(team, site):
    split = {key: cell for key, cell in submission().items() if key != "site-pests"}
    upload = Upload(site, "/books/soil/records/imports", sheet([split]).encode())
    columns = enumerate(upload.preview.columns)

    upload.choose(
        {f"kind-{at}": FIELD_PREFIX + c.field for at, c in columns if c.field} | {"load": ""}
    )

    assert values_of(team) == {key: VALUES[key] for key in ("ph", "pests", "soil", "gps")}


@pytest.mark.sqlite_only
def test_a_book_downloads_as_an_xlsform(team):
    workbook = zipfile.ZipFile(io.BytesIO(download(team, "design/xlsform")))

    assert b"begin_repeat" in workbook.read("xl/sharedStrings.xml")


@pytest.mark.sqlite_only
def test_a_forms_attachments_are_downloaded_with_it(site):
    form = xlsform([row("select_one_from_file farms.csv", "farm")])
    farms = b"name,label\na,Alder\n"
    import_form(site.db, "farms", form, files={"farms.csv": farms}, targets={"ok": ["y", "n"]})

    sent = site.visitor("admin").get("/books/farms/design/xlsform").content

    assert zipfile.ZipFile(io.BytesIO(sent)).namelist() == ["farms.csv", "farms.xlsx"]


@pytest.mark.sqlite_only
def test_a_new_book_reads_lists_of_levels_as_a_multi_select(site):
    cells = ["rust", "green aphids", "rust; green aphids", "Rust; mildew", "mildew; green aphids"]
    cells += ["mildew", "rust; mildew; green aphids", "rust; mildew"]

    book = files.load(site, sheet([{"pests": cell, "loss": len(cell)} for cell in cells]))

    [pests] = book.row().spec.parameters
    assert (pests.type, len(pests.levels)) == ("multi", 3)
