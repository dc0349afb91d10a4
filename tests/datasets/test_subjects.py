"""Spellings of a subject that differ only in case or spacing are one subject."""

import pytest

from taskbook.services.datasets import datasets, readings
from taskbook.services.records import frames, listing
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import TableQuery
from taskbook.spec.series import Series
from tests.support.site import SOIL

SPELLINGS = ["Äp {}", "äp {} ", "ÄP  {}"]


@pytest.fixture
def book(site):
    context = [{"key": "plot", "type": "subject"}]
    return site.create_book(parameters=SOIL["parameters"][:1], context=context)


def fill(book, spelling):
    book.fill([({"ph": n / 2, "plot": spelling.format(n)}, {"yield": n}) for n in range(20)])


def frozen(book):
    with book.site.db.read() as tx:
        return datasets.freeze(tx, book.row())


def groups_by_plot(data):
    """A plot's number is also its yield."""
    return set(zip(data.y[:, 0], data.group, strict=True))


def test_later_spellings_join_the_first_ones_side_of_the_split_and_do_not_move_it(site, book):
    fill(book, SPELLINGS[0])
    before = frozen(book)

    for spelling in SPELLINGS[1:]:
        fill(book, spelling)

    data = frozen(book)
    assert groups_by_plot(data) == groups_by_plot(before)
    with site.db.read() as tx:
        assert (frames.test_mask(tx, book.row(), data.record_id) == data.test_mask).all()


def test_the_spellings_are_one_series(site, book):
    for spelling in SPELLINGS:
        fill(book, spelling)

    with site.db.read() as tx:
        timelines = readings.load(tx, book.row(), Series(parameter="ph", step="day"))

    assert {line.subject: line.reading_count for line in timelines} == {
        f"Äp {n}": 3 for n in range(20)
    }


@pytest.mark.parametrize("query", [{"column": ["plot"], "value": ["äP 7"]}, {"search": "äP 7"}])
def test_the_table_finds_every_spelling(site, book, query):
    for spelling in SPELLINGS:
        fill(book, spelling)

    with site.db.read() as tx:
        found, _ = listing.page(tx, Sight(book.row()), TableQuery(**query))

    assert len(found) == 3
