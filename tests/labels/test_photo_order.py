"""The order of the queue in a book that learns from photos."""

from collections import Counter

import numpy as np
import pytest

from taskbook.methods import photo_order
from taskbook.services.insights import ordering
from taskbook.services.jobs import analyses
from taskbook.tables import Record
from tests.labels.support import add_leaves, next_case
from tests.support import photos


def ordered(book):
    order = analyses.refresh(book.site.db, book.row().id, ordering.compute)
    uuids = dict(book.site.rows(Record.id, Record.uuid))
    return order.way, [str(uuids[record_id]) for record_id in order.record_ids]


def test_with_no_model_photos_go_by_coverage_then_by_doubt_and_unread_ones_wait(site):
    book = site.create_book(**photos.FIELDS)
    add_leaves(book, 2, encoded=False, first=100)
    assert ordered(book) == ("coverage", [])
    kinds = add_leaves(book, 45)

    way, first = ordered(book)
    assert way == "coverage"
    assert Counter(first) == Counter(kinds.keys())
    assert next_case(book.visitor("ann")) == first[0]

    for uuid in first[: photo_order.COVER_FIRST]:
        book.admin.label({"id": uuid}, kinds[uuid], "stress")
    way, rest = ordered(book)
    assert way == "doubt"
    assert set(rest) == set(first[photo_order.COVER_FIRST :])


def test_doubtful_photos_come_first_but_scoring_ones_keep_their_share_and_are_not_chosen():
    random = np.random.default_rng(0)
    known, points = random.uniform(-1, 1, (60, 2)), random.uniform(-1, 1, (1000, 2))
    scoring = np.arange(1000) % 5 == 0

    chosen = photo_order.labelling_order(points, known, 1.0 * (known[:, 0] > 0), scoring, 100)

    from_boundary = np.abs(points[chosen, 0])
    assert scoring[chosen].sum() == 20
    assert from_boundary[~scoring[chosen]].mean() < 0.2
    assert from_boundary[scoring[chosen]].mean() == pytest.approx(0.5, abs=0.15)
