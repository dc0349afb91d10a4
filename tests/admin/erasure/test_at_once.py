"""An erasure, or another change of many records, while someone else is at work in the book."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock
from uuid import UUID

import pytest
from sqlalchemy import text

from taskbook.errors import Refusal
from taskbook.services.admin.erasure import erasing, learning, scrubbing
from taskbook.services.editing import statuses
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import fact_changes, facts, reworks, rules, verdicts, votes, waiting
from taskbook.services.labels.fact_changes import SeenFact
from taskbook.services.labels.votes import NewLabel
from taskbook.services.transfer.imports import undoing
from taskbook.spec.rules import Rule
from taskbook.tables import Import, ImportStatus, Label, Record, RecordStatus
from tests.admin.erasure.support import PH, SUBJECT, do_training, enter, enter_others, upload
from tests.labels.support import id_of, import_fact, send_results, verdict_on, visit_of
from tests.support import jobs
from tests.support.erasing import erase, found_in
from tests.support.samples import train_here
from tests.support.site import eventually


def someone_waits(db):
    with db.read() as tx:
        return tx.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


def erase_while(book, work):
    """Erase the subject. `work` starts once the erasure has its locks, and waits for one."""
    db = book.site.db
    with db.read() as tx:
        digest = erasing.preview(tx, book.row(), SUBJECT).findings.digest
    note = erasing._note
    started = []
    with ThreadPoolExecutor() as pool:

        def start_and_note(*arguments):
            started.append(pool.submit(work))
            eventually(lambda: someone_waits(db))
            return note(*arguments)

        with mock.patch.object(erasing, "_note", start_and_note):
            erasing.erase(db, visit_of(book, "admin").user, book.row(), SUBJECT, digest, False)
    return started[0]


@pytest.mark.postgresql_only
def test_an_import_that_starts_meanwhile_ends_without_a_deadlock(site, book):
    enter(book)
    upload(site, "a.csv", f"patient,ph\n{SUBJECT},{PH}\n")
    site.visitor("admin").submit("/imports/1", load="1").raise_for_status()

    erase_while(book, lambda: jobs.do_ready(site.db, Lane.IMPORT)).result()

    assert site.rows(Import.status) == [ImportStatus.FAILED]
    assert not found_in(site.db, SUBJECT, PH)


@pytest.mark.postgresql_only
def test_a_record_that_is_given_a_status_meanwhile_stays_withdrawn(site, book):
    uuids = [UUID(enter(book)["id"])]
    visit = visit_of(book, "admin")

    def exclude():
        with site.db.write() as tx:
            statuses.set_status(tx, visit.user, visit.book, uuids, RecordStatus.EXCLUDED)

    erase_while(book, exclude).result()

    assert site.rows(Record.status) == [RecordStatus.WITHDRAWN]


@pytest.mark.postgresql_only
def test_a_fact_that_is_moved_to_the_subject_meanwhile_stays_where_it_was(site, book):
    other = enter(book, "Ann", 6.5)
    import_fact(book, other, 40)
    enter(book, sample="S-1")
    visit = visit_of(book, "admin")
    seen = SeenFact(UUID(other["id"]), visit.book.spec.targets[0], *site.rows(Label.id))

    def move():
        with site.db.write() as tx:
            fact_changes.move(tx, visit, seen, "S-1", replace=False)

    assert isinstance(erase_while(book, move).exception(), Refusal)
    assert verdict_on(book, other) == 40


@pytest.mark.postgresql_only
def test_a_batch_of_labels_waits_for_whoever_locks_records_in_several_passes(site, book):
    records = [enter(book, "Ann"), enter(book, "Bo")]
    first, second = (id_of(book, record) for record in records)
    visit = visit_of(book, "admin")
    labels = [NewLabel(record=record["id"], target="yield", value=5) for record in records]

    def label():
        with site.db.write() as tx:
            votes.add(tx, visit, labels)

    with ThreadPoolExecutor() as pool, site.db.write() as tx:
        waiting.lock(tx, visit.book)
        verdicts.lock(tx, [second])
        labelling = pool.submit(label)
        eventually(lambda: someone_waits(site.db))
        verdicts.lock(tx, [first])

    labelling.result()
    assert [verdict_on(book, record) for record in records] == [5, 5]


def test_a_fact_that_was_worked_out_before_the_erasure_is_not_stored(site, book):
    fact = facts.Fact(id_of(book, enter(book)), "yield", 40, None, None)
    erase(book, SUBJECT)

    with site.db.write() as tx:
        facts.add(tx, book.row(), [fact])

    assert site.rows(Label.id) == []


def test_a_rules_guess_that_was_worked_out_before_the_erasure_is_not_stored(site, book):
    enter(book)
    visit = visit_of(book, "admin")
    with site.db.write() as tx:
        rule = Rule(when="ph > 0", then="ph")
        rules.save(tx, visit.user, visit.book, visit.book.spec.targets[0], [rule])
    enter(book, ph=PH)
    finish = reworks.finish

    def erase_and_finish(*arguments):
        erase(book, SUBJECT)
        finish(*arguments)

    with mock.patch.object(rules, "reworks", wraps=reworks) as watched:
        watched.finish = erase_and_finish
        rules.apply(site.db, visit.book.id)

    assert not found_in(site.db, PH)


@pytest.mark.postgresql_only
def test_undo_waits_for_someone_who_is_moving_one_of_its_results(site, book):
    record_id = id_of(book, enter(book, sample="S-1"))
    import_id = send_results(book, {"S-1": 40})
    visit = visit_of(book, "admin")

    def undo():
        undoing.undo(site.db, visit.user, import_id)

    with ThreadPoolExecutor() as pool, site.db.write() as tx:
        waiting.lock(tx, visit.book)
        undone = pool.submit(undo)
        eventually(lambda: someone_waits(site.db))
        waiting.release(tx, visit.book, {record_id: "S-2"})

    undone.result()
    assert site.rows(Import.status) == [ImportStatus.UNDONE]


def erase_after(book, work):
    """Erase the subject. `work` is done between the search and the write."""
    write_replacements = learning.write_replacements

    def write_and_work(*arguments):
        written = write_replacements(*arguments)
        work()
        return written

    with book.site.db.read() as tx:
        digest = erasing.preview(tx, book.row(), SUBJECT).findings.digest
    with mock.patch.object(learning, "write_replacements", write_and_work):
        erasing.erase(book.site.db, None, book.row(), SUBJECT, digest, with_mentions=True)


@pytest.mark.parametrize("change", ["record", "correction", "comment"])
def test_what_names_the_subject_only_after_the_search_is_asked_about_again(site, book, change):
    enter(book)
    other = enter(book, "Ann", 6)
    changes = {
        "record": lambda: enter(book, ph=5),
        "correction": lambda: book.admin.correct(other, {"ph": 6, "patient": SUBJECT}),
        "comment": lambda: book.admin.label(other, 5, comment=f"Like {SUBJECT}"),
    }

    with pytest.raises(Refusal, match="check again"):
        erase_after(book, changes[change])

    assert found_in(site.db, PH)


def test_a_run_and_an_answer_that_come_after_the_search_lose_the_subject_too(site, book):
    enter_others(book)
    enter(book, verdict=50)

    def train_and_ask():
        train_here(book)
        book.admin.call("POST", "/answers", {"values": {"ph": 5}, "subject": SUBJECT})
        enter(book, "Ann", 6)

    erase_after(book, train_and_ask)
    do_training(site)
    scrubbing.scrub(site.db)

    assert not found_in(site.db, SUBJECT, PH)
