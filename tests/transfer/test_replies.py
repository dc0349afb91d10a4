"""What a terminal hears of its past records, in a book that sends verdicts back."""

from threading import Thread

import pytest
from sqlalchemy import delete

from taskbook import clock
from taskbook.services.admin.backups import copying
from taskbook.services.labels import facts, writer
from taskbook.services.labels.writer import LabelRow
from taskbook.services.transfer import terminal_history
from taskbook.tables import Base, Source
from tests.labels.support import id_of, import_fact, judge, retract_import
from tests.records.support import TABLE
from tests.support.contacts import Listener, enrol, proof_of
from tests.support.erasing import erase
from tests.support.site import GRADE, new_record

only_sqlite = pytest.mark.sqlite_only


@pytest.fixture
def book(site):
    return site.create_book(replies=True)


@pytest.fixture
def phone(terminal):
    return Listener(terminal)


@pytest.fixture
def record(phone):
    phone.api.submit(entered := new_record(subject="Plot 7"))
    phone.contact()
    return entered


@only_sqlite
def test_a_book_sends_nothing_back_unless_someone_chose_so(site):
    book = site.create_book()
    phone = Listener(book.terminal())
    phone.api.submit(record := new_record())
    book.admin.label(record, 40)

    assert phone.contact()["history"] is None
    book.set_policy(replies=True)
    assert phone.verdicts(record) == {"yield": 40}
    book.set_policy(replies=False)
    assert phone.contact()["history"] is None


def test_each_change_of_a_verdict_reaches_the_phone(book, phone, record):
    ann = book.member("ann")

    ann.label(record, 40)
    assert phone.verdicts(record) == {"yield": 40}
    ann.label(record, 60)
    assert phone.verdicts(record) == {"yield": 60}
    late_file = import_fact(book, record, 55)
    assert phone.reply(record)["verdicts"] == {"yield": {"value": 55, "source": "fact"}}
    retract_import(book, late_file)
    assert phone.verdicts(record) == {"yield": 60}
    book.admin.correct(record, {"ph": 9})
    assert phone.verdicts(record) == {}


@only_sqlite
def test_a_contact_brings_only_this_terminals_changes_since_the_last(book, phone, record):
    book.terminal("South").submit(elsewhere := new_record())
    phone.api.submit(new_record())
    phone.contact()
    book.admin.label(elsewhere, 10)
    book.admin.label(record, 40)

    assert [past["id"] for past in phone.contact()["history"]["records"]] == [record["id"]]
    assert phone.contact()["history"]["records"] == []


@pytest.mark.postgresql_only
def test_a_verdict_that_is_written_first_and_committed_last_is_not_missed(book, phone, record):
    phone.api.submit(other := new_record())
    slow = facts.Fact(id_of(book, record), "yield", 40.0, None, None)

    with book.site.db.write() as tx:
        facts.add(tx, book.row(), [slow])
        quick = Thread(target=book.admin.label, args=(other, 10))
        quick.start()
        quick.join()
        assert phone.verdicts(other) == {"yield": 10}

    assert phone.verdicts(record) == {"yield": 40}


@only_sqlite
def test_a_rules_guess_is_not_sent(book, phone, record):
    guess = LabelRow(id_of(book, record), "yield", 5.0, Source.RULE, clock.now(), revision=1)
    with book.site.db.write() as tx:
        writer.add(tx, book.row(), [guess])

    assert book.admin.record(record)["verdicts"]["yield"]["source"] == "rule"
    assert phone.verdicts(record) == {}


@only_sqlite
def test_only_a_comment_addressed_to_the_operator_is_sent_and_only_while_it_stands(
    book, phone, record
):
    book.set_policy(quorum=3)
    ann = book.visitor("ann")
    book.member("bo").label(record, 40, comment="Careless again")

    judge(ann, record["id"], "40", comment="Dig deeper", to_operator="true")
    assert phone.reply(record)["comments"] == ["Dig deeper"]
    judge(ann, record["id"], "40", comment="Dig deeper")
    assert phone.reply(record)["comments"] == []


