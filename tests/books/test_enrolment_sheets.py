"""Enrolling many phones from one printed sheet."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from taskbook import clock
from taskbook.tables import Terminal
from tests.books.test_terminals import enrol
from tests.support.site import new_record

SHEETS = "/books/soil/terminals/sheets"
KEY, OTHER_KEY = "a" * 48, "b" * 48


def codes_on(sheet):
    """Return each card's code by its name."""
    return dict(re.findall(r"<h2>([^<]*)</h2>.*?<code>([\w-]{14})</code>", sheet.text, re.DOTALL))


@pytest.fixture
def admin(site, book):
    return site.visitor("admin")


def test_a_double_press_and_a_reload_give_the_same_thirty_cards_which_all_enrol(site, admin):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: admin.submit(SHEETS, key=KEY, count=30), range(2))
    codes = codes_on(first)

    assert codes == codes_on(second) == codes_on(admin.get(first.url))
    assert site.rows(Terminal.name) == list(codes) == [f"Phone {n}" for n in range(1, 31)]
    assert {enrol(site, code).status_code for code in codes.values()} == {201}
    assert codes_on(admin.submit(SHEETS, key=KEY, count=30)) == {}
    assert len(site.rows(Terminal.name)) == 30
    assert 'name="first" value="31"' in admin.get(SHEETS).text


def test_printing_again_cuts_off_no_phone_and_no_card(site, book, admin):
    book.terminal("A script")
    earlier = codes_on(admin.submit(SHEETS, key=KEY, pasted="Ana\r\n\r\n Luc \r\nIra\nLost"))
    ana = site.api(enrol(site, earlier["Ana"]).json()["token"], book.path)
    book.admin.call("DELETE", f"/terminals/{max(site.rows(Terminal.id))}")

    later = codes_on(admin.submit(f"{SHEETS}/unenrolled", key=OTHER_KEY))

    assert list(later) == ["Luc", "Ira"]
    assert ana.statuses(new_record()) == ["stored"]
    assert enrol(site, earlier["Luc"]).status_code == 201
    assert enrol(site, later["Ira"]).status_code == 201
    for spent in (later["Luc"], earlier["Ira"], earlier["Lost"]):
        assert enrol(site, spent).status_code == 404


@pytest.mark.sqlite_only
def test_a_longer_list_adds_only_its_new_names(site, admin):
    enrol(site, codes_on(admin.submit(SHEETS, key=KEY, pasted="Ana\nLuc"))["Ana"])

    sheet = admin.submit(SHEETS, key=OTHER_KEY, pasted="ana\nLuc\n<b>Ira")

    assert list(codes_on(sheet)) == ["Luc", "&lt;b&gt;Ira"]
    assert site.rows(Terminal.name) == ["Ana", "Luc", "<b>Ira"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("days", "status"), [(6, 201), (8, 404)])
def test_a_card_lasts_a_week(site, admin, monkeypatch, days, status):
    [code] = codes_on(admin.submit(SHEETS, key=KEY, count=1)).values()
    later = clock.now() + timedelta(days=days)
    monkeypatch.setattr(clock, "now", lambda: later)

    assert enrol(site, code).status_code == status


@pytest.mark.sqlite_only
def test_a_list_that_is_refused_adds_nothing(site, admin):
    for form in (
        {},
        {"count": 0},
        {"count": 201},
        {"pasted": "Ana\nANA"},
        {"pasted": "Ana\n" + "x" * 201},
        {"pasted": "Ana", "count": 3},
    ):
        assert admin.submit(SHEETS, key=KEY, **form).status_code == 422, form

    assert site.rows(Terminal.name) == []


def test_an_old_form_sent_again_does_not_revive_a_cancelled_card(site, admin):
    codes = codes_on(admin.submit(SHEETS, key=KEY, count=2))
    admin.submit(f"/books/soil/terminals/{min(site.rows(Terminal.id))}/invite")

    assert list(codes_on(admin.submit(SHEETS, key=KEY, count=2))) == ["Phone 2"]
    assert enrol(site, codes["Phone 1"]).status_code == 404
