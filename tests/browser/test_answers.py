"""Answers in a browser: on a terminal with no network, and on the Ask page."""

import base64
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from taskbook.messages import Verbatim
from taskbook.messages import training as messages
from taskbook.services.answers import monitor
from taskbook.tables import LoggedAnswer, Record
from taskbook.web.filters import between
from tests.browser.support import assert_accessible, press
from tests.support import vectors
from tests.support.rounding import as_on_a_terminal
from tests.support.samples import analyse_here, serve_wavy_model, soil_rows, train_here, wavy_rows
from tests.support.site import SOIL, eventually

pytestmark = pytest.mark.sqlite_only

CAUTIONS = """async ([base64, values]) => {
  const store = await import("/static/terminal/store.js");
  const { opinionOn } = await import("/static/terminal/opinion.js");
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer;
  await store.change("book", (book) => ({ ...book, model: 1 }));
  await store.set("model", { run: 1, bytes });
  const { element } = await opinionOn(values, await store.get("book"));
  return [...element.querySelectorAll(".problem")].map((line) => line.textContent);
}"""


@pytest.fixture
def trained(book):
    serve_wavy_model(book)
    bands = [{"name": "Act now", "advice": "Harvest."}, {"name": "Low", "up_to": 55}]
    book.set_policy(bands={"yield": bands})
    return book


def test_the_browser_words_a_models_warnings_as_the_server_does(book, browsers):
    warnings = [
        Verbatim(text="From an older model."),
        messages.TargetNotLearnt(target="grade"),
        messages.TargetNotScored(target="grade"),
        messages.WeakModel(target="yield"),
        messages.TargetLeaked(parameter="ph", target="acid"),
    ]
    bundle = replace(vectors.learnt("linear").bundle, warnings=warnings)
    encoded = base64.b64encode(bundle.to_bytes()).decode()
    phone = browsers.phone(book)
    phone.context.set_offline(True)
    # A contact that is still under way would drop the model, which the book does not have.
    phone.page.evaluate("dispatchEvent(new Event('online'))")
    expect(phone.page.locator("#waiting")).to_contain_text("Offline")

    cautions = phone.page.evaluate(CAUTIONS, [encoded, {"ph": 6, "kind": "clay", "wet": True}])

    assert cautions == list(map(str, warnings))


def test_a_terminal_answers_with_no_network_but_only_if_the_admin_allows(site, trained, browsers):
    phone = browsers.phone(trained, site.url)
    assert trained.terminal().get("/model").status_code == 403
    trained.set_policy(offline_answers=True)
    phone.reconnect()
    eventually(phone.has_model)
    phone.page.evaluate("navigator.serviceWorker.ready")
    by_api = trained.admin.call("POST", "/answers", {"values": {"ph": 6.8, "kind": "clay"}})
    online = by_api["targets"]["yield"]

    phone.context.set_offline(True)
    phone.page.reload()
    phone.page.get_by_label("clay").check()
    phone.enter(6.8)

    opinion = phone.page.locator(".opinion")
    numbers = between(online["value"], online["low"], online["high"])
    value, low, high = map(as_on_a_terminal, numbers)
    expect(opinion).to_contain_text(f"yield: {value} · Act now")
    expect(opinion).to_contain_text(f"from {low} to {high}")
    expect(opinion).to_contain_text("Harvest.")
    trained.set_policy(offline_answers=False)
    phone.context.set_offline(False)
    phone.shows_waiting(0)
    eventually(lambda: not phone.has_model())
    assert site.rows(Record.shown_run).count(1) == 1


@pytest.mark.sqlite_only
def test_a_terminal_stops_saying_provisional_once_the_curve_is_flat_even_offline(site, browsers):
    book = site.create_book()
    book.fill(soil_rows(72))
    book.set_policy(offline_answers=True)
    train_here(book)
    phone = browsers.phone(book)
    eventually(phone.has_model)

    def opinion():
        phone.page.get_by_label("clay").check()
        phone.enter(6.8)
        return phone.page.locator(".opinion").inner_text()

    assert "provisional" in opinion()
    analyse_here(book)
    phone.hears_of("flattened")
    phone.cut_off()
    eventually(lambda: "provisional" not in opinion())


