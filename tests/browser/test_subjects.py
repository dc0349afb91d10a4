"""The register of subjects on a phone."""

import pytest
from playwright.sync_api import expect

from taskbook.tables import Record, Revision, Terminal
from tests.browser.support import assert_accessible
from tests.subjects.support import EVERYTHING, plot_book
from tests.support import erasing
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

KEPT_NAMES = """async () => {
  const kept = await (await import('/static/terminal/store.js')).get('subjects');
  return kept ? [...kept.byId.values()].map(({ name }) => name).sort() : [];
}"""
IS_CACHED = "async () => Boolean(await caches.match('/static/subjects/picker.js'))"


def holds(phone, names):
    eventually(lambda: phone.page.evaluate(KEPT_NAMES) == names, seconds=30)


def test_an_operator_picks_and_scans_subjects_with_no_network(site, browsers):
    plots = plot_book(site)
    plots.load()
    plots.visit("P-1", 5.5)
    plots.share(**EVERYTHING)
    phone = browsers.phone(plots.book, site.url)
    page = phone.page
    plot, area, ph = (page.get_by_label(key, exact=True).first for key in ("plot", "area", "ph"))
    about = page.locator(".subject-about")
    holds(phone, ["P-1", "P-2", "P-3"])
    eventually(lambda: page.evaluate(IS_CACHED), seconds=30)
    phone.context.set_offline(True)
    page.reload()
    expect(about).to_be_attached()

    plot.fill("mill")
    assert_accessible(page)
    page.get_by_role("option", name="P-1").click()
    expect(area).to_have_value("2.5")
    expect(about).to_contain_text("ph: 5.5")

    # The first subject's values go, but not what the operator has typed.
    plot.fill("p-2")
    expect(area).to_have_value("")
    expect(page.get_by_label("sand")).to_be_checked()
    area.fill("4")
    plot.fill("P-3")
    expect(page.get_by_label("sand")).not_to_be_checked()
    plot.fill("P-2")
    expect(area).to_have_value("4")
    phone.enter(7.25)

    # The keys bear their own times, so a slow machine is still a scanner.
    ph.fill("6")
    keyboard = phone.context.new_cdp_session(page)
    for key in [*"P-2", "Enter"]:
        text = key if len(key) == 1 else ""
        press = {"type": "keyDown", "key": key, "text": text, "timestamp": 2e9}
        keyboard.send("Input.dispatchKeyEvent", press)
    expect(plot).to_have_value("P-2")
    expect(ph).to_have_value("6")
    expect(about).to_contain_text("ph: 7.25")

    plot.fill("P-9")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.locator("button.save").click()
    expect(plot).to_be_focused()
    plot.press("Escape")
    page.once("dialog", lambda dialog: dialog.accept())
    phone.save()
    phone.context.set_offline(False)
    phone.reconnect()
    assert sorted(site.rows(Record.subject)) == ["P-1", "P-2", "P-9"]


def test_a_phone_loads_no_register_unless_told_and_clears_it_when_it_must(site, browsers):
    plots = plot_book(site)
    plots.load()
    phone = browsers.phone(plots.book)
    page = phone.page
    loaded = page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert [name for name in loaded if "/static/subjects/" in name] == []

    def after_a_contact(names):
        phone.reconnect()
        holds(phone, names)

    plots.share()
    after_a_contact(["P-1", "P-2", "P-3"])
    erasing.erase(plots.book, "P-2")
    after_a_contact(["P-1", "P-3"])
    plots.do("phones", names="false")
    after_a_contact([])
    plots.share(display_names="on")
    after_a_contact(["P-1", "P-3"])
    page.get_by_label("plot", exact=True).first.fill("P-1")
    expect(page.locator(".subject-about")).to_contain_text("Mill field")

    [terminal_id] = site.rows(Terminal.id)
    plots.book.admin.call("DELETE", f"/terminals/{terminal_id}")

    after_a_contact([])
    expect(page.locator(".subject-about")).to_be_empty()


def test_fixed_values_feed_logic_never_carry_over_and_leave_a_correction_alone(site, browsers):
    plots = plot_book(site)
    context = [
        {"key": "plot", "type": "subject", "carry_over": True},
        {"key": "area", "type": "number", "carry_over": True},
        {"key": "twice", "type": "number", "calculation": "${area} * 2"},
    ]
    plots.book.publish(context=context)
    plots.load()
    plots.share(fixed_values="on")
    phone = browsers.phone(plots.book)
    page = phone.page
    plot, area = (page.get_by_label(key, exact=True).first for key in ("plot", "area"))
    holds(phone, ["P-1", "P-2", "P-3"])

    plot.fill("P-1")
    phone.enter(5)
    expect(page.get_by_label("clay")).to_be_checked()
    expect(area).to_have_value("2.5")
    plot.fill("P-2")
    expect(area).to_have_value("")
    phone.shows_sent(1)
    assert [values["twice"] for values in site.rows(Revision.values)] == [5]

    plots.load("plot,area\nP-1,9\nP-4,1\n")
    phone.reconnect()
    holds(phone, ["P-1", "P-2", "P-3", "P-4"])
    page.locator("#recent").get_by_role("button", name="Correct").click()
    expect(area).to_have_value("2.5")
    plot.fill("P-3")
    expect(area).to_have_value("7")
    plot.fill("P-1")
    expect(area).to_have_value("2.5")
