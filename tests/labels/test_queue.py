import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.services.insights import ordering
from taskbook.services.jobs import analyses
from taskbook.services.labels import queue, queue_views
from taskbook.services.labels.queue_views import EmptyQueue
from taskbook.services.records import send_backs
from taskbook.tables import Claim, Dispute, Record
from tests.labels.support import QUEUE, add_open_records, case_on, judge, next_case, visit_of
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL, new_record


@pytest.fixture
def records(terminal):
    sent = [new_record({"ph": 5}), new_record({"ph": 6})]
    terminal.submit(*sent)
    return sent


def left_for(book, name):
    visit = visit_of(book, name)
    with book.site.db.read() as tx:
        return queue_views.what_is_left(tx, visit.book, visit.user)


def count_waiting(book, name):
    visit = visit_of(book, name)
    with book.site.db.read() as tx:
        return queue.count_waiting(tx, visit.book, visit.user)


def send_back(visitor, record):
    visitor.submit(f"/books/soil/records/{record['id']}/send-back", comment="Too acid?")


def test_experts_who_press_next_together_get_different_records(book, records):
    experts = [book.visitor(name) for name in ("ann", "bo")]

    with ThreadPoolExecutor(2) as pool:
        cases = set(pool.map(next_case, experts))

    assert cases == {record["id"] for record in records}


def test_a_claim_expires_and_held_differs_from_finished(site, book, records):
    ann = book.visitor("ann")
    bo = book.visitor("bo")
    abandoned = next_case(ann)

    assert case_on(judge(bo, next_case(bo), "40")) is None
    assert left_for(book, "bo") == EmptyQueue(held_by_others=1, second_looks=0)

    with site.db.write() as tx:
        tx.execute(update(Claim).values(expires_at=clock.now()))
    assert next_case(bo) == abandoned
    assert case_on(judge(bo, abandoned, "41")) is None
    assert left_for(book, "bo") == EmptyQueue(held_by_others=0, second_looks=0)


def test_a_record_that_one_expert_cannot_judge_goes_to_another(book, records):
    ann = book.visitor("ann")
    first, second = records

    judge(ann, first["id"], "", cannot_tell="true")

    assert next_case(ann) == second["id"]
    assert next_case(book.visitor("bo")) == first["id"]


def test_a_panel_that_has_begun_is_completed_before_an_older_record(site):
    book = site.create_book(quorum=2)
    add_open_records(book)
    [newer] = add_open_records(book)

    book.member("ann").label(newer, 40)

    assert next_case(book.visitor("bo")) == newer["id"]


def test_a_new_target_brings_settled_records_back(book):
    [record] = book.fill([({"ph": 5}, {"yield": 1})])
    ann = book.visitor("ann")
    assert next_case(ann) is None

    book.publish(targets=[*SOIL["targets"], GRADE])

    assert next_case(ann) == record["id"]


def test_a_record_sent_back_leaves_the_queue_until_it_is_corrected(book, terminal, records):
    def comments_at_terminal():
        contact = {"sent_at": clock.now().isoformat(), "waiting": 0}
        listed = terminal.call("POST", "/contact", contact)["records"]
        return [record["comment"] for record in listed if record["comment"]]

    send_back(book.visitor("ann"), records[0])
    assert comments_at_terminal() == ["Too acid?"]
    assert count_waiting(book, "ann") == 1

    terminal.correct(records[0], {"ph": 7})
    assert comments_at_terminal() == []
    assert count_waiting(book, "ann") == 2


def test_only_a_users_own_uncorrected_records_count_as_sent_back(site, book, records):
    def count_sent_back():
        visit = visit_of(book, "admin")
        with site.db.read() as tx:
            return send_backs.count_for(tx, visit.book, visit.user)

    admin = site.visitor("admin")
    book.admin.correct(records[0], {"ph": 7})  # Which makes the admin its author.
    for record in records:
        send_back(admin, record)
    assert count_sent_back() == 1
    assert "1 record sent back" in admin.read("/")

    book.admin.correct(records[0], {"ph": 8}, replaces=2)

    assert count_sent_back() == 0


@pytest.fixture
def slip(book):
    """A record with a wildly wrong label, among those that the serving model was trained on."""
    records = book.fill([*soil_rows(199), ({"ph": 4.5, "kind": "sand"}, {"yield": 99})])
    train_here(book)
    return records[-1]


def notices_on(response):
    return re.findall(r'<p class="notice">(.*?)</p>', response.text, re.DOTALL)


@pytest.mark.sqlite_only
def test_the_models_answer_is_hidden_by_default_and_at_a_second_look(book, slip):
    book.fill([({"ph": 8, "kind": "clay"}, {})])
    ann = book.visitor("ann")
    assert notices_on(ann.get(QUEUE)) == []

    book.set_policy(show_model=True)

    [notice] = notices_on(ann.get(QUEUE))
    assert float(re.search(r"\d+\.\d", notice)[0]) == pytest.approx(58, abs=3)
    assert notices_on(ann.get(f"{QUEUE}/second-look")) == []


@pytest.mark.sqlite_only
def test_a_slip_gets_one_second_look_which_can_dispute_it(site, book, slip):
    ann = book.visitor("ann")
    assert case_on(ann.get(f"{QUEUE}/second-look")) == slip["id"]

    following = judge(ann, slip["id"], "27", second_look="true")

    assert following.url.path == f"{QUEUE}/second-look"
    assert case_on(following) != slip["id"]
    assert site.rows(Dispute.target) == ["yield"]


@pytest.mark.sqlite_only
def test_with_a_model_the_queue_starts_where_it_is_unsure(site):
    book = site.create_book(targets=[GRADE])
    boundary = 6.5
    cases = [case for case, _ in soil_rows(300)]
    book.fill(
        [(case, {"grade": "good" if case["ph"] > boundary else "poor"}) for case in cases[:60]]
    )
    waiting = book.fill([(case, {}) for case in cases[60:]])
    train_here(book)

    order = analyses.refresh(site.db, book.row().id, ordering.compute)

    uuids = dict(site.rows(Record.id, Record.uuid))
    ph_of = {record["id"]: record["values"]["ph"] for record in waiting}
    first_ten = [str(uuids[record_id]) for record_id in order.record_ids[:10]]
    near_boundary = [uuid for uuid in first_ten if abs(ph_of[uuid] - boundary) < 0.5]
    assert len(near_boundary) >= 7
    assert next_case(book.visitor("ann")) == first_ten[0]
