from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.site import GRADE, new_record


@pytest.fixture
def record(terminal):
    terminal.submit(sent := new_record())
    return sent


def test_one_label_settles_a_target_and_makes_the_record_usable(book, record):
    assert (book.admin.record(record)["verdicts"], book.counts()) == ({}, (1, 0))

    book.member("ann").label(record, 41.123456789012345)

    assert book.admin.record(record)["verdicts"] == {
        "yield": {"value": 41.123456789012345, "source": "expert"}
    }
    assert book.counts() == (1, 1)


def test_a_panel_settles_at_its_quorum_even_when_all_vote_at_once(site):
    book = site.create_book(targets=[GRADE], quorum=3)
    records = book.fill([({"ph": 1}, {})] * 5)
    votes = [
        (book.member(name), grade)
        for name, grade in (("ann", "good"), ("bo", "poor"), ("cy", "good"))
    ]

    with ThreadPoolExecutor(3) as pool:
        for record in records:
            list(
                pool.map(lambda vote, record=record: vote[0].label(record, vote[1], "grade"), votes)
            )

    verdicts = [book.admin.record(record)["verdicts"] for record in records]
    assert verdicts == [{"grade": {"value": "good", "source": "panel"}}] * 5


def test_an_expert_who_votes_again_still_counts_once(site):
    book = site.create_book(quorum=2)
    [record], ann = book.fill([({"ph": 1}, {})]), book.member("ann")

    ann.label(record, 10)
    ann.label(record, 20)

    assert book.counts() == (1, 0)


def test_a_label_from_a_stale_tab_is_kept_beside_the_first(book, record):
    book.member("bo").label(record, 40)
    book.member("ann").label(record, 42)

    labels = book.admin.record(record)["labels"]

    assert [(label["by"], label["value"]) for label in labels] == [("bo", 40), ("ann", 42)]
    assert labels[0]["at"] < labels[1]["at"]


def test_a_correction_reopens_an_experts_verdict_and_keeps_the_history(book, terminal, record):
    book.member("ann").label(record, 40)

    terminal.correct(record, {"ph": 8})

    stored = book.admin.record(record)
    assert stored["verdicts"] == {}
    assert [(label["revision"], label["value"]) for label in stored["labels"]] == [(1, 40)]


def test_a_label_for_an_outdated_revision_settles_nothing(book, terminal, record):
    terminal.correct(record, {"ph": 8})

    book.member("ann").label(record, 40, revision=1)

    assert book.counts() == (1, 0)


def test_a_fact_outranks_an_expert_and_survives_a_correction(book, terminal, record):
    book.admin.label(record, 55, source="fact")
    book.member("ann").label(record, 40)
    terminal.correct(record, {"ph": 8})

    assert book.admin.record(record)["verdicts"] == {"yield": {"value": 55, "source": "fact"}}


def test_an_expert_cannot_state_a_fact(book, record):
    label = {"record": record["id"], "target": "yield", "value": 1, "source": "fact"}

    assert book.member("ann").post("/labels", json={"labels": [label]}).status_code == 403


@pytest.mark.parametrize(
    "fault",
    [{"value": 101}, {"target": "ph"}, {"record": new_record()["id"]}],
    ids=["value", "target", "record"],
)
def test_one_bad_label_stores_none(book, record, fault):
    good = {"record": record["id"], "target": "yield", "value": 1}

    assert book.admin.post("/labels", json={"labels": [good, good | fault]}).status_code == 422
    assert book.admin.record(record)["labels"] == []
