"""A question whose answer is a fact on a target."""

import json

import pytest
from pydantic import ValidationError

from taskbook.services.labels import waiting
from taskbook.spec import Spec
from taskbook.tables import Label
from tests.support.site import GRADE, SOIL, new_record

PH = SOIL["parameters"][0]
[YIELD] = SOIL["targets"]
WEIGHED = YIELD | {"key": "weighed", "fact_for": "yield"}


@pytest.fixture
def book(site):
    return site.create_book(context=[WEIGHED])


def weighed(value=None):
    return {"ph": 6.5} | ({} if value is None else {"weighed": value})


def verdict(book, record):
    return book.admin.record(record)["verdicts"].get("yield", {}).get("value")


def test_an_answer_is_one_fact_however_often_it_is_sent_and_follows_corrections(book, terminal):
    record = new_record(weighed(40))
    terminal.submit(record, record)
    terminal.submit(record)
    assert book.admin.record(record)["verdicts"] == {"yield": {"value": 40, "source": "fact"}}
    assert len(book.site.rows(Label.id)) == 1

    terminal.correct(record, weighed(45))
    assert verdict(book, record) == 45

    terminal.correct(record, weighed(), replaces=2)
    terminal.submit(record)
    assert verdict(book, record) is None
    assert book.counts() == (1, 0)


@pytest.mark.sqlite_only
def test_a_fact_from_elsewhere_outlasts_corrections_and_its_undo_finds_the_newest(book, terminal):
    record = new_record(weighed(40))
    terminal.submit(record)
    admin = book.site.visitor("admin")
    facts = f"{book.path}/records/{record['id']}/facts"

    def change(path, **boxes):
        newest, _ = max(book.site.rows(Label.id, Label.target))
        admin.submit(path, boxes, target="yield", seen=newest).raise_for_status()

    change(facts, **{"fact:yield": "70"})
    terminal.correct(record, weighed())
    assert verdict(book, record) == 70
    terminal.correct(record, weighed(45), replaces=2)
    assert verdict(book, record) == 70

    change(f"{facts}/undo")
    assert verdict(book, record) == 45


@pytest.mark.sqlite_only
def test_a_result_that_waited_for_the_record_outranks_its_answer(book, terminal):
    with book.site.db.write() as tx:
        waiting.add(tx, book.row(), [waiting.Result("S1", "yield", 70.0, None, None)])
    terminal.submit(record := new_record(weighed(40), reference="S1"))

    with book.site.db.write() as tx:
        waiting.match(tx, book.row())

    assert verdict(book, record) == 70


@pytest.mark.sqlite_only
def test_a_rescue_file_brings_its_facts(book):
    record = new_record(weighed(40))
    file = json.dumps({"format": 1, "book": "soil", "entries": [record]})

    book.site.visitor("admin").submit(f"{book.path}/terminals/rescue", files={"file": ("a", file)})

    assert verdict(book, record) == 40


def test_earlier_records_and_terminals_give_facts_whatever_their_version(site):
    book = site.create_book(context=[WEIGHED | {"fact_for": ""}])
    book.admin.submit(early := new_record(weighed(40)))

    book.publish(context=[WEIGHED])
    book.publish(context=[])
    book.admin.submit(late := new_record(weighed(50), version=2))

    assert [verdict(book, early), verdict(book, late)] == [40, 50]


@pytest.mark.parametrize(
    "fields",
    [
        {"parameters": [WEIGHED]},
        {"context": [WEIGHED | {"fact_for": "nothing"}]},
        {"context": [WEIGHED | {"max": 101}]},
        {"context": [WEIGHED | {"fact_for": "grade"}]},
        {"context": [GRADE | {"key": "seen", "levels": ["good", "superb"], "fact_for": "grade"}]},
        {"context": [WEIGHED, WEIGHED | {"key": "again"}]},
        {"context": [{"key": "plants", "type": "repeat", "fields": [WEIGHED]}]},
    ],
)
def test_a_question_must_be_context_that_its_target_can_take(fields):
    sound = {"parameters": [PH], "targets": [YIELD, GRADE], "context": [WEIGHED]}
    Spec(**sound)

    with pytest.raises(ValidationError):
        Spec(**sound | {"context": []} | fields)
