"""A file dropped in the browser, from its preview to its import."""

import io

import pytest
import xlsxwriter

from taskbook.messages.imports import ColumnMissing, RowsImported
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.services.transfer.imports.previews import Preview
from taskbook.sheets import limits
from taskbook.tables import Import, ImportStatus, Piece
from tests.support import jobs
from tests.support.files import exported_rows, load
from tests.support.site import SOIL, Book, words
from tests.transfer.support import batch, edited, sheet

INTO_SOIL = "/books/soil/records/imports"


class Upload:
    """A file that the admin has dropped, and that a worker reads after each step."""

    def __init__(self, site, path, data, name="Field_trial 2.csv"):
        self.site = site
        self.admin = site.visitor("admin")
        self.path = self.admin.submit(path, files={"file": (name, data)}).url.path
        jobs.do_ready(site.db, Lane.IMPORT)

    def choose(self, fields):
        response = self.admin.submit(self.path, fields)
        jobs.do_ready(self.site.db, Lane.IMPORT)
        return response

    def stored(self, column):
        return dict(self.site.rows(Import.id, column))[int(self.path.rpartition("/")[2])]

    @property
    def preview(self):
        return Preview.model_validate(self.stored(Import.preview))


def test_a_file_is_previewed_with_its_notes_and_is_loaded_only_when_confirmed(site, book):
    upload = Upload(site, INTO_SOIL, b"ph,yield\n5,40\n6,45\n")
    note = ColumnMissing(key="kind")

    assert upload.preview.summary.notes == [note]
    assert str(note) in upload.admin.read(upload.path)
    assert book.counts() == (0, 0)

    upload.choose({"load": ""})

    assert upload.stored(Import.messages) == [RowsImported(added=2), note]
    assert upload.stored(Import.upload_id) is None
    assert book.counts() == (2, 2)


def test_a_new_book_is_named_after_its_file_and_made_as_the_form_says(site):
    upload = Upload(site, "/imports", b"yield,ph,shelf\n40,5,1\n45,6,2\n")
    assert upload.stored(Import.choices)["slug"] == "field-trial-2"

    assert 'name="replies"' in upload.admin.get(upload.path).text

    about = {"slug": "trial", "title": "A", "replies": "True"}
    upload.choose(about | {"kind-2": "skip", "target-0": "on", "load": ""})

    book = Book(site, "trial")
    assert book.admin.read("")["title"] == "A"
    assert book.row().policy.replies
    assert exported_rows(book) == [{"ph": "5", "yield": "40"}, {"ph": "6", "yield": "45"}]


def test_a_refused_file_goes_back_to_its_preview_and_loads_once_the_cause_is_left_out(site, book):
    upload = Upload(site, INTO_SOIL, b"ph,shelf,yield\n5,1,40\n")

    upload.choose({"load": ""})

    assert upload.stored(Import.status) is ImportStatus.PREVIEWED
    assert "shelf" in str(upload.preview.problem)
    upload.choose({"kind-1": "skip", "load": ""})
    assert book.counts() == (1, 1)


@pytest.mark.sqlite_only
def test_a_new_book_does_not_take_the_slug_of_another(site, book):
    upload = Upload(site, "/imports", b"ph,yield\n5,40\n6,45\n")

    upload.choose({"slug": "soil", "load": ""})

    assert upload.preview.problem is not None
    assert book.counts() == (0, 0)


@pytest.mark.sqlite_only
def test_a_kind_that_does_not_exist_is_refused_beside_the_form(site, book):
    upload = Upload(site, INTO_SOIL, b"ph,yield\n5,40\n")

    response = upload.choose({"kind-0": "colour", "load": ""})

    assert response.status_code == 422
    assert 'name="kind-0"' in response.text
    assert upload.stored(Import.status) is ImportStatus.PREVIEWED


@pytest.mark.sqlite_only
def test_choosing_another_sheet_forgets_what_was_chosen_for_the_first(site):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        for name, header in (("First", ["a", "b"]), ("Second", ["ph", "yield"])):
            sheet = workbook.add_worksheet(name)
            sheet.write_row("A1", header)
            sheet.write_row("A2", [1, 2])
    upload = Upload(site, "/imports", file.getvalue(), "two.xlsx")

    upload.choose({"slug": "two", "kind-0": "number", "target-1": "on", "sheet": "Second"})

    assert upload.preview.problem is None
    assert list(upload.preview.kinds) == ["ph", "yield"]


@pytest.mark.sqlite_only
def test_the_preview_says_that_a_number_kept_as_context_is_not_an_input(site):
    site.create_book(context=[SOIL["parameters"][0] | {"key": "depth"}])

    upload = Upload(site, INTO_SOIL, b"ph,depth\n5,1\n")

    ph, depth = upload.preview.columns
    assert depth.read_as == f"{ph.read_as}, not an input"


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("first_column", "offered"), [("2025-04-30", True), ("5", False)])
def test_a_series_is_offered_only_for_a_file_with_dates(site, first_column, offered):
    upload = Upload(site, "/imports", f"when,ph,yield\n{first_column},5,40\n".encode())

    assert ('name="series"' in upload.admin.get(upload.path).text) is offered


