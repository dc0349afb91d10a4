import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.tables import Claim
from tests.support.site import GRADE, SOIL, new_record, words

QUEUE = "/books/soil/label"


def next_case(expert):
    found = re.search(rf'action="{QUEUE}/([0-9a-f-]{{36}})"', expert.get(QUEUE).text)
    return found and found[1]


def judge(expert, uuid, value, target="yield", **more):
    return expert.submit(
        f"{QUEUE}/{uuid}", {f"value:{target}": value}, target=target, revision=1, **more
    )


@pytest.fixture
def records(terminal):
    terminal.submit(*(sent := [new_record({"ph": 5}), new_record({"ph": 6})]))
    return sent


def test_experts_who_press_next_together_get_different_records(book, records):
    experts = [book.visitor(name) for name in ("ann", "bo")]

    with ThreadPoolExecutor(2) as pool:
        cases = set(pool.map(next_case, experts))

    assert cases == {record["id"] for record in records}


def test_a_claim_expires_and_held_differs_from_finished(site, book, records):
    ann, bo = book.visitor("ann"), book.visitor("bo")
    abandoned = next_case(ann)

    assert "held by others" in words(judge(bo, next_case(bo), "40"))
    with site.db.write() as tx:
        tx.execute(update(Claim).values(expires_at=clock.now()))
    assert next_case(bo) == abandoned
    assert "Nothing waits for you" in words(judge(bo, abandoned, "41,5"))
    assert book.counts() == (2, 2)


def test_a_record_that_one_expert_cannot_judge_goes_to_another(book, records):
    ann, first = book.visitor("ann"), records[0]["id"]

    judge(ann, first, "", cannot_tell="true")

    assert next_case(ann) != first
    assert next_case(book.visitor("bo")) == first


def test_a_bad_value_is_shown_again_with_its_fault(book, records):
    response = judge(book.visitor("ann"), records[0]["id"], "4,1,5")

    assert "is not a number" in words(response)
    assert 'value="4,1,5"' in response.text


def test_undoing_reopens_the_record(book, records):
    ann, first = book.visitor("ann"), records[0]["id"]
    judge(ann, first, "40")

    ann.submit(f"{QUEUE}/{first}/undo")

    assert (book.counts(), next_case(ann)) == ((2, 0), first)


def test_a_new_target_brings_settled_records_back(book):
    [record] = book.fill([({"ph": 5}, {"yield": 1})])
    ann = book.visitor("ann")
    assert next_case(ann) is None

    book.publish(targets=[*SOIL["targets"], GRADE])

    assert next_case(ann) == record["id"]


def test_a_record_sent_back_leaves_the_queue_until_it_is_corrected(book, terminal, records):
    ann, call = book.visitor("ann"), {"sent_at": clock.now().isoformat(), "waiting": 0}

    def comments():
        return [
            one["comment"]
            for one in terminal.call("POST", "/contact", call)["records"]
            if one["comment"]
        ]

    ann.submit(f"/books/soil/records/{records[0]['id']}/send-back", comment="Too acid?")
    assert (comments(), "1 record to label" in ann.read(QUEUE)) == (["Too acid?"], True)

    terminal.correct(records[0], {"ph": 7})
    assert (comments(), "2 records to label" in ann.read(QUEUE)) == ([], True)


def test_home_counts_only_a_users_own_uncorrected_records_as_sent_back(site, book, records):
    admin = site.visitor("admin")
    book.admin.correct(records[0], {"ph": 7})  # Which makes the admin its author.
    for record in records:
        admin.submit(f"/books/soil/records/{record['id']}/send-back", comment="Too acid?")
    assert "Check 1 record sent back" in admin.read("/")

    book.admin.correct(records[0], {"ph": 8}, replaces=2)

    assert "sent back" not in admin.read("/")
