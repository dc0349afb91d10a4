"""Grading look-alike photos together."""

import html
import re
from uuid import UUID, uuid4

import pytest

from taskbook import clock
from taskbook.services.insights import labelling
from taskbook.services.insights.progress import history
from taskbook.services.labels import gallery
from taskbook.tables import Claim, Label
from tests.labels.support import (
    GALLERY,
    QUEUE,
    add_leaves,
    case_on,
    form_on,
    next_case,
    shown,
    verdict_on,
    visit_of,
)
from tests.records.support import TABLE
from tests.support import photos
from tests.support.samples import train_here
from tests.support.site import SOIL

STRESS = photos.FIELDS["targets"][0]


def grouping_of(page):
    return re.search(r'data-grouping="(\w+)"', page.text)[1]


def grade(expert, page, value, odd=()):
    """Answer for all but the odd ones, and return the page that follows."""
    path, boxes = form_on(page, r"/gallery\?[^\"]*")
    ticks = {f"ticked:{uuid}": number for uuid, number in shown(page).items() if uuid not in odd}
    answer = {"cannot_tell": "true"} if value is None else {f"value:{boxes['target']}": value}
    return expert.submit(html.unescape(path), boxes | ticks | answer)


def leave_for_later(expert, page):
    return expert.get(html.unescape(re.search(r'"([^"]+)" aria-keyshortcuts="L"', page.text)[1]))


def undo(expert, page):
    path, boxes = form_on(page, r"/gallery/undo[^\"]*")
    return expert.submit(html.unescape(path), boxes)


def verdicts(book, uuids, target="stress"):
    return {uuid: verdict_on(book, {"id": uuid}, target) for uuid in uuids}


@pytest.fixture
def book(site):
    return site.create_book(**photos.FIELDS)


@pytest.fixture
def admin(site):
    return site.visitor("admin")


@pytest.fixture
def ann(book):
    return book.visitor("ann")


def test_one_press_a_kind_settles_the_book_with_votes_that_are_not_timed(site, book, ann):
    kinds = add_leaves(book, 18)

    page = ann.get(GALLERY)
    for _ in photos.KINDS:
        page = grade(ann, page, kinds[next(iter(shown(page)))])

    assert verdicts(book, kinds) == kinds
    assert shown(page) == {}
    assert set(site.rows(Label.seconds)) == {None}


@pytest.mark.sqlite_only
def test_odd_ones_get_another_level_or_wait_for_later(book, ann):
    add_leaves(book, 15)
    page = ann.get(GALLERY)
    later, other, *rest = shown(page)

    page = grade(ann, page, "rust", odd=[later, other])
    assert list(shown(page)) == [later, other]
    page = leave_for_later(ann, grade(ann, page, "miner", odd=[later]))

    assert len(shown(page)) == 5
    assert later not in shown(page)
    expected = {later: None, other: "miner"} | dict.fromkeys(rest, "rust")
    assert verdicts(book, expected) == expected


@pytest.mark.sqlite_only
def test_a_group_is_graded_on_each_target_in_turn_and_a_bad_number_keeps_the_ticks(site):
    book = site.create_book(**photos.FIELDS | {"targets": [STRESS, *SOIL["targets"]]})
    ann = book.visitor("ann")
    add_leaves(book, 12)
    page = ann.get(GALLERY)
    odd, *rest = shown(page)

    refused = grade(ann, grade(ann, page, "rust"), "900", odd=[odd])
    assert refused.status_code == 422
    assert re.findall(r'name="ticked:([^"]+)"[^>]*\schecked', refused.text) == rest
    grade(ann, refused, "40")

    assert set(verdicts(book, shown(page)).values()) == {"rust"}
    assert set(verdicts(book, shown(page), "yield").values()) == {40}


def test_two_experts_get_different_photos_until_the_quorum_needs_both(book, ann):
    kinds = add_leaves(book, 12)
    bo = book.visitor("bo")
    anns = ann.get(GALLERY)

    assert shown(ann.get(GALLERY)) == shown(anns)
    assert next_case(bo) not in shown(anns)
    assert not shown(bo.get(GALLERY)).keys() & shown(anns).keys()

    book.set_policy(quorum=2)
    grade(ann, anns, "rust")
    assert set(verdicts(book, kinds).values()) == {None}
    bos = bo.get(GALLERY)
    assert shown(bos) == shown(anns)
    grade(bo, bos, "rust")
    assert set(verdicts(book, shown(bos)).values()) == {"rust"}


def test_a_batch_is_stored_once_undone_whole_and_not_brought_back_by_a_late_copy(site, book, ann):
    add_leaves(book, 12)
    page = ann.get(GALLERY)
    grade(ann, page, "rust")
    following = grade(ann, page, "rust")
    assert len(site.rows(Label.id)) == len(shown(page))

    assert shown(undo(ann, following)) == shown(page)
    assert len(site.rows(Claim.record_id)) == len(shown(page))
    assert undo(ann, following).is_success
    grade(ann, page, "rust")

    assert set(verdicts(book, shown(page)).values()) == {None}


