import csv
import io
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook

from tests.support.files import exported_rows, load
from tests.support.site import GRADE, SOIL, new_record

QUERIES = ["", "plain=true", "format=xlsx", "format=zip"]


def download(client, query=""):
    data = client.get(f"/export?{query}").raise_for_status().content
    if "xlsx" in query:
        header, *rows = (
            CalamineWorkbook.from_filelike(io.BytesIO(data))
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        return [dict(zip(header, row, strict=True)) for row in rows]
    if "zip" in query:
        data = ZipFile(io.BytesIO(data)).read("soil.csv")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.fixture
def panel(site):
    """Ann has settled the grade of a record that still waits for a yield, which Bob may give."""
    book = site.create_book(targets=[*SOIL["targets"], GRADE])
    book.ann, book.bob, book.record = book.member("ann"), book.member("bob"), new_record()
    book.admin.submit(book.record)
    book.before = {query: download(book.bob, query) for query in QUERIES}
    book.ann.label(book.record, "good", "grade")
    return book


def test_an_experts_export_tells_nothing_of_a_vote_that_could_sway_theirs(panel):
    assert panel.bob.record(panel.record)["verdicts"] == {}

    assert {query: download(panel.bob, query) for query in QUERIES} == panel.before
    assert download(panel.ann) == download(panel.admin) != panel.before[""]


def test_an_expert_is_given_facts_at_once_and_others_votes_after_their_own(panel):
    panel.admin.label(panel.record, 41.5, source="fact")

    [row] = download(panel.bob)
    assert (row["yield"], row["yield (labels)"]) == ("41.5", "fact: 41.5")
    assert (row["grade"], row["grade (labels)"]) == ("good", "")

    panel.bob.label(panel.record, "good", "grade")

    assert download(panel.bob) == download(panel.admin)


@pytest.mark.sqlite_only
def test_importing_an_experts_export_takes_no_hidden_verdict_away(site, panel):
    before = exported_rows(panel, plain=False)

    load(site, panel.bob.get("/export").content)

    assert exported_rows(panel, plain=False) == before
