"""One record, from the phone to the panel and back."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Record
from tests.browser.support import assert_accessible, await_service_worker, press, sign_in
from tests.labels.support import QUEUE
from tests.support.samples import serve_wavy_model
from tests.support.site import GRADE, eventually

pytestmark = pytest.mark.sqlite_only

KEPT = "async () => (await import('/static/terminal/store.js')).get('history')"
BANDS = [{"name": "Ripe", "advice": "Harvest."}, {"name": "Low", "up_to": 20, "advice": "Lime it."}]


def vote(expert, value, comment):
    expert.goto(QUEUE)
    expert.get_by_label("yield", exact=True).fill(value)
    expert.get_by_text("Add a comment first").click()
    expert.get_by_label("Comment", exact=True).fill(comment)
    with expert.expect_navigation():
        expert.get_by_role("button", name="Save and go on").click()


def test_a_record_goes_from_the_phone_to_the_panel_and_back(site, book, browsers):
    serve_wavy_model(book)
    book.set_policy(replies=True, offline_answers=True, quorum=2, bands={"yield": BANDS})
    phone = browsers.phone(book, site.url)
    page = phone.page
    eventually(phone.has_model)
    await_service_worker(page)
    page.get_by_label("clay").check()
    phone.enter(6.8)
    expect(page.locator("#work .opinion")).to_contain_text("Harvest.")
    phone.shows_sent(1)

    for name, value in (("ann", "5"), ("bo", "90")):
        book.member(name)
        expert = browsers.signed_in(site, name)
        vote(expert, value, "Between ourselves")
    expert.goto(f"{QUEUE}/disputes")
    expert.get_by_label("Ruling").fill("10")
    expert.get_by_label("Why, if you like").fill("Sample <b>deeper</b>")
    expert.get_by_label("Show this comment to the operator").check()
    press(expert, "Settle")

    page.get_by_label("ph", exact=True).fill("5")
    place = page.locator("button.save").bounding_box()
    phone.reconnect()
    expect(page.locator("#replies")).to_contain_text("1")
    assert page.locator("button.save").bounding_box() == pytest.approx(place, abs=1)

    phone.context.set_offline(True)
    page.reload()
    reply = page.locator("#recent .reply")
    expect(reply.locator("b")).to_have_text("yield: 10 · Low")
    expect(reply).to_contain_text("Lime it.")
    expect(reply).to_contain_text("Sample <b>deeper</b>")
    expect(reply).not_to_contain_text("Between ourselves")
    expect(reply.locator(".differs")).to_be_visible()
    page.locator("#recent summary").click()
    expect(page.locator("#recent details .opinion")).to_contain_text("Harvest.")
    assert_accessible(page)
    page.get_by_role("button", name="Mark the replies as read").click()
    expect(page.locator("#replies")).to_be_empty()

    phone.context.set_offline(False)
    page.get_by_role("button", name="Correct").click()
    phone.enter(4)
    expect(page.locator("#replies")).to_contain_text("1")
    expect(reply).not_to_contain_text("Lime it.")

    book.set_policy(replies=False)
    phone.reconnect()
    expect(reply).to_have_count(0)
    assert page.evaluate(KEPT) is None


def test_a_reply_is_kept_from_an_expert_who_signs_in_and_leaves_a_revoked_phone(site, browsers):
    book = site.create_book(replies=True, targets=[GRADE, GRADE | {"key": "smell"}])
    book.member("bo")
    phone = browsers.phone(book, site.url)
    page = phone.page
    phone.enter(6)
    phone.shows_sent(1)
    [(uuid, terminal_id)] = site.rows(Record.uuid, Record.terminal_id)
    book.admin.label({"id": str(uuid)}, "poor", "grade")
    phone.reconnect()
    expect(page.locator(".reply")).to_contain_text("poor")

    # It was never marked as read, but may have been acted on.
    book.admin.label({"id": str(uuid)}, None, "grade")
    phone.reconnect()
    expect(page.locator(".reply")).not_to_contain_text("poor")
    expect(page.locator("#recent .unread")).to_be_visible()
    book.admin.label({"id": str(uuid)}, "poor", "grade")
    phone.reconnect()
    expect(page.locator(".reply")).to_contain_text("poor")

    page.get_by_role("link", name="Sign in").click()
    page.route("**/api/**", lambda route: route.abort())
    sign_in(page, "bo")
    phone.shows_sent(1)
    expect(page.locator(".reply")).to_have_count(0)
    page.unroute_all()
    phone.reconnect()
    expect(page.locator(".reply")).not_to_contain_text("poor")

    book.admin.call("DELETE", f"/terminals/{terminal_id}")
    phone.reconnect()
    expect(page.locator(".reply")).to_have_count(0)
    assert page.evaluate(KEPT) is None
