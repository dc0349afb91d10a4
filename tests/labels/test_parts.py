"""Filtering the queue, and giving parts of it to experts."""

import json
import re

import pytest
from sqlalchemy import update

from taskbook.tables import ChosenFilter, QueuePart, User
from tests.labels.support import QUEUE, case_on, form_on, judge, next_case
from tests.records.support import Picture
from tests.support.site import SOIL, new_record

CLAY = json.dumps(["kind", "clay"])


def enter(api, kind, **more):
    record = new_record({"ph": 5, "kind": kind}, **more)
    assert api.statuses(record) == ["stored"]
    return record["id"]


def give(book, expert, **criteria):
    return book.site.visitor("admin").submit(f"{QUEUE}/parts", expert=expert, **criteria)


def marked(page, name):
    return re.findall(rf'data-{name}="(\w+)"', page.text)


def test_a_filter_outlasts_labelling_skipping_and_undo_and_tells_of_the_rest(book, terminal):
    sand, first, second = (enter(terminal, kind) for kind in ("sand", "clay", "clay"))
    ann = book.visitor("ann")
    assert next_case(ann) == sand

    page = ann.submit(f"{QUEUE}/filter", level=CLAY)
    assert (case_on(page), "2 records to label" in page.text) == (first, True)
    assert next_case(book.visitor("bo")) == sand
    assert case_on(ann.submit(*form_on(judge(ann, first, "40"), "/undo"))) == first
    assert case_on(judge(ann, first, "", cannot_tell="true")) == second
    page = judge(ann, second, "40")

    assert (case_on(page), marked(page, "outside")) == (None, ["1"])
    assert "data-filtered" not in ann.submit(f"{QUEUE}/filter").text


def test_each_criterion_picks_its_own_records(site):
    book = site.create_book(
        context=[
            {"key": "seen", "type": "date"},
            {"key": "wet", "type": "boolean"},
            {"key": "leaf", "type": "photo"},
        ]
    )
    south = book.terminal("South")
    plain, dated, dry, southern = (
        new_record({"ph": 5} | values)
        for values in ({"wet": True}, {"seen": "2020-03-05"}, {"wet": False}, {})
    )
    book.admin.submit(plain, dated, dry)
    south.submit(southern)
    ann = book.visitor("ann")

    def offered(**criteria):
        return case_on(ann.submit(f"{QUEUE}/filter", **criteria))

    assert offered(terminal=south.id) == southern["id"]
    assert offered(since="2020-03-05", until="2020-03-05", terminal="", level="") == dated["id"]
    assert offered(until="2020-03-04") is None
    assert offered(level=json.dumps(["wet", False])) == dry["id"]
    pictured = new_record({"ph": 5, "leaf": Picture(b"leaf").upload})
    south.submit(pictured)
    assert offered(has_photo="on") == pictured["id"]
    south.correct(pictured, {"ph": 5})
    assert next_case(ann) is None


@pytest.mark.sqlite_only
def test_criteria_that_make_no_sense_are_refused(site, book):
    ann = book.visitor("ann")
    book.member("vi", "viewer")
    backwards = {"since": "2020-02-02", "until": "2020-02-01"}

    for criteria in ({"level": "{"}, {"level": '["yield", "a"]'}, {"terminal": 99}, backwards):
        assert ann.submit(f"{QUEUE}/filter", criteria).status_code == 422
    assert give(book, "ann").status_code == 422
    assert give(book, "vi", level=CLAY).status_code == 422
    assert not site.rows(ChosenFilter.user_id) + site.rows(QueuePart.id)


def test_a_part_goes_first_to_its_expert_and_to_others_once_they_cannot_tell(book, terminal):
    ann, bo = book.visitor("ann"), book.visitor("bo")
    give(book, "ann", level=CLAY)
    give(book, "ann", level=CLAY)
    sand, clay = enter(book.admin, "sand"), enter(terminal, "clay")

    assert marked(book.site.visitor("admin").get(f"{QUEUE}/parts"), "waiting") == ["1"]
    assert next_case(ann) == clay
    assert marked(judge(bo, sand, "40"), "given-to-others") == ["1"]
    judge(ann, clay, "", cannot_tell="true")
    assert next_case(bo) == clay


def test_the_rest_of_a_panel_get_a_part_but_one_seat_is_kept(book, terminal):
    book.set_policy(quorum=2)
    ann, bo, cy = map(book.visitor, ("ann", "bo", "cy"))
    give(book, "ann", terminal=terminal.id)
    clay = enter(terminal, "clay")

    assert (next_case(bo), next_case(cy)) == (clay, None)
    judge(bo, clay, "40")
    assert (next_case(cy), next_case(ann)) == (None, clay)


def test_a_record_in_two_parts_waits_for_either_expert(book, terminal):
    ann, bo, cy = map(book.visitor, ("ann", "bo", "cy"))
    give(book, "ann", level=CLAY)
    give(book, "bo", terminal=terminal.id)
    clay = enter(terminal, "clay")

    judge(ann, next_case(ann), "", cannot_tell="true")

    assert (next_case(cy), next_case(bo)) == (None, clay)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("ending", ["taken back", "removed", "disabled"])
def test_a_part_keeps_nothing_once_it_has_no_expert(site, book, terminal, ending):
    book.member("ann")
    bo = book.visitor("bo")
    clay = enter(terminal, "clay")
    page = give(book, "ann", level=CLAY)
    assert next_case(bo) is None

    if ending == "taken back":
        for _ in range(2):
            site.visitor("admin").submit(*form_on(page, "/take-back")).raise_for_status()
    elif ending == "removed":
        book.admin.call("DELETE", "/members/ann")
    else:
        with site.db.write() as tx:
            tx.execute(update(User).filter_by(name="ann").values(disabled=True))

    assert next_case(bo) == clay


@pytest.mark.sqlite_only
def test_a_part_keeps_its_records_when_a_version_drops_its_level(book, terminal):
    ann, bo = book.visitor("ann"), book.visitor("bo")
    clay = enter(terminal, "clay")
    give(book, "ann", level=CLAY)
    ph, kind = SOIL["parameters"]

    book.publish(parameters=[ph, kind | {"levels": ["sand", "loam"]}])

    assert next_case(bo) is None
    assert case_on(ann.submit(f"{QUEUE}/filter", level=CLAY)) == clay
