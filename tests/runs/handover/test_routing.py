"""Which records reach the experts once the model has taken over, and what others are shown."""

import csv
import io
import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.model.dataset import Dataset
from taskbook.services.answers import monitor
from taskbook.services.datasets import datasets
from taskbook.services.insights.progress import outlook
from taskbook.services.labels import rules
from taskbook.services.runs import handover
from taskbook.tables import Handover, Label, Record, Takeover
from tests.editing.support import view_of
from tests.labels.support import GALLERY, QUEUE, add_leaves, case_on, id_of, import_fact, shown
from tests.runs.handover.support import (
    PAGE,
    RECORDS,
    UNSURE,
    enter,
    kept_among,
    queued,
    status,
    truth,
    turn_off,
    turn_on,
    work,
)
from tests.support import erasing, files, photos
from tests.support.contacts import Listener
from tests.support.site import new_record, words

sqlite_only = pytest.mark.sqlite_only


def frozen(book):
    with book.site.db.read() as tx:
        return Dataset.from_bytes(datasets.freeze(tx, book.row()).to_bytes())


def test_experts_get_the_unsure_and_the_drawn_and_only_the_drawn_score(taken):
    sure = enter(taken, 10)
    unsure = enter(taken, cases=[UNSURE] * 5)
    drawn = [sure[0], sure[5], unsure[0]]
    assert queued(taken, sure + unsure) == [sure[0], sure[5], *unsure]
    assert status(taken).kept == 8
    with taken.site.db.read() as tx:
        flow = outlook.compute(tx, taken.row()).flow
    assert flow.backlog == 7
    assert len(taken.site.rows(Label.id)) == 200

    expert = taken.visitor("ann")
    offered = []
    by_id = {record["id"]: record for record in sure + unsure}
    while uuid := case_on(expert.get(QUEUE)):
        offered.append(by_id[uuid])
        taken.member("ann").label(by_id[uuid], truth(by_id[uuid]))
    import_fact(taken, sure[1], truth(sure[1]))
    work(taken)

    assert offered == drawn + unsure[1:]
    assert (status(taken).audited, status(taken).errors, status(taken).kept) == (3, 0, 7)
    data = frozen(taken)
    assert data.usable_count == 208
    left_out = data.record_id[~data.scorable[:, 0]]
    assert left_out.tolist() == [id_of(taken, record) for record in unsure[1:]]
    assert (data.weight > 0).all()
    monitor.refresh(taken.site.db, taken.row().id)
    with taken.site.db.read() as tx:
        assert monitor.compute(tx, taken.row()).recent.answers == 4
        assert handover.share_for_experts(tx, taken.row()) == pytest.approx(0.2)


@sqlite_only
def test_nothing_is_kept_until_an_admin_turns_it_on_and_begun_records_stay(ready):
    ready.set_policy(quorum=2)
    records = enter(ready, 4)
    assert queued(ready, records) == records
    ready.member("ann").label(records[3], 50)

    turn_on(ready)
    work(ready)

    assert queued(ready, records) == [records[0], records[3]]
    ready.member("ann").label(records[1], 50)
    assert kept_among(ready, records) == [records[2]]


@sqlite_only
def test_a_new_record_waits_for_a_live_worker_but_not_for_a_dead_one(taken):
    taken.admin.submit(record := new_record(UNSURE))
    assert queued(taken, [record]) == []

    with taken.site.db.write() as tx:
        tx.execute(update(Takeover).values(checked_at=clock.now() - timedelta(minutes=3)))

    assert queued(taken, [record]) == [record]
    handover.note_life(taken.site.db, except_in=[taken.row().id])
    assert queued(taken, [record]) == [record]
    handover.note_life(taken.site.db)
    work(taken)
    taken.admin.submit(later := new_record(UNSURE))
    assert queued(taken, [record, later]) == [record]


@sqlite_only
def test_a_record_whose_photo_stays_unread_goes_to_the_experts(site):
    book = site.create_book(**photos.FIELDS)
    book.set_policy(take_over=True)
    with site.db.write() as tx:
        tx.add(Takeover(book_id=book.row().id, terms="of some model"))
    leaves = add_leaves(book, 1, encoded=False)
    expert = book.visitor("ann")
    assert shown(expert.get(GALLERY)) == {}

    with site.db.write() as tx:
        tx.execute(update(Record).values(received_at=clock.now() - timedelta(minutes=11)))

    assert shown(expert.get(GALLERY)).keys() == leaves.keys()


@sqlite_only
def test_saving_the_audits_share_does_not_undo_another_admins_turning_it_off(taken):
    turn_off(taken)

    taken.site.visitor("admin").submit(f"{PAGE}/audit", audit_percent=50)

    assert taken.row().policy.audit_percent == 50
    assert not taken.row().policy.take_over


