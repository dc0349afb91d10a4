"""The answer to a photo, on a terminal and on the Ask page."""

import base64

import pytest
from playwright.sync_api import expect

from taskbook.tables import LoggedAnswer, Question
from tests.browser.support import (
    PHONE,
    assert_accessible,
    await_service_worker,
    choose_leaf,
    open_card,
    press,
)
from tests.support import encoder, photos

pytestmark = pytest.mark.sqlite_only

NEW = 500
DROP = """async (base64) => {
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], "leaf.jpg"));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true });
  document.querySelector("h1").dispatchEvent(drop);
}"""


def test_a_photo_moves_between_context_and_parameters_and_counts_as_one(site, browsers):
    site.create_book(context=[{"key": "leaf", "type": "photo"}])
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/design")

    open_card(admin, "context 1").get_by_role("button", name="Make it a parameter").click()

    expect(admin.locator("#n")).to_have_text("3")
    expect(admin.get_by_role("group", name="context 1")).to_have_count(0)


def test_a_terminal_says_that_the_answer_will_follow_and_then_shows_it(
    site, leaf_book, colour_encoder, browsers
):
    leaf_book.set_policy(
        offline_answers=True, bands={"stress": [{"level": "rust", "advice": "Spray."}]}
    )
    phone = browsers.phone(leaf_book, site.url)
    page = phone.page
    await_service_worker(page)

    phone.cut_off()
    choose_leaf(page, photos.jpeg("rust", NEW))
    phone.save()
    expect(page.locator("#work .awaited")).to_be_visible()
    phone.reconnect()
    expect(page.locator("#recent .awaited")).to_be_visible()
    expect(page.locator(".opinion")).to_have_count(0)
    encoder.work(site.db)
    expect(page.locator("#work .opinion b")).to_have_text("stress: rust")
    saved = page.locator("#work .notice").first.bounding_box()
    assert saved["y"] > page.locator(".top").bounding_box()["height"]
    expect(page.locator("#work .opinion")).to_contain_text("Spray.")
    assert_accessible(page)

    phone.context.set_offline(True)
    page.reload()
    expect(page.locator("#recent .opinion b")).to_have_text("stress: rust")
    page.get_by_role("button", name="Correct").click()
    choose_leaf(page, photos.jpeg(photos.STRANGE))
    phone.save()
    expect(page.locator(".opinion")).to_have_count(0)
    phone.context.set_offline(False)
    phone.reconnect()
    encoder.work(site.db)
    expect(page.locator("#recent .opinion b")).to_have_text("stress: no decision")
    expect(page.locator("#recent .opinion")).to_contain_text("Unlike anything")
    assert not phone.has_model()


def test_the_ask_page_takes_a_dropped_photo_and_sends_it_only_once(
    site, leaf_book, photo_worker, browsers
):
    page = browsers.signed_in(site, "admin", viewport=PHONE)
    page.goto("/books/soil/ask")

    choose_leaf(page, b"no picture")
    expect(page.locator("[data-photo] .problem")).to_contain_text("leaf.jpg")
    page.evaluate(DROP, base64.b64encode(photos.jpeg("rust", NEW)).decode())
    expect(page.locator(".drop img")).to_be_visible()
    page.get_by_label("height").fill("3")
    press(page, "Get the answer")
    expect(page.locator(".answer")).to_have_text("rust")
    expect(page.locator(".spotlight .photo")).to_have_js_property("naturalWidth", photos.SIZE[0])
    expect(page.locator(".similar-photos span")).to_have_text(["rust"] * 5)
    assert_accessible(page)

    with page.expect_response("**/ask") as tried:
        page.get_by_role("slider").press("ArrowRight")
    assert len(tried.value.request.post_data) < 500
    assert photo_worker.count == 1

    with page.expect_navigation():
        choose_leaf(page, photos.jpeg("miner", NEW))
    expect(page.locator(".answer")).to_have_text("miner")
    press(page, "Ask an expert")
    expect(page.get_by_alt_text("leaf")).to_have_js_property("naturalWidth", photos.SIZE[0])
    assert len(site.rows(Question.record_id)) == 1
    assert len(site.rows(LoggedAnswer.id)) == 2