@pytest.mark.sqlite_only
def test_only_a_server_admin_sees_an_upload_that_has_no_book_yet(site, book):
    upload = Upload(site, "/imports", b"ph,yield\n5,40\n")

    response = book.visitor("ann", "expert").get(upload.path)

    assert response.status_code == 404
    assert "Field_trial" not in words(response)


def test_two_uploads_that_are_confirmed_together_are_both_loaded(site, book):
    uploads = [Upload(site, INTO_SOIL, f"ph,yield\n{ph},40\n".encode()) for ph in (5, 6)]
    for upload in uploads:
        upload.admin.submit(upload.path, {"load": ""})

    jobs.do_ready(site.db, Lane.IMPORT)

    assert site.rows(Import.status) == [ImportStatus.FINISHED] * 2
    assert book.counts() == (2, 2)


def test_the_preview_shows_each_update_and_conflict_and_the_import_leads_to_the_conflicts(team):
    team.load(batch(3, named=True))
    team.correct(1, depth=123)
    file = sheet(edited(edited(batch(4, named=True), 0, depth=311), 1, depth=322))

    upload = Upload(team.site, INTO_SOIL, file.encode())

    page = upload.admin.read(upload.path)
    assert "depth Row 2, S-1 37 311" in page
    assert "depth Row 3, S-2 123 322" in page
    assert team.column("depth") == ["37", "123", "111"]
    upload.choose({"load": ""})
    assert team.column("depth") == ["311", "123", "111", "148"]
    assert f'{upload.path}/conflicts"' in upload.admin.get(upload.path).text


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("answer", "records"), [("copy", 30), ("new", 40)])
def test_a_file_that_could_be_a_copy_is_not_imported_until_the_user_says(team, answer, records):
    team.load(batch(20))
    upload = Upload(team.site, INTO_SOIL, sheet(batch(20, first=11)).encode())

    upload.choose({"load": ""})
    assert upload.preview.doubt is not None
    assert 'name="file_is" value="copy"' in upload.admin.get(upload.path).text

    upload.choose({"file_is": answer})
    assert upload.preview.summary.counts.added == records - 20
    upload.choose({"file_is": answer, "load": ""})
    assert team.book.counts() == (records, records)


@pytest.mark.sqlite_only
def test_a_column_with_another_name_is_given_its_field_in_the_preview(team):
    upload = Upload(team.site, INTO_SOIL, b"acidity,depth,yield\n5,1,40\n")
    assert 'value="field:ph"' in upload.admin.get(upload.path).text

    upload.choose({"kind-0": "field:ph", "kind-1": "field:depth"})
    upload.choose({"kind-0": "field:ph", "kind-1": "field:depth", "load": ""})

    assert team.column("ph") == ["5"]


@pytest.mark.sqlite_only
def test_the_preview_asks_for_a_code_page_and_then_shows_the_file(site):
    upload = Upload(site, "/imports", "gleba,plon\nżyzna,4.5\nsłaba,5.5\n".encode("cp1250"))
    assert "żyzna słaba" in upload.admin.read(upload.path)

    upload.choose({"slug": "gleba", "encoding": "cp1250", "load": ""})

    assert upload.preview.columns[0].examples == ["żyzna", "słaba"]


@pytest.mark.sqlite_only
def test_a_row_that_was_left_out_can_be_kept_in_the_preview(site):
    upload = Upload(site, "/imports", b"farm,ph,yield\nA,5,40\nB,6,45\nA,7,1\nTotal,18,86\n")
    assert upload.preview.keepable_rows == [5]

    upload.choose({"slug": "farms", "keep_rows": "5"})

    assert upload.preview.summary.counts == RowsImported(added=4)


@pytest.mark.sqlite_only
def test_levels_are_ordered_and_an_input_set_aside_in_the_preview(site):
    upload = Upload(site, "/imports", b'tone,ph,yield\nred,5,4.5\n"pale, dull",6,5.5\nred,7,6\n')

    form = {"slug": "tones", "levels-0": 'red, "pale, dull"', "role-1": "context"}
    upload.choose(form | {"load": ""})

    [tone] = Book(site, "tones").row().spec.parameters
    assert (list(tone.options), tone.is_ordered) == (["red", "pale, dull"], True)


def test_a_series_whose_first_import_died_is_set_up_by_the_next(site):
    file = "day,level\n" + "".join(f"2025-01-{day:02},{day % 7}.5\n" for day in range(1, 31))

    def die(rows_done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(site, file, "well", die, series="level")

    assert load(site, file, "well", series="level").row().series.parameter == "level"


def test_a_table_past_the_limit_of_cells_is_refused_by_name_and_not_kept(site, book, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)

    upload = Upload(site, INTO_SOIL, b"ph,yield\n" + b"5,40\n" * 60)

    assert upload.stored(Import.status) is ImportStatus.FAILED
    assert "more than 100 cells" in upload.admin.read(upload.path)
    queue.add_due(site.db)
    jobs.do_ready(site.db, Lane.ANALYSIS)
    assert site.rows(Piece.value_id) == []