@sqlite_only
def test_a_corrected_record_is_routed_again_and_keeps_its_lot(taken):
    drawn, record = enter(taken, 2)

    taken.admin.correct(record, UNSURE)
    assert kept_among(taken, [record]) == []
    work(taken)
    assert queued(taken, [record]) == [record]

    taken.admin.correct(record, {"ph": 6, "kind": "sand"}, replaces=2)
    taken.admin.correct(drawn, {"ph": 6, "kind": "sand"})
    work(taken)
    assert queued(taken, [drawn, record]) == [drawn]
    assert view_of(taken, record).by_model["yield"] == pytest.approx(42.5, abs=2)


@sqlite_only
def test_turning_it_off_and_on_or_changing_its_terms_draws_no_new_lots(taken):
    records = enter(taken, 7)
    drawn = queued(taken, records)

    turn_off(taken)
    turn_off(taken)
    assert queued(taken, records) == records

    turn_on(taken)
    taken.set_policy(accepted_error=0.2)
    work(taken)
    assert queued(taken, records) == drawn
    assert set(taken.site.rows(Handover.accepted_error)) == {0.2}


@sqlite_only
def test_all_score_once_it_is_off_and_the_experts_have_seen_what_was_kept(taken):
    records = enter(taken, 2) + enter(taken, cases=[UNSURE])
    turn_off(taken)
    for record in (records[0], records[2]):
        taken.member("ann").label(record, truth(record))
    work(taken)
    assert (~frozen(taken).scorable).sum() == 1

    taken.member("ann").label(records[1], truth(records[1]))
    work(taken)

    assert frozen(taken).scorable.all()


@sqlite_only
def test_a_kept_record_that_is_sent_to_the_experts_stays_theirs_and_is_no_audit(taken):
    _, record = enter(taken, 2)
    expert = taken.visitor("ann")

    for _ in range(2):
        assert "in the experts' queue" in words(
            expert.submit(f"{RECORDS}/{record['id']}/to-experts")
        )
    taken.set_policy(accepted_error=0.2)
    work(taken)

    assert queued(taken, [record]) == [record]
    taken.member("ann").label(record, 0)
    assert status(taken).audited == 0
    assert not frozen(taken).scorable[-1, 0]


@sqlite_only
def test_experts_get_as_many_kept_records_as_rules_need_reviewed(taken):
    taken.set_policy(rules={"yield": [{"when": "", "then": "50"}]}, rule_percent=5)
    records = enter(taken, 10)
    rules.apply(taken.site.db, taken.row().id)

    work(taken)
    work(taken)

    with taken.site.db.read() as tx:
        assert len(queued(taken, records)) == rules.share_of_verdicts(tx, taken.row()).excess == 5


@sqlite_only
def test_only_admins_are_shown_the_models_answer(taken):
    taken.set_policy(show_model=True)
    drawn, record = enter(taken, 2)
    answer = taken.row().spec.targets[0].show(view_of(taken, record).by_model["yield"])
    admin = taken.site.visitor("admin")
    expert = taken.visitor("ann")

    assert f"yield: {answer}" in admin.read(f"{RECORDS}/{record['id']}")
    to_expert = expert.read(f"{RECORDS}/{record['id']}")
    # An id or a time may have the answer's digits by chance.
    assert answer not in re.sub(r"[0-9a-f-]{8,}|\d\d:\d\d", "", to_expert)
    assert "<i>" in admin.get(f"{RECORDS}?show=kept").text
    assert "<i>" not in expert.get(f"{RECORDS}?show=kept").text
    assert drawn["id"] not in admin.get(f"{RECORDS}?show=kept").text
    while_on = expert.read(f"{QUEUE}/{drawn['id']}").lower()
    turn_off(taken)
    assert while_on.count("model") < expert.read(f"{QUEUE}/{drawn['id']}").lower().count("model")


@sqlite_only
def test_an_export_has_the_answers_apart_and_its_import_makes_no_label_of_them(taken):
    _, record = enter(taken, 2)
    exported = taken.site.visitor("admin").get("/books/soil/export").content
    *_, row = csv.DictReader(io.StringIO(exported.decode("utf-8-sig")))
    assert row["yield"] == ""
    assert float(row["yield (model's answer)"]) == pytest.approx(truth(record), abs=3)

    files.load(taken.site, exported)

    assert len(taken.site.rows(Label.id)) == 200
    assert kept_among(taken, [record]) == [record]


@sqlite_only
def test_the_operator_hears_that_the_model_answered_and_when_that_is_over(taken):
    taken.set_policy(replies=True)
    phone = Listener(taken.terminal())
    phone.contact()
    drawn, record = enter(taken, 2, phone.api)

    assert phone.reply(drawn)["digest"] is None
    assert phone.reply(record)["by_model"]["yield"] == pytest.approx(truth(record), abs=3)
    assert phone.reply(record)["verdicts"] == {}

    taken.set_policy(accepted_error=0.01)
    work(taken)
    assert "by_model" not in phone.reply(record)


@sqlite_only
def test_erasure_takes_the_models_answer_with_the_record(taken):
    taken.admin.submit(new_record({"ph": 6, "kind": "clay"}, subject="Plot 7"))
    work(taken)
    assert len(taken.site.rows(Handover.record_id)) == 1

    erasing.erase(taken, "Plot 7")
    work(taken)

    assert taken.site.rows(Handover.record_id) == []
