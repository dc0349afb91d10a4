import io
from datetime import timedelta

import pytest
import xlsxwriter
from sqlalchemy import select, update

from taskbook import clock
from taskbook.messages.erasure import UploadErased
from taskbook.services.admin.erasure import searching
from taskbook.services.admin.erasure.names import Names
from taskbook.services.jobs.registry import Lane
from taskbook.sheets.hints import Hints
from taskbook.tables import CellConflict, Import, ImportStatus, Record
from taskbook.worker import housekeeping
from tests.admin.erasure.support import PH, SUBJECT, enter, patients_book, upload
from tests.support import jobs
from tests.support.erasing import erase, found_in
from tests.support.files import load, workbook

OTHERS = "patient,ph,yield\nAnn,6.1,40\nBo,6.2,41\n"
WITH_IT = f"{OTHERS}{SUBJECT.upper()},{PH},50\n"


def statuses(site):
    return [status for _, status in sorted(site.rows(Import.id, Import.status))]


def test_uploads_that_hold_the_subject_go_from_any_book_and_say_why(site, book):
    enter(book)
    patients_book(site, slug="other")
    upload(site, "a.csv", WITH_IT, "/imports")
    upload(site, "b.csv", WITH_IT, "/books/other/records/imports")
    upload(site, "c.xlsx", workbook([["patient", "ph"], [SUBJECT, 6.5]]))

    erase(book, SUBJECT)

    assert site.rows(Import.upload_id, Import.messages) == [(None, [UploadErased()])] * 3
    assert not found_in(site.db, SUBJECT, PH)
    assert site.visitor("admin").get("/imports/1").status_code == 200


def test_uploads_that_cannot_hold_the_subject_can_still_be_imported(site, book):
    enter(book)
    upload(site, "a.csv", OTHERS, "/imports")
    upload(site, "b.xlsx", workbook([["patient", "ph"], ["Ann", 6.5]]))

    erase(book, SUBJECT)
    jobs.do_ready(site.db, Lane.IMPORT)

    assert statuses(site) == [ImportStatus.PREVIEWED] * 2


def test_a_finished_import_keeps_neither_the_name_of_its_file_nor_a_quoted_cell(site, book):
    load(site, f"{WITH_IT}Checked with {SUBJECT}\n")
    upload(site, "Zebedee_Quill 2026.csv", "patient,ph\nCy,6.5\n")
    site.visitor("admin").submit("/imports/2", load="1").raise_for_status()
    jobs.do_ready(site.db, Lane.IMPORT)
    assert statuses(site) == [ImportStatus.FINISHED] * 2

    erase(book, SUBJECT)

    assert not found_in(site.db, "zebedee", PH)
    assert "[erased] 2026.csv" in site.visitor("admin").read("/books/soil/records/imports")


def test_undoing_an_import_that_took_a_record_from_the_subject_brings_nothing_back(site, book):
    rows = "sample,patient,ph,yield\nS-1,Ann,6.1,40\nS-2,{},{},41\n"
    load(site, rows.format(SUBJECT, PH))
    update_id = load(site, rows.format("Bo", 6.2)).import_id
    erase(book, SUBJECT)

    site.visitor("admin").submit(f"/imports/{update_id}/undo").raise_for_status()

    assert not found_in(site.db, SUBJECT, PH)
    assert book.counts()[0] == 2


def test_a_files_cell_that_waits_to_give_a_record_to_the_subject_goes(site, book):
    rows = "sample,patient,ph,yield\nS-1,{},6.1,40\n"
    load(site, rows.format("Ann"))
    [uuid] = site.rows(Record.uuid)
    book.admin.correct({"id": uuid}, {"sample": "S-1", "patient": "Anne", "ph": 6.1})
    load(site, rows.format(SUBJECT))
    assert site.rows(CellConflict.value) == [SUBJECT]
    enter(book)

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT)


def test_the_worker_discards_a_day_old_upload_but_not_as_soon_as_it_starts(site, book):
    upload(site, "old.csv", OTHERS, "/imports")
    upload(site, "new.csv", OTHERS, "/imports")
    with site.db.write() as tx:
        then = clock.now() - timedelta(hours=25)
        tx.execute(update(Import).filter_by(file_name="old.csv").values(created_at=then))

    housekeeping.sweep_uploads(site.db, started_at=clock.now())
    assert None not in site.rows(Import.upload_id)

    housekeeping.sweep_uploads(site.db, started_at=then)

    with site.db.read() as tx:
        kept = tx.scalars(select(Import.file_name).where(Import.upload_id.is_not(None))).all()
    assert kept == ["new.csv"]


@pytest.mark.parametrize(
    ("name", "data", "outcome"),
    [
        ("P-1", b"patient\np-1,5", True),
        ("P-1", b"patient\nP-10\nXP-1", False),
        ("P-1", "patient\nP-1".encode("utf-16"), True),
        ("P-1", "patient\nP-1".encode("utf-16-le"), None),
        ("P-1", "пациент\nP-2".encode("cp1251"), False),
        ("Иван", "пациент\nИван".encode("cp1251"), None),
        ("王伟", "见王伟的记录".encode(), True),
        ('The "Lea"', b'"The ""Lea""",1', True),
        ("Ash & Oak", workbook([["plot"], ["ash & oak"]]), True),
        ("Ash", workbook([["plot"], ["Oak"]]), False),
        ("Ash", b"PK\x03\x04 cut short", None),
        ("Ash", b"\xd0\xcf\x11\xe0\0\0an old workbook", None),
    ],
    ids=range(12),
)
def test_a_file_is_cleared_only_if_it_could_be_searched(name, data, outcome):
    assert searching.holds(data, Names([name])) is outcome


def test_a_sheet_or_a_column_that_is_named_after_the_subject_is_not_remembered(site, book):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as sheets:
        sheet = sheets.add_worksheet(SUBJECT)
        sheet.write_row(0, 0, ["patient", "ph", f"Seen with {SUBJECT}", "remark"])
        sheet.write_row(1, 0, [SUBJECT, PH, "yes", "none"])
    skipped = {f"Seen with {SUBJECT}": "skip", "remark": "skip"}
    load(site, file.getvalue(), hints=Hints(sheet=SUBJECT), kinds=skipped)

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT)
    assert book.row().reading["kinds"] == {"remark": "skip"}
