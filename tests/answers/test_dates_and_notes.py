"""A book with a date and a note as its only parameters, from its import to its pages."""

import json

import pytest

from taskbook.services.answers import drift, similar
from taskbook.services.datasets import datasets
from taskbook.services.insights import fuzzy
from taskbook.services.insights.health import checks
from taskbook.services.jobs.registry import Lane
from tests.support import jobs, scouting
from tests.support.samples import train_here
from tests.support.site import Book

pytestmark = pytest.mark.sqlite_only

PAGES = ("records/health", "training/model", "training/live", "ask/fuzzy", "label/rules")
CASE = {"day": "2024-07-01", "remark": "rust <b>today</b>"}


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "scouting.csv"
    lines = [
        f"{values['day']},2020-03-01,{values['remark']},{verdicts['loss']}"
        for values, verdicts in scouting.rows(80)
    ]
    path.write_text("\n".join(["day,sown,remark,loss", *lines]), encoding="utf-8")
    return path


def test_they_are_inputs_only_if_asked_for_and_the_first_date_stays_the_records(
    site, taskbook, sheet
):
    asked = ("--input", "sown", "--input", "remark")

    columns = json.loads(taskbook("import", "scouting", sheet, *asked, "--json").stdout)["columns"]

    assert columns["day"] == {"kind": "date", "role": "context"}
    assert columns["sown"] == {"kind": "date", "role": "input"}
    assert columns["remark"] == {"kind": "note", "role": "input"}
    assert Book(site, "scouting").row().spec.date_field.key == "day"
    again = taskbook("import", "scouting", sheet, "--input", "day", "--as", "copy", "--json")
    assert any('"day"' in note for note in json.loads(again.stdout)["notes"])


def test_the_whole_book_works_with_them(site, taskbook, sheet):
    taskbook("import", "scouting", sheet, "--input", "day", "--input", "remark")
    book = Book(site, "scouting")
    run = train_here(book)["id"]
    admin = book.visitor("ann", "admin")

    by_api = book.admin.call("POST", "/answers", {"values": CASE})
    by_command = json.loads(taskbook("ask", "scouting", sheet, "--json").stdout.splitlines()[0])
    typed = {f"value:{key}": value for key, value in CASE.items()}
    page = admin.submit("/books/scouting/ask", typed).text

    assert by_api["targets"]["loss"]["words"]["remark"]["rust"] > 0
    assert by_command["targets"]["loss"]["words"]["remark"]
    assert "<bdi>rust</bdi>" in page.partition('data-words="raised"')[2].partition("</td>")[0]
    assert 'type="range"' not in page
    with site.db.read() as tx:
        data = datasets.sample(tx, run)
        health = checks.compute(tx, book.row())
        [fit] = fuzzy.fit_now(tx, book.row()).values()
    nearest = scouting.rows(80)[similar._distances(data, CASE).argmin()][0]
    assert "rust" in nearest["remark"]
    assert [column.field_key for column in health.distributions] == ["loss", "day", "remark"]
    winter, summer = fit.answer([CASE | {"day": "2060-01-01"}, CASE | {"day": "2060-07-01"}])
    assert winter.triangle.likely > summer.triangle.likely + 10
    admin.read("/books/scouting/records/health")
    jobs.do_ready(site.db, Lane.ANALYSIS)
    shown = [admin.read(f"/books/scouting/{path}") for path in PAGES]
    assert str(health.distributions[1].remark) in shown[0]


def test_the_monitor_takes_new_words_for_drift_but_not_later_dates(site, taskbook, sheet):
    taskbook("import", "scouting", sheet, "--input", "day", "--input", "remark")
    book = Book(site, "scouting")
    run = train_here(book)["id"]

    def drifted_after(remarks):
        for number, remark in enumerate(remarks):
            case = {"day": f"2024-07-{1 + number % 28:02}", "remark": remark}
            book.admin.call("POST", "/answers", {"values": case})
        with site.db.read() as tx:
            return drift.measure(tx, book.row(), run).parameters

    assert drifted_after(values["remark"] for values, _ in scouting.rows(120)[80:]) == []
    assert drifted_after(f"roya {number}" for number in range(60)) == ["remark"]


def test_short_remarks_without_spaces_are_read_by_their_words_if_asked_for(taskbook, tmp_path):
    path = tmp_path / "leaves.csv"
    lines = [
        f"{place}叶片{sign},{len(sign)}"
        for place in "东南西北中上下前"
        for sign in ("发黄", "有锈斑", "好")
    ]
    path.write_text("\n".join(["seen,loss", *lines, *lines]), encoding="utf-8")

    changes = taskbook("import", "leaves", path, "--input", "seen", "--dry-run", "--json").stdout

    assert json.loads(changes)["columns"]["seen"] == {"kind": "note", "role": "input"}