@pytest.mark.sqlite_only
def test_the_queues_own_undo_takes_back_the_whole_batch(site, book, ann):
    add_leaves(book, 12)
    grade(ann, ann.get(GALLERY), "rust")

    undo(ann, ann.get(QUEUE))

    assert site.rows(Label.retracted) == [True] * 4


@pytest.mark.sqlite_only
def test_an_old_pages_undo_takes_nothing_back(site, book, ann):
    add_leaves(book, 12)
    old = grade(ann, ann.get(GALLERY), "rust")
    grade(ann, old, None)

    assert undo(ann, old).status_code == 409
    assert not any(site.rows(Label.retracted))


@pytest.mark.sqlite_only
def test_what_was_corrected_withdrawn_or_measured_meanwhile_does_not_stop_the_rest(book, admin):
    add_leaves(book, 12)
    page = admin.get(GALLERY)
    corrected, withdrawn, measured, untouched = shown(page)
    book.admin.correct({"id": corrected}, {"leaf": photos.data_url("miner", 99)})
    admin.submit(TABLE, status="withdrawn", record=withdrawn)
    book.admin.label({"id": measured}, "healthy", "stress", source="fact")

    following = grade(admin, page, "rust")

    assert shown(following) == {corrected: "2"}
    expected = {corrected: None, withdrawn: None, measured: "healthy", untouched: "rust"}
    assert verdicts(book, expected) == expected


@pytest.mark.sqlite_only
def test_the_gallery_keeps_to_filters_and_parts_even_if_its_address_names_others(site, admin):
    plot = {"key": "plot", "type": "choice", "levels": ["north", "south"]}
    book = site.create_book(**photos.FIELDS, context=[plot])
    ann, bo = book.visitor("ann"), book.visitor("bo")
    north = add_leaves(book, 3, plot="north")
    south = add_leaves(book, 3, first=3, plot="south")

    filtered = ann.submit(f"{QUEUE}/filter?in_gallery=true", level='["plot", "south"]')
    assert shown(filtered).keys() == south.keys()
    ann.submit(f"{QUEUE}/filter?in_gallery=true")
    admin.submit(f"{QUEUE}/parts", expert="bo", level='["plot", "north"]')

    assert shown(ann.get(GALLERY, params={"record": list(north)})).keys() == south.keys()
    assert shown(bo.get(GALLERY)).keys() == north.keys()


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("role", "reason"), [("parameters", "not_yet_read"), ("context", "context")]
)
def test_photos_with_no_features_are_shown_unticked_with_the_reason(site, role, reason):
    leaf = {"key": "leaf", "type": "photo"}
    book = site.create_book(**{role: [*SOIL.get(role, []), leaf], "targets": [STRESS]})
    add_leaves(book, gallery.GROUP + 1, encoded=False, ph=5)

    page = book.visitor("ann").get(GALLERY)

    assert len(shown(page)) == gallery.GROUP
    assert grouping_of(page) == reason
    assert not re.search(r'name="ticked:[^>]*\schecked', page.text)


@pytest.mark.sqlite_only
def test_a_batch_with_no_ticks_is_refused_and_a_strange_record_is_passed_over(site, book, ann):
    add_leaves(book, 3)
    page = ann.get(GALLERY)
    strange = {f"ticked:{uuid4()}": 1, "value:stress": "rust", "submission": uuid4()}

    assert grade(ann, page, "rust", odd=shown(page)).status_code == 422
    assert ann.submit(GALLERY, strange, target="stress").is_success
    assert site.rows(Label.id) == []


@pytest.mark.sqlite_only
def test_the_labelling_page_fetches_the_next_photo_without_claiming_it(site, book, ann):
    kinds = add_leaves(book, 2)

    page = ann.get(QUEUE)

    [fetched] = re.findall(r"<img hidden[^>]*/records/([^/]+)/photos", page.text)
    assert {case_on(page), fetched} == kinds.keys()
    assert len(site.rows(Claim.record_id)) == 1


@pytest.mark.sqlite_only
def test_votes_from_the_gallery_do_not_crowd_out_the_measured_pace(site, book, ann):
    bo = book.member("bo")
    for timed in list(add_leaves(book, 40))[:10]:
        bo.label({"id": timed}, "rust", "stress", seconds=9)

    grade(ann, ann.get(GALLERY), "rust")

    row = book.row()
    with site.db.read() as tx:
        votes = history.read_votes(tx, row, clock.now())
    assert len(set(votes.user_ids)) == 2
    assert votes.usual_seconds == 9


@pytest.mark.sqlite_only
def test_only_the_single_page_shows_the_models_answer_and_not_for_an_unread_photo(site, book, ann):
    for uuid, kind in add_leaves(book, 30).items():
        book.admin.label({"id": uuid}, kind, "stress")
    train_here(book)
    book.set_policy(show_model=True)
    [read] = add_leaves(book, 1, first=30)
    [unread] = add_leaves(book, 1, first=31, encoded=False)

    def answer_on(uuid):
        case = labelling.case_to_judge(site.db, visit_of(book, "ann"), UUID(uuid), False)
        return case.model_answer

    assert answer_on(read).targets["stress"].value == photos.kind_of(30)
    assert answer_on(unread) is None
    assert "model" not in ann.read(GALLERY)