def test_a_terminal_says_that_its_model_has_decayed_until_it_has_the_next(site, trained, browsers):
    trained.set_policy(offline_answers=True)
    phone = browsers.phone(trained)
    eventually(phone.has_model)

    def opinion():
        phone.page.reload()
        phone.page.get_by_label("clay").check()
        phone.enter(6.8)
        return phone.page.locator(".opinion").inner_text()

    assert "decayed" not in opinion()
    rows = wavy_rows(40, seed=1)
    trained.fill([(case, {"yield": verdicts["yield"] + 9}) for case, verdicts in rows])
    monitor.refresh(site.db, trained.row().id)
    phone.hears_of("decayed")
    assert "decayed" in opinion()

    phone.context.route("**/model", lambda route: route.abort())
    trained.admin.call("POST", f"/runs/{train_here(trained)['id']}/serve")
    eventually(lambda: "has not reached this terminal" in opinion())
    phone.reconnect()
    eventually(lambda: "has not reached this terminal" not in opinion())
    assert "decayed" not in opinion()


def test_moving_a_control_redraws_the_answer_which_can_be_read_aloud(site, trained, browsers):
    page = browsers.signed_in(site, "admin")
    page.goto("/books/soil/ask")
    page.get_by_label("ph").fill("6.8")
    page.get_by_label("kind").select_option("sand")
    press(page, "Get the answer")
    expect(page.locator(".band")).to_have_text("Act now")
    assert_accessible(page)

    page.get_by_role("slider").press("Home")

    expect(page.locator(".band")).to_have_text("Low")
    assert len(site.rows(LoggedAnswer.id)) == 1
    page.evaluate("() => { speechSynthesis.speak = (speech) => (window.spoken = speech.text); }")
    page.get_by_role("button", name="Read aloud").click()
    assert ". Low. Nine times in ten" in page.evaluate("spoken")
    assert printed_pages(page) == 1


def test_ask_gives_no_answer_until_it_is_told_what_a_comma_meant(site, trained, browsers):
    page = browsers.signed_in(site, "admin")
    page.goto("/books/soil/ask")
    page.get_by_label("ph").fill("3,000")

    page.get_by_role("button", name="Get the answer").click()
    page.get_by_role("button", name="3", exact=True).click()
    assert site.rows(LoggedAnswer.id) == []
    press(page, "Get the answer")

    expect(page.get_by_label("ph")).to_have_value("3")
    assert len(site.rows(LoggedAnswer.id)) == 1
    page.get_by_label("ph").fill("6,125")
    expect(page.locator("#answer .error")).to_contain_text("6125")


def test_the_model_card_prints_on_one_page(site, trained, browsers):
    page = browsers.signed_in(site, "admin")

    assert page.goto("/books/soil/training/1/card").ok

    assert printed_pages(page) == 1


def printed_pages(page):
    return page.pdf().count(b"/Type /Page\n")


def test_a_terminal_does_not_call_a_skipped_parameter_unknown(trained, browsers):
    ph, kind = SOIL["parameters"]
    depth = {"key": "depth", "type": "number", "required": False}
    if_deep = {"required": False, "relevant": "${depth} > 5"}
    trained.publish(parameters=[ph | if_deep, kind], context=[depth])
    trained.set_policy(offline_answers=True)
    phone = browsers.phone(trained)
    eventually(phone.has_model)
    opinion = phone.page.locator("#work .opinion")

    for typed, warnings in [("9", 1), ("2", 0)]:
        phone.page.get_by_label("clay", exact=True).check()
        phone.page.get_by_label("depth", exact=True).fill(typed)
        phone.save()
        expect(opinion).to_be_visible()
        expect(opinion.get_by_text("Unknown, so the answer is less sure")).to_have_count(warnings)
