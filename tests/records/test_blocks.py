"""Summaries of blocks make a large table quick, and never change what it lists."""

import random

import pytest

from taskbook.services.records import blocks, listing
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import TableQuery
from taskbook.tables import RecordBlock
from tests.support.erasing import erase
from tests.support.site import GRADE, new_record

WORDS = ["Élan", "apple", "Zebra", "ёлка", "a long beginning that all of these share: "]
CONTEXT = [
    {"key": "note", "type": "note"},
    {"key": "plot", "type": "subject"},
    {"key": "wet", "type": "boolean"},
]
QUERIES = [
    *(
        {"sort": f"value:{key}", "ascending": ascending}
        for key in ("ph", "kind", "note", "wet", "grade")
        for ascending in (False, True)
    ),
    {"sort": "value:ph", "column": ["kind"], "value": ["sand"]},
    {"sort": "value:ph", "page": 2},
    *({"search": text} for text in ("zebra17", "plot 123", "nothing", "13.999", "ЁЛКА4", "fair")),
]


@pytest.fixture
def large(site, monkeypatch):
    """A book of 24 blocks, whose pages are of two records."""
    monkeypatch.setattr(blocks, "FEWEST", 10)
    monkeypatch.setattr(listing, "PAGE", 2)
    book = site.create_book(context=CONTEXT, targets=[GRADE])
    chance = random.Random(0)
    for _ in range(2):
        book.records = book.fill(
            [
                (
                    {
                        "ph": round(chance.uniform(1, 13), 2),
                        "kind": chance.choice(["clay", "sand"]),
                        "note": chance.choice(WORDS) + str(chance.randrange(10_000)),
                        "plot": f"Plot {chance.randrange(9000)}",
                        "wet": chance.random() < 0.5,
                    },
                    {"grade": chance.choice(["poor", "good"])} if chance.random() < 0.05 else {},
                )
                for _ in range(3000)
            ]
        )
    blocks.sum_up(site.db, book.row().id)
    return book


def pages(book):
    with book.site.db.read() as tx:
        sight = Sight(book.row())
        listed = (listing.page(tx, sight, TableQuery(**query))[0] for query in QUERIES)
        return [[each.record.id for each in page] for page in listed]


def assert_as_without_summaries(book, monkeypatch):
    with_summaries = pages(book)
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "FEWEST", 1000)
        assert with_summaries == pages(book)


def test_the_table_is_the_same_with_summaries_and_after_every_kind_of_change(large, monkeypatch):
    assert None not in large.site.rows(RecordBlock.version)
    assert_as_without_summaries(large, monkeypatch)

    large.admin.correct(large.records[5], {"ph": 13.999, "note": "nothing"})
    large.admin.label(large.records[900], "fair", target="grade")
    large.admin.submit(new_record({"ph": 0.001, "note": "ZEBRA17"}))
    assert_as_without_summaries(large, monkeypatch)
    assert all(pages(large)[-4:-2])

    blocks.sum_up(large.site.db, large.row().id)
    large.publish(targets=[GRADE | {"levels": ["good", "fair", "poor"], "ordered": True}])
    assert_as_without_summaries(large, monkeypatch)


def test_sorting_and_searching_read_few_blocks(large, monkeypatch):
    read = []
    holding = blocks.holding
    monkeypatch.setattr(blocks, "holding", lambda *given: read.append(given[2]) or holding(*given))

    with large.site.db.read() as tx:
        sight = Sight(large.row())
        first_ids = listing._first_by_blocks(tx, sight, TableQuery(sort="value:ph"), 3)
        listing.page(tx, sight, TableQuery(search="nothing at all"))

    assert len(first_ids) == 3
    assert list(map(len, read)) == [3, 0]


def test_a_summary_of_records_that_changed_meanwhile_is_not_stored(large, monkeypatch):
    large.admin.correct(large.records[5], {"ph": 7})
    give_way = large.site.db.give_way

    def correct_again():
        large.admin.correct(large.records[5], {"ph": 14}, replaces=2)
        give_way()

    monkeypatch.setattr(large.site.db, "give_way", correct_again)
    blocks.sum_up(large.site.db, large.row().id)

    assert large.site.rows(RecordBlock.version).count(None) == 1


@pytest.mark.sqlite_only
def test_an_erasure_empties_every_summary(large):
    erase(large, large.records[0]["values"]["plot"])

    assert set(large.site.rows(RecordBlock.terms)) == {None}