@only_sqlite
def test_an_expert_on_the_phone_sees_nothing_of_a_record_before_voting(site):
    book = site.create_book(replies=True, targets=[GRADE, GRADE | {"key": "smell"}])
    phone = Listener(book.terminal())
    phone.api.submit(record := new_record(shown={"grade": {"value": "fair"}}))
    book.member("ann").label(record, "poor", "grade", comment="It is poor", to_operator=True)
    assert phone.verdicts(record) == {"grade": "poor"}

    phone.proof = proof_of(book.visitor("bo"))

    assert phone.reply(record) == {
        "verdicts": {},
        "comments": [],
        "digest": None,
        "is_withheld": True,
    }
    assert phone.records[record["id"]]["shown"] == {}
    book.member("bo").label(record, "good", "smell")
    assert phone.verdicts(record) == {"grade": "poor", "smell": "good"}


def test_the_answer_last_shown_stays_with_the_record(book, phone):
    phone.api.submit(record := new_record(shown={"yield": {"value": 4, "low": 1, "high": 9}}))
    latest = {"yield": {"value": 14, "low": 11, "high": 19}}
    phone.api.correct(record, {"ph": 7}, shown=latest)
    book.admin.correct(record, {"ph": 8}, replaces=2)

    phone.contact()

    assert phone.records[record["id"]]["shown"] == latest


@only_sqlite
def test_a_withdrawn_record_leaves_the_phone_until_it_is_restored(site, book, phone, record):
    admin = site.visitor("admin")
    book.admin.label(record, 40)

    admin.submit(TABLE, status="withdrawn", record=record["id"])
    phone.contact()
    assert phone.records == {}
    admin.submit(TABLE, status="active", record=record["id"])
    assert phone.verdicts(record) == {"yield": 40}


@only_sqlite
def test_an_erased_subject_leaves_the_phone_even_from_comments(site, book, phone, record):
    phone.api.submit(other := new_record())
    book.admin.label(other, 40, comment="Like Plot 7", to_operator=True)
    phone.contact()

    erase(book, "Plot 7")

    assert "Plot 7" not in phone.reply(other)["comments"][0]
    assert list(phone.records) == [other["id"]]


@only_sqlite
def test_a_verdict_on_a_record_older_than_all_that_are_kept_still_comes(book, phone, record):
    phone.api.submit(*(new_record() for _ in range(terminal_history.MOST_KEPT + 1)))
    phone.contact()
    assert len(phone.records) == terminal_history.MOST_KEPT
    assert record["id"] not in phone.records

    book.admin.label(record, 40)

    assert phone.verdicts(record) == {"yield": 40}
    assert Listener(phone.api).verdicts(record) == {"yield": 40}


@only_sqlite
def test_a_phone_enrolled_again_gets_its_earlier_replies(book, phone, record):
    book.admin.label(record, 40)
    book.admin.call("DELETE", f"/terminals/{phone.api.id}")

    phone.api = enrol(book, former=phone.api)

    assert phone.verdicts(record) == {"yield": 40}


@pytest.mark.parametrize("event_is_lost", [False, True])
def test_a_phone_loses_a_verdict_that_a_restore_lost_however_far_the_book_has_gone_on(
    site, book, phone, record, tmp_path, event_is_lost
):
    copying.make(site.db, tmp_path / "all.zip")
    book.admin.label(record, 40)
    if event_is_lost:
        site.visitor("admin")
    assert phone.verdicts(record) == {"yield": 40}

    with site.db.write() as tx:
        for table in reversed(Base.metadata.sorted_tables):
            tx.execute(delete(table))
    copying.restore(site.db.settings, tmp_path / "all.zip")
    for _ in range(3):
        book.admin.submit(new_record())

    assert phone.verdicts(record) == {}
    assert not phone.contact()["history"]["is_whole"]
