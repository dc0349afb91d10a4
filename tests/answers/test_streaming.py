"""A file's first answer does not wait for the rest, and a bad file gets none."""

import pytest

from taskbook.errors import Invalid
from taskbook.services.answers.batches import CaseTable
from taskbook.services.runs import serving
from taskbook.sheets import table
from taskbook.tables import LoggedAnswer

pytestmark = pytest.mark.sqlite_only

PHS = [round(4 + row / 10, 1) for row in range(30)]
LINES = ["ph,kind,reference", *(f"{ph},clay,R{ph}" for ph in PHS)]


def served_by(book):
    with book.site.db.read() as tx:
        return serving.served(tx, book.row())


def cases_of(book, lines):
    return CaseTable(book.site.db, served_by(book), table.read("\n".join(lines).encode()))


def test_the_first_row_is_answered_alone_and_each_has_its_own_reasons(site, trained):
    explained = cases_of(trained, LINES).explained()

    first = next(explained)
    assert len(site.rows(LoggedAnswer.id)) == 1

    for ph, (answer, cells) in zip(PHS, [first, *explained], strict=True):
        _, alone = served_by(trained).ask({"ph": ph, "kind": "clay"})
        reasons = alone.targets["yield"].contributions
        assert answer.targets["yield"].contributions == pytest.approx(reasons, abs=1e-3)
        assert cells == {"reference": f"R{ph}"}
    assert sorted(site.rows(LoggedAnswer.reference)) == [f"R{ph}" for ph in PHS]


def test_a_bad_last_row_refuses_the_file_before_any_answer(site, trained):
    with pytest.raises(Invalid):
        cases_of(trained, [*LINES, "acid,clay,R"])

    assert site.rows(LoggedAnswer.id) == []
