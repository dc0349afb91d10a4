"""A restore revives no credential that was revoked, and no subject that was erased."""

import shutil
from contextlib import ExitStack, closing
from uuid import uuid4

import pytest

from taskbook.db import Database
from taskbook.services.accounts import users
from taskbook.services.admin.backups import copying
from taskbook.services.admin.replay import replaying
from taskbook.services.books import access
from taskbook.services.events import emails, webhooks
from taskbook.services.subjects import editing
from taskbook.settings import Settings
from taskbook.tables import AlertRecipient, Member, Revision, Role, Run, Webhook
from tests.admin.erasure.support import PH, SUBJECT, enter, enter_others, patients_book, upload
from tests.support.erasing import erase, found_in
from tests.support.samples import train_here
from tests.support.site import Book, Site, new_record, password_hash


class Restorer:
    """Backs a site up, and restores that as new sites."""

    def __init__(self, site, folder, stack):
        self.site, self.folder, self.stack = site, folder, stack

    def back_up(self, name="all.zip"):
        copying.make(self.site.db, self.folder / name)

    def restore(self, name="all.zip"):
        settings = Settings(data=self.folder / uuid4().hex, database_url=None)
        self.notes = " ".join(copying.restore(settings, self.folder / name).notes)
        db = self.stack.enter_context(closing(Database.open(settings)))
        return self.stack.enter_context(closing(Site(db)))


@pytest.fixture
def book(site):
    return patients_book(site)


