"""Erasure in a book whose model reads a note."""

import numpy as np
import pytest

from taskbook.services.datasets import datasets
from taskbook.services.jobs.registry import Lane
from taskbook.spec import words
from tests.admin.erasure.support import SUBJECT, patients_book
from tests.support import jobs
from tests.support.erasing import erase, found_in
from tests.support.samples import train_here

pytestmark = pytest.mark.sqlite_only


def words_shown(book):
    book.admin.read("/learnt")
    jobs.do_ready(book.site.db, Lane.ANALYSIS)
    effects = book.admin.read("/learnt")["targets"]["yield"]["effects"]
    return [label for effect in effects for label in effect["labels"]]


def hashes_in_run_1(site, text):
    with site.db.read() as tx:
        return np.isin(datasets.frozen(tx, 1).x, [term.code for term in words.terms(text)]).sum()


def test_a_name_in_notes_leaves_the_datasets_and_what_the_model_learnt(site):
    book = patients_book(site, parameters=[{"key": "remark", "type": "note"}])
    remarks = {f"rust, beside {SUBJECT}": 80, "wet": 50, "dry": 20}
    others = [
        ({"remark": remark, "patient": f"P{crop + number}"}, {"yield": crop + number / 10})
        for remark, crop in remarks.items()
        for number in range(12)
    ]
    book.fill([*others, ({"remark": "xanthoma", "patient": SUBJECT}, {"yield": 50})])
    train_here(book)
    assert any(word in SUBJECT for label in words_shown(book) for word in label.split())

    erase(book, SUBJECT)

    assert book.admin.read("/learnt")["ready"] is False
    assert hashes_in_run_1(site, f"xanthoma {SUBJECT}") == 0
    assert hashes_in_run_1(site, "rust") == 12
    assert "dry" in words_shown(book)
    assert found_in(site.db, "xanthoma", *SUBJECT.split()) == set()
