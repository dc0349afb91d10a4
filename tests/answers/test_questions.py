"""Cases that askers send to the experts."""

from uuid import uuid4

import pytest

from taskbook.tables import Label, Question, Record, RecordStatus, Remark
from tests.labels.support import QUEUE, case_on, judge, next_case
from tests.support.site import words

QUESTIONS = "/books/soil/ask/questions"
ASKED = f"{QUEUE}/questions"


def ask(book, asker, **boxes):
    """Send a case to the experts, and return its record's id."""
    asker.submit(QUESTIONS, {"value:ph": "6"}, **boxes).raise_for_status()
    return str(max(book.site.rows(Record.id, Record.uuid)).uuid)


def has_news(visitor, path):
    return path in visitor.get("/").text


def test_a_double_tap_sends_one_question_until_it_is_answered(site, book):
    asker = book.visitor("vi", "viewer")

    asker.submit(QUESTIONS, {"value:ph": "6"})
    asker.submit(QUESTIONS, {"value:ph": "6.0"})
    [uuid] = site.rows(Record.uuid)
    book.admin.label({"id": str(uuid)}, 30)
    asker.submit(QUESTIONS, {"value:ph": "6"})

    assert len(site.rows(Question.record_id)) == 2


def test_a_reply_is_seen_only_once_its_page_is_shown(site, book):
    asker = book.visitor("vi", "viewer")
    for ph in range(11):
        asker.submit(QUESTIONS, {"value:ph": ph})
    (_, oldest), *_ = sorted(site.rows(Record.id, Record.uuid))
    book.admin.label({"id": str(oldest)}, 37)

    assert "yield: 37" not in asker.read(QUESTIONS)
    assert not any(site.rows(Question.seen))
    assert "yield: 37" in asker.read(f"{QUESTIONS}?page=2")
    assert sum(site.rows(Question.seen)) == 1


def test_a_conversation_goes_on_after_cannot_tell_and_after_the_verdict(book):
    asker = book.visitor("vi", "viewer")
    ann, bo = book.visitor("ann"), book.visitor("bo")
    uuid = ask(book, asker, comment="By the <ditch>")
    assert "By the &lt;ditch&gt;" in ann.get(QUEUE).text

    judge(ann, uuid, "", cannot_tell="true", comment="How deep?")
    assert has_news(asker, QUESTIONS)
    assert "cannot tell “How deep?”" in asker.read(QUESTIONS)
    assert not has_news(asker, QUESTIONS)

    asker.submit(f"{QUESTIONS}/{uuid}/remarks", comment="A spade deep")
    assert (has_news(ann, ASKED), has_news(bo, ASKED)) == (True, False)
    assert "A spade deep" in ann.read(f"{QUEUE}/{uuid}")
    assert not has_news(ann, ASKED)

    judge(ann, uuid, "40", **{"low:yield": "30", "high:yield": "55"})
    assert "about 40, between 30 and 55" in asker.read(QUESTIONS)
    asker.submit(f"{QUESTIONS}/{uuid}/remarks", comment="Even in May?")
    assert "data-from-askers" in ann.get(QUEUE).text
    assert "Even in May?" in ann.read(f"{ASKED}?new=true")
    ann.submit(f"{QUEUE}/{uuid}/remarks", comment="Even then")
    assert (has_news(ann, ASKED), has_news(asker, QUESTIONS)) == (False, True)


@pytest.mark.sqlite_only
def test_an_answer_to_an_expert_who_has_left_reaches_the_others(book):
    asker, bo = book.visitor("vi", "viewer"), book.visitor("bo")
    uuid = ask(book, asker)
    book.member("ann").label({"id": uuid}, 40, comment="Rich soil")
    book.admin.call("DELETE", "/members/ann")

    asker.submit(f"{QUESTIONS}/{uuid}/remarks", comment="Why?")

    assert has_news(bo, ASKED)
    assert "Rich soil" not in bo.read(ASKED)


@pytest.mark.sqlite_only
def test_a_late_copy_of_any_write_changes_nothing(site, book):
    asker = book.visitor("vi", "viewer")
    sending = {"comment": "First", "submission": str(uuid4())}
    remark = {"comment": "Second", "submission": str(uuid4())}
    uuid = ask(book, asker, **sending)
    asker.submit(f"{QUESTIONS}/{uuid}/remarks", remark)
    book.admin.label({"id": uuid}, 30)

    assert ask(book, asker, **sending) == uuid
    for _ in range(2):
        asker.submit(f"{QUESTIONS}/{uuid}/withdraw").raise_for_status()
    asker.submit(f"{QUESTIONS}/{uuid}/remarks", remark).raise_for_status()

    assert asker.submit(QUESTIONS, {"value:ph": "6"}, **sending).status_code == 409
    assert sorted(site.rows(Remark.comment)) == ["First", "Second"]
    refused = asker.submit(f"{QUESTIONS}/{uuid}/remarks", comment="Third")
    assert (refused.status_code, "Third" in words(refused)) == (409, True)


def test_withdrawing_empties_the_queue_keeps_the_votes_and_tells_their_experts(site, book):
    book.set_policy(quorum=2)
    asker, ann, bo = book.visitor("vi", "viewer"), book.visitor("ann"), book.visitor("bo")
    uuid = ask(book, asker)
    judge(ann, uuid, "40")
    assert next_case(bo) == uuid

    asker.submit(f"{QUESTIONS}/{uuid}/withdraw")

    page = judge(bo, uuid, "41", comment="Long thought")
    assert case_on(page) is None
    assert (book.counts(), sorted(site.rows(Label.value))) == ((0, 0), [40, 41])
    assert "Long thought" in bo.read(ASKED)
    assert "Long thought" not in asker.read(QUESTIONS)
    assert has_news(ann, ASKED)
    assert "data-withdrawn" in ann.get(f"{ASKED}?new=true").text
    assert not has_news(ann, ASKED)


@pytest.mark.sqlite_only
def test_a_case_that_an_admin_restored_stays_and_its_later_comments_are_private(site, book):
    asker = book.visitor("vi", "viewer")
    uuid = ask(book, asker)
    site.visitor("admin").submit("/books/soil/records", status="active", record=uuid)

    asker.submit(f"{QUESTIONS}/{uuid}/withdraw")
    book.member("ann").label({"id": uuid}, 40, comment="Between us")

    assert site.rows(Record.status) == [RecordStatus.ACTIVE]
    assert "Between us" not in asker.read(QUESTIONS)


def test_an_asker_who_is_yet_to_vote_sees_no_other_vote(book):
    book.set_policy(quorum=3)
    ann, bo = book.visitor("ann"), book.visitor("bo")
    uuid = ask(book, ann)
    judge(bo, uuid, "37", comment="Poor soil")
    bo.submit(f"{QUEUE}/{uuid}/remarks", comment="Poor indeed")

    assert not has_news(ann, QUESTIONS)
    assert not any("Poor" in ann.read(path) for path in (QUESTIONS, ASKED, f"{QUEUE}/{uuid}"))
    judge(ann, uuid, "40")
    assert has_news(ann, QUESTIONS)
    assert ann.read(QUESTIONS).count("Poor") == 2


@pytest.mark.sqlite_only
def test_only_the_asker_can_withdraw_and_no_other_viewer_can_write(book):
    uuid = ask(book, book.visitor("vi", "viewer"))

    assert book.visitor("ann").submit(f"{QUESTIONS}/{uuid}/withdraw").status_code == 404
    other = book.visitor("wu", "viewer")
    assert other.submit(f"{QUESTIONS}/{uuid}/remarks", comment="Hello").status_code == 404
