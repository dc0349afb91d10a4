import base64

import pytest
from playwright.sync_api import expect

from taskbook.model.coding import level_name
from taskbook.tables import LoggedAnswer, Record
from tests.browser.support import assert_accessible, press
from tests.support import vectors
from tests.support.samples import soil_rows, train_here
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

HAS_MODEL = "async () => Boolean(await (await import('/static/terminal/store.js')).get('model'))"


@pytest.fixture
def trained(book):
    book.fill(soil_rows(200))
    train_here(book)
    book.set_policy(
        bands={"yield": [{"name": "Act now", "advice": "Harvest."}, {"name": "Low", "up_to": 40}]}
    )
    return book


def test_the_browser_answers_as_the_server_does(book, browsers):
    run = """async ([bytes, cases]) => {
      const { load, answer } = await import("/static/terminal/model.js");
      const model = load(Uint8Array.from(atob(bytes), (char) => char.charCodeAt(0)).buffer);
      return cases.map((values) => answer(model, values));
    }"""
    page = browsers.phone(book).page

    for kind in vectors.LEARNERS:
        bundle, answers = vectors.bundle_and_answers(kind)
        own = page.evaluate(run, [base64.b64encode(bundle.to_bytes()).decode(), vectors.CASES])

        for theirs, ours in zip(own, answers, strict=True):
            number, *choices = zip(theirs["results"], ours.targets.values(), strict=True)
            for end in ("value", "low", "high"):
                assert number[0][end] == pytest.approx(getattr(number[1], end), abs=1e-3)
            for result, expected in choices:
                assert (result["value"], list(map(level_name, result["plausible"]))) == (
                    expected.value,
                    expected.plausible,
                )
                assert result["chance"] == pytest.approx(
                    max(expected.probabilities.values()), abs=1e-4
                )
            assert [one["key"] for one in theirs["doubtful"]] == [
                text.split('"')[1] for text in ours.warnings
            ]


def test_a_terminal_answers_with_no_network_but_only_if_the_admin_allows(site, trained, browsers):
    phone = browsers.phone(trained, site.url)
    assert trained.terminal().get("/model").status_code == 403
    trained.set_policy(offline_answers=True)
    phone.reconnect()
    eventually(lambda: phone.page.evaluate(HAS_MODEL))
    phone.page.evaluate("navigator.serviceWorker.ready")
    online = trained.admin.call("POST", "/answers", {"values": {"ph": 8, "kind": "clay"}})[
        "targets"
    ]["yield"]

    phone.context.set_offline(True)
    phone.page.reload()
    phone.page.get_by_label("clay").check()
    phone.enter(8)

    said = (
        f"yield: {online['value']:.3g} · Act now",
        f"from {online['low']:.3g} to {online['high']:.3g}",
        "Harvest.",
    )
    for text in said:
        expect(phone.page.locator(".opinion")).to_contain_text(text)
    trained.set_policy(offline_answers=False)
    phone.context.set_offline(False)
    phone.shows_waiting(0)
    eventually(lambda: not phone.page.evaluate(HAS_MODEL))
    assert site.rows(Record.shown_run).count(1) == 1


def test_moving_a_control_redraws_the_answer_which_can_be_read_aloud(site, trained, browsers):
    page = browsers.signed_in(site, "admin")
    page.goto("/books/soil/ask")
    page.get_by_label("ph").fill("8")
    page.get_by_label("kind").select_option("sand")
    press(page, "Get the answer")
    expect(page.locator(".band")).to_have_text("Act now")
    assert_accessible(page)

    page.get_by_role("slider").press("Home")

    expect(page.locator(".band")).to_have_text("Low")
    assert len(site.rows(LoggedAnswer.id)) == 1
    page.evaluate("() => { speechSynthesis.speak = (said) => (window.said = said.text); }")
    page.get_by_role("button", name="Read aloud").click()
    assert ". Low. Nine times in ten" in page.evaluate("said")
    for path in (None, "/books/soil/training/1/card"):
        assert not path or page.goto(path).ok
        assert page.pdf().count(b"/Type /Page\n") == 1
