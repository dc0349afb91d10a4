"""A model learns from a form's multi-select, calculated sum and numbers with no range."""

import random
import re

import pytest

from tests.support.plots import PLOTS
from tests.support.samples import train_here

HUGE = re.compile(r"1e\+?15|1,?000,?000,?000,?000,?000")


def rows(count):
    draw = random.Random(0)
    for _ in range(count):
        pests = [pest for pest in ("aphid", "mite") if draw.random() < 0.5]
        height = draw.uniform(0, 9)
        values = {"pests": pests, "seen": 5, "sick": 1, "plants": [{"height": height}]}
        yield values, {"yield": 50 + 2 * height - 20 * ("mite" in pests) + draw.gauss(0, 0.5)}


@pytest.mark.sqlite_only
def test_it_answers_from_ticks_and_from_the_rows_of_a_sum_and_shows_no_huge_limit(site):
    book = site.create_book(**PLOTS)
    book.fill(list(rows(60)))
    train_here(book)
    admin = site.visitor("admin")

    case = {"pests": ["mite", "slug"], "plants": [{"height": 2}, {"height": 3}]}
    given = book.admin.call("POST", "/answers", {"values": case})
    boxes = {"value:pests": ["", "(none)"], "value:total": "5", "value:sick": "1"}
    page = admin.submit("/books/soil/ask", boxes)

    assert given["targets"]["yield"]["value"] == pytest.approx(40, abs=2)
    assert any("slug" in warning for warning in given["warnings"])
    assert page.status_code == 200
    assert not HUGE.search(page.text)
