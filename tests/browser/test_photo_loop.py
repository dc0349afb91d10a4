"""From photos on a terminal, through the gallery and training, to an answer: the real encoder."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import PhotoFeatures, Record
from taskbook.worker import scheduler
from tests.browser.support import choose_leaf
from tests.support import photos
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

KINDS = ["healthy", "rust"]
ENTERED = KINDS * 8
NEW = 500
PATIENCE_MS = 240_000


def grade_a_group(expert, kind_by_uuid):
    """Grade the photos that are like the gallery's first with one key, and return their count."""
    expect(expert.locator("[data-grouping=alike]")).to_be_visible()
    ticks = expert.locator(".tick").all()
    kinds = [kind_by_uuid[tick.get_attribute("name").partition(":")[2]] for tick in ticks]
    for tick, kind in zip(ticks, kinds, strict=True):
        tick.set_checked(kind == kinds[0])
    with expert.expect_navigation():
        expert.keyboard.press(str(1 + KINDS.index(kinds[0])))
    return kinds.count(kinds[0])


def test_from_a_photo_on_a_terminal_to_an_answer(site, browsers):
    stress = {"key": "stress", "type": "choice", "levels": KINDS}
    book = site.create_book(parameters=photos.FIELDS["parameters"], targets=[stress])
    # One run, and not a provisional one first.
    book.set_policy(offline_answers=True, train_from="full")
    book.member("emil")
    phone = browsers.phone(book)

    with scheduler.running(site.db):
        for number, kind in enumerate(ENTERED):
            choose_leaf(phone.page, photos.jpeg(kind, number))
            expect(phone.page.locator(".preview img")).to_be_visible()
            phone.save()
        phone.shows_sent(len(ENTERED))
        eventually(lambda: len(site.rows(PhotoFeatures.digest)) == len(ENTERED))

        in_order = sorted(site.rows(Record.device_time, Record.uuid))
        kind_by_uuid = {str(row.uuid): kind for row, kind in zip(in_order, ENTERED, strict=True)}
        expert = browsers.signed_in(site, "emil")
        expert.goto("/books/soil/label/gallery")
        graded = []
        while sum(graded) < len(ENTERED):
            graded.append(grade_a_group(expert, kind_by_uuid))
        assert len(graded) <= len(ENTERED) / 2

        eventually(lambda: book.admin.read("/runs")["serving"])
        phone.hears_of("answers_follow")
        choose_leaf(phone.page, photos.jpeg("rust", NEW))
        phone.save()
        answer = phone.page.locator("#work .opinion b")
        expect(answer).to_have_text("stress: rust", timeout=PATIENCE_MS)

        expert.goto("/books/soil/ask")
        with expert.expect_navigation(timeout=PATIENCE_MS):
            choose_leaf(expert, photos.jpeg("rust", NEW + 1))
        expect(expert.locator(".answer")).to_have_text("rust")
        expect(expert.locator(".spotlight")).to_be_visible()
        expect(expert.locator(".similar-photos span").first).to_have_text("rust")
