"""After a restore, a terminal sends again what the backup lacks, but nothing that was erased."""

from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from taskbook.db import Database
from taskbook.services.admin.backups import copying
from taskbook.settings import Settings
from taskbook.tables import Conflict, Revision
from tests.browser.support import invite
from tests.browser.test_outbox import ALL_KEPT
from tests.support.erasing import erase
from tests.support.site import SOIL, Book, Site, eventually

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def book(site):
    plot = {"key": "plot", "type": "reference"}
    patient = {"key": "patient", "type": "subject"}
    return site.create_book(parameters=SOIL["parameters"][:1], context=[patient, plot])


@contextmanager
def restored(site, backup):
    """Put a server that is restored from this backup at the site's address."""
    settings = Settings(data=backup.with_name("restored"), database_url=None)
    copying.restore(settings, backup)
    site.stop()
    with closing(Database.open(settings)) as db, closing(Site(db)) as new:
        new.stop()
        new.port, new._admin_token = site.port, site.admin_token
        new.start()
        yield new
    site.start()


def enter(phone, patient, ph):
    phone.page.get_by_label("patient", exact=True).fill(patient)
    phone.enter(ph)
    phone.shows_waiting(0)


def stored(site):
    return sorted(values["ph"] for values in site.rows(Revision.values))


def test_what_a_restore_lost_arrives_once_more(site, book, browsers, tmp_path):
    phone = browsers.phone(book)
    enter(phone, "Early", 1)
    eventually(lambda: stored(site) == [1])
    copying.make(site.db, tmp_path / "all.zip")
    enter(phone, "Late", 2)
    enter(phone, "Zebedee", 3)
    eventually(lambda: stored(site) == [1, 2, 3])
    phone.cut_off()
    erase(book, "Zebedee")

    with restored(site, tmp_path / "all.zip") as new:
        assert stored(new) == [1]
        phone.reconnect()

        eventually(lambda: stored(new) == [1, 2])
        eventually(lambda: "Zebedee" not in phone.page.evaluate(ALL_KEPT), seconds=30)
        phone.page.reload()
        enter(phone, "Next", 4)
        eventually(lambda: stored(new) == [1, 2, 4])
        assert new.rows(Conflict.id) == []


def test_a_terminal_that_the_backup_lacks_sends_all_once_it_is_enrolled_again(
    site, book, browsers, tmp_path
):
    copying.make(site.db, tmp_path / "all.zip")
    phone = browsers.phone(book)
    enter(phone, "Late", 2)
    eventually(lambda: stored(site) == [2])

    with restored(site, tmp_path / "all.zip") as new:
        phone.page.reload()
        expect(phone.page.get_by_text("as after a restore")).to_be_visible()
        phone.page.goto(f"/e/{invite(Book(new, book.slug))}")
        phone.page.locator("#alerts button").first.click()

        eventually(lambda: stored(new) == [2], seconds=60)