@pytest.fixture
def restorer(site, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    with ExitStack() as stack:
        yield Restorer(site, folder, stack)


def is_let_in(site, client):
    return site.api(client.token).get("/books/soil").status_code != 401


def ledger_of(site):
    [path] = site.db.settings.backup_folder.glob("ledger-*")
    return path


def test_what_was_revoked_stays_so_and_all_else_works(site, book, restorer):
    lost, kept = book.terminal("Lost"), book.terminal("Kept")
    leaver, leaked, stayer = (book.member(name) for name in ("leaver", "leaked", "stayer"))
    browser = site.visitor("stayer")
    cookies = dict(browser.cookies)
    restorer.back_up()
    book.admin.call("DELETE", f"/terminals/{lost.id}")
    browser.submit("/sign-out")
    with site.db.write() as tx:
        admin = users.named(tx, "admin")
        users.set_disabled(tx, admin, "leaver", True)
        users.reset(tx, admin, "leaked")

    new = restorer.restore()

    clients = (lost, leaver, leaked, kept, stayer)
    assert [is_let_in(new, client) for client in clients] == [False, False, False, True, True]
    assert new.visitor().sign_in("leaked").is_error
    assert new.visitor().sign_in("stayer").is_success
    thief = new.visitor()
    thief.cookies.update(cookies)
    assert thief.get("/account").url.path == "/sign-in"
    assert all(f'"{name}"' in restorer.notes for name in ("Lost", "leaver", "leaked"))


@pytest.mark.sqlite_only
def test_only_the_last_word_counts_and_nothing_is_granted(site, book, restorer):
    for name in ("back", "lowered", "raised", "removed"):
        book.member(name, "expert")
    restorer.back_up()
    with site.db.write() as tx:
        admin = users.named(tx, "admin")
        for disabled in (True, False):
            users.set_disabled(tx, admin, "back", disabled)
        for name, role in {"lowered": Role.VIEWER, "raised": Role.ADMIN, "removed": None}.items():
            access.set_member(tx, admin, book.row(), users.named(tx, name), role)

    new = restorer.restore()

    with new.db.read() as tx:
        roles = {user.name: role for user, role in access.members(tx, book.row())}
        assert not users.named(tx, "back").disabled
    assert roles == {"back": Role.EXPERT, "lowered": Role.VIEWER, "raised": Role.EXPERT}


@pytest.mark.sqlite_only
def test_a_password_that_was_changed_before_the_backup_is_left_alone(site, book, restorer):
    with site.db.write() as tx:
        users.set_password(tx, users.named(tx, "admin"), password_hash())
    restorer.back_up()

    assert restorer.restore().visitor().sign_in("admin").is_success
    assert "lists nothing" in restorer.notes


@pytest.mark.sqlite_only
def test_alerts_go_nowhere_that_they_had_stopped_going(site, book, restorer):
    other = site.create_book(slug="other")
    with site.db.write() as tx:
        admin = users.named(tx, "admin")
        emails.add(tx, admin, book.row(), "gone@example.org stays@example.org")
        for each in (book, other):
            webhooks.configure(tx, admin, each.row(), "https://example.org/hook")
    restorer.back_up()
    old_secrets = site.rows(Webhook.secret)
    with site.db.write() as tx:
        emails.remove(tx, admin, book.row(), "gone@example.org")
        webhooks.configure(tx, admin, book.row(), "")
        webhooks.renew_secret(tx, admin, other.row())

    new = restorer.restore()

    assert new.rows(AlertRecipient.address) == ["stays@example.org"]
    [(book_id, secret)] = new.rows(Webhook.book_id, Webhook.secret)
    assert (book_id, secret in old_secrets) == (other.row().id, False)
    assert b"example.org" not in ledger_of(site).read_bytes()


def test_an_erased_subject_stays_erased_and_its_model_is_replaced(site, book, restorer):
    enter_others(book)
    enter(book, SUBJECT.upper(), verdict=50)
    enter(book, "Ann", 6, note=f"A cousin of {SUBJECT}")
    train_here(book)
    restorer.back_up()
    erase(book, SUBJECT)

    new = restorer.restore()

    assert not found_in(new.db, SUBJECT, SUBJECT.upper())
    assert {"ph": 6, "patient": "Ann", "note": "A cousin of [erased]"} in new.rows(Revision.values)
    assert sorted(new.rows(Run.id, Run.erasure_id)) == [(1, 1), (2, None)]
    assert "1 subject" in restorer.notes
    assert b"zebedee" not in ledger_of(site).read_bytes().lower()


@pytest.mark.sqlite_only
def test_a_subject_is_found_where_the_backup_does_not_have_it_as_one(site, book, restorer):
    misnamed = enter(book, "Typo")
    enter(book, "Ann", 6, note=f"Bring {SUBJECT}, next time")
    upload(site, "list.csv", f"patient,ph\n{SUBJECT},5\n")
    restorer.back_up()
    book.admin.correct(misnamed, {"ph": PH, "patient": SUBJECT})
    erase(book, SUBJECT)

    new = restorer.restore()

    assert not found_in(new.db, SUBJECT, PH, "Typo")
    assert [values["patient"] for values in new.rows(Revision.values)] == ["Ann"]


def test_a_record_that_was_corrected_away_from_the_subject_survives(site, book, restorer):
    enter(book)
    misnamed = enter(book, ph=6, verdict=50, sample="S-77", note="Zebedee's own words")
    restorer.back_up()
    book.admin.correct(misnamed, {"ph": 6, "patient": "Ann", "sample": "S-77"})
    erase(book, SUBJECT)

    new = restorer.restore()

    assert not found_in(new.db, SUBJECT, PH, "own words")
    kept = Book(new, "soil").admin.record(misnamed)
    assert kept["values"] == {"ph": 6, "sample": "S-77"}
    assert "Corrected to another subject after the backup: 1 record" in restorer.notes


@pytest.mark.sqlite_only
def test_a_subject_that_was_parted_from_the_erased_one_survives(site, book, restorer):
    enter(book)
    enter(book, "Ann", 6)
    with site.db.write() as tx:
        editing.merge(tx, None, book.row(), "Ann", SUBJECT)
    restorer.back_up()
    with site.db.write() as tx:
        editing.unmerge(tx, None, book.row(), "Ann")
    erase(book, SUBJECT)

    assert restorer.restore().rows(Revision.values) == [{"ph": 6, "patient": "Ann"}]


@pytest.mark.sqlite_only
def test_a_subject_that_came_back_is_not_erased_again_even_after_a_trial_restore(
    site, book, restorer, monkeypatch
):
    monkeypatch.setenv("TASKBOOK_BACKUP_FOLDER", str(site.db.settings.backup_folder))
    enter(book)
    restorer.back_up("before.zip")
    erase(book, SUBJECT)
    enter(book, ph=5)
    restorer.back_up("after.zip")
    lines = ledger_of(site).read_bytes()

    assert restorer.restore("before.zip").rows(Revision.values) == []
    assert restorer.restore("after.zip").rows(Revision.values) == [{"ph": 5, "patient": SUBJECT}]
    assert ledger_of(site).read_bytes() == lines


@pytest.mark.sqlite_only
def test_a_terminal_is_told_to_send_again_only_what_still_stands(site, book, restorer):
    terminal = book.terminal()
    records = [new_record({"ph": 5, "patient": name}) for name in ("Early", "Late", SUBJECT)]
    terminal.submit(records[0])
    restorer.back_up()
    terminal.submit(*records[1:])
    erase(book, SUBJECT)
    _, late, erased = ids = [record["id"] for record in records]

    again = restorer.restore().api(terminal.token, book.path)

    told = again.call("POST", "/contact/copies", {"records": ids})
    assert (told["lacking"], told["gone"]) == ([late], [erased])


@pytest.mark.sqlite_only
def test_a_missing_or_damaged_ledger_is_told_of(site, book, restorer):
    book.member("leaver")
    restorer.back_up()
    with ledger_of(site).open("ab") as file:
        file.write(b"\x00\x00\n")
    book.admin.call("DELETE", "/members/leaver")

    assert restorer.restore().rows(Member.user_id) == []
    assert "1 line of the ledger could not be read" in restorer.notes

    shutil.rmtree(site.db.settings.backup_folder)
    restorer.restore()
    assert restorer.notes == replaying.NO_LEDGER


def test_a_deleted_book_comes_back_for_the_servers_admins_alone(site, book, restorer):
    terminal, expert = book.terminal(), book.member("ann")
    restorer.back_up()
    admin = site.visitor("admin")
    admin.submit("/books/soil/settings/book/archive", archived=True)
    admin.submit("/books/soil/settings/book/delete", short_name="soil")

    new = restorer.restore()

    assert "was deleted after the backup" in restorer.notes
    assert new.api(expert.token).get("/books/soil").status_code in (403, 404)
    assert not is_let_in(new, terminal)
    assert "soil" in new.visitor("admin").get("/?archived=true").text


def test_an_erasure_names_the_backup_that_the_server_was_restored_from(book, restorer):
    enter(book)
    restorer.back_up()
    erase(book, SUBJECT)

    new = restorer.restore()

    remains = new.visitor("admin").read("/books/soil/records/erasure")
    assert str(restorer.folder / "all.zip") in remains
