"""A terminal gets the answer to a photo from the server, once that has read it."""

import pytest

from taskbook.tables import Record
from tests.support import encoder, leaves, photos
from tests.support.contacts import Listener
from tests.support.samples import serve_wavy_model
from tests.support.site import SOIL, new_record

NEW = 500


def collect(terminal, record):
    return terminal.call("POST", "/contact/answers", {"records": [record["id"]]})


def decision(terminal, record):
    return collect(terminal, record)["answers"][record["id"]]["targets"]["stress"]["decision"]


def test_an_answer_waits_for_the_photo_and_follows_a_correction(site, leaf_book, colour_encoder):
    leaf_book.set_policy(offline_answers=True, replies=True)
    terminal = leaf_book.terminal()
    phone = Listener(terminal)
    record = new_record({"leaf": photos.data_url("rust", NEW)})
    terminal.submit(record)
    waits = {"answers": {}, "waiting": [record["id"]]}

    assert collect(terminal, record) == waits
    encoder.work(site.db)
    assert decision(terminal, record) == "rust"
    assert max(site.rows(Record.id, Record.shown_run)).shown_run == leaf_book.runs()[0]["id"]
    news = phone.contact()
    assert (news["model"], news["answers_follow"]) == (None, True)

    terminal.correct(record, {"leaf": photos.data_url("miner", NEW)})
    assert collect(terminal, record) == waits
    encoder.work(site.db)
    assert decision(terminal, record) == "miner"
    phone.contact()
    assert phone.records[record["id"]]["shown"]["stress"]["value"] == "miner"


@pytest.mark.sqlite_only
def test_only_the_terminals_own_records_are_answered_and_only_if_the_book_allows(leaf_book):
    leaf_book.publish(
        parameters=[{"key": "leaf", "type": "photo", "required": False}, leaves.HEIGHT]
    )
    terminal = leaf_book.terminal()
    record = new_record({"height": 3}, version=2)
    terminal.submit(record)
    nothing = {"answers": {}, "waiting": []}

    assert collect(terminal, record) == nothing
    leaf_book.set_policy(offline_answers=True)
    assert collect(leaf_book.terminal("Another"), record) == nothing
    assert collect(terminal, record)["answers"][record["id"]]["unknown"] == ["leaf"]
    assert decision(terminal, record) is None


@pytest.mark.sqlite_only
def test_a_book_that_gains_a_photo_takes_its_older_model_off_terminals(book, terminal):
    serve_wavy_model(book)
    book.set_policy(offline_answers=True)
    book.publish(parameters=[*SOIL["parameters"], *photos.FIELDS["parameters"]])
    record = new_record({"ph": 6, "kind": "clay", "leaf": photos.data_url("rust")}, version=2)
    terminal.submit(record)

    assert Listener(terminal).contact()["model"] is None
    assert collect(terminal, record)["answers"][record["id"]]["unread"] == ["leaf"]
