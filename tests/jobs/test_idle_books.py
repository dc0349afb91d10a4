"""A book in which nothing happens costs no query, and what is due by the clock still comes."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import Engine, event

from taskbook import clock
from taskbook.messages.alerts import TerminalSilent
from taskbook.services.insights import todo
from taskbook.services.jobs import queue
from taskbook.tables import Alert, Job
from taskbook.worker import checks, ticks, watching
from taskbook.worker.watching import Watch
from tests.jobs.support import set_clock
from tests.support.site import new_record


@contextmanager
def statements():
    """Collect the SQL that this process runs."""
    seen = []

    def note(connection, cursor, statement, *_):
        seen.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    yield seen
    event.remove(Engine, "before_cursor_execute", note)


def add_books(site, *slugs):
    return [site.create_book(slug=slug, title=slug.title()) for slug in slugs]


def test_more_idle_books_take_the_worker_no_more_queries(site, book, monkeypatch):
    monkeypatch.setattr(checks, "SOON", 0)
    watches = [Watch(site.db, check) for check, _ in ticks.OF_EACH_BOOK]

    def queries_at_rest():
        for _ in range(3):
            with statements() as seen:
                for watch in watches:
                    watch()
                queue.add_due(site.db)
        return len(seen)

    with_one = queries_at_rest()
    add_books(site, "clay", "loam")

    assert queries_at_rest() == with_one
    assert not any(watch.failing for watch in watches)


@pytest.mark.sqlite_only
def test_a_book_is_checked_when_it_changes_and_when_its_check_asks(site, book, terminal):
    add_books(site, "clay", "loam")
    checked = []

    def check(db, book):
        checked.append(book.slug)
        return 0 if book.slug == "loam" else None

    watch = Watch(site.db, check)
    watch()
    checked.clear()
    terminal.submit(new_record())

    watch()

    assert sorted(checked) == ["loam", "soil"]


@pytest.mark.sqlite_only
def test_one_books_error_stops_no_other_book(site, book):
    add_books(site, "clay")
    checked = []

    def check(db, book):
        assert book.slug != "soil"
        checked.append(book.slug)

    watch = Watch(site.db, check)
    watch()

    assert checked == ["clay"]
    assert watch.failing == {book.row().id}


@pytest.mark.sqlite_only
def test_a_terminal_that_falls_silent_is_noticed_though_its_book_never_changes(
    site, book, terminal, monkeypatch
):
    monkeypatch.setattr(watching, "LONGEST_UNSEEN_SECONDS", 0)
    terminal.submit(new_record())
    watch = Watch(site.db, checks.refresh_outlook)
    watch()
    assert site.rows(Alert.message) == []

    set_clock(monkeypatch, timedelta(days=4))
    watch._jumps = clock.Jumps()  # Those days have really passed.
    watch()

    assert list(map(type, site.rows(Alert.message))) == [TerminalSilent]


def test_a_book_that_was_passed_over_gets_its_analysis_once_it_has_a_panel(site, book):
    queue.add_due(site.db)
    assert "agreement" not in site.rows(Job.kind)

    book.set_policy(quorum=3)
    queue.add_due(site.db)

    assert "agreement" in site.rows(Job.kind)


def test_the_home_page_pages_and_searches_a_users_own_books(site, book, monkeypatch):
    monkeypatch.setattr(todo, "BOOKS_A_PAGE", 2)
    clay, _, loam = add_books(site, "clay", "hidden", "loam")
    ann = book.visitor("ann")
    for other in (clay, loam):
        other.admin.call("PUT", "/members/ann", {"role": "viewer"})

    def titles(address):
        text = ann.read(address)
        return [title for title in ("Clay", "Hidden", "Loam", "Soil") if title in text]

    assert titles("/") == ["Clay", "Loam"]
    assert "?search=&amp;page=2" in ann.get("/").text
    assert titles("/?search=&page=2") == ["Soil"]
    assert titles("/?search=OIL") == ["Soil"]
    assert "No books found" in ann.read("/?search=hidden")


@pytest.mark.sqlite_only
def test_the_home_page_takes_no_more_queries_past_one_page_of_books(site, book, monkeypatch):
    monkeypatch.setattr(todo, "BOOKS_A_PAGE", 1)
    admin = site.visitor("admin")
    with statements() as with_one:
        admin.read("/")
    add_books(site, "tuff", "wadi")

    with statements() as with_three:
        admin.read("/")

    assert len(with_three) == len(with_one)
