"""Changing a label from My labels, and taking back and ruling through the API."""

import html
import re

import pytest

from tests.labels.support import QUEUE, form_on, record_with_votes, verdict_on
from tests.support.site import words

pytestmark = pytest.mark.sqlite_only
MINE = f"{QUEUE}/mine"


def change_newest(visitor, typed):
    link = re.search(r'href="([^"]+)">Change<', visitor.get(MINE).text)[1]
    path, boxes = form_on(visitor.get(html.unescape(link)), r"\?mine=1")
    return visitor.submit(path, boxes | typed)


def test_my_labels_names_a_record_by_its_values_and_its_actions_lead_back(site, book):
    record = record_with_votes(book, 10)
    ann = site.visitor("ann")

    refused = change_newest(ann, {"value:yield": "many"})
    assert (refused.status_code, "?mine=1" in refused.text) == (422, True)
    page = change_newest(ann, {"value:yield": "20"})
    assert (page.url.path, verdict_on(book, record)) == (MINE, 20)
    assert "ph 5" in words(page)
    assert record["id"][:8] not in words(page)
    page = ann.submit(*form_on(page, "/undo"))
    assert (page.url.path, verdict_on(book, record)) == (MINE, 10)


def test_a_program_can_rule_change_the_ruling_and_take_it_back(site, book):
    book.set_policy(quorum=2)
    record = record_with_votes(book, 10, 90)
    ann = book.member("ann")
    [disputed] = ann.read("/disputes")["disputes"]

    assert ann.post("/rulings", json=disputed | {"value": 500}).status_code == 422
    for _ in range(2):
        ann.call("POST", "/rulings", disputed | {"value": 1.125})
    *votes, ruling = ann.record(record)["labels"]
    assert (len(votes), verdict_on(book, record)) == (2, 1.125)
    assert ann.post("/rulings", json=disputed | {"value": 30}).status_code == 409
    assert change_newest(site.visitor("ann"), {"ruling:yield": "20"}).url.path == MINE

    changed = f"/records/{record['id']}/labels/{ann.record(record)['labels'][-1]['id']}"
    assert book.member("bo").delete(changed).status_code == 409
    for _ in range(2):
        ann.call("DELETE", changed)
    assert verdict_on(book, record) == 1.125
    ann.call("POST", "/rulings", disputed | {"value": 30, "replaces": ruling["id"]})
    assert verdict_on(book, record) == 30


def test_a_program_is_told_of_a_quorum_larger_than_the_panel(book):
    book.member("ann")
    book.member("bo")

    [warning] = book.admin.call("PATCH", "/policy", {"quorum": 3})["warnings"]

    assert (warning["votes_needed"], warning["experts"]) == (3, 2)
    assert "warnings" not in book.admin.call("PATCH", "/policy", {"quorum": 2})
