"""The recovery key, and backups that an admin downloads."""

import os
import threading
import tracemalloc
from datetime import timedelta
from pathlib import Path

import pyrage
import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.errors import Invalid
from taskbook.messages.audit import Action
from taskbook.messages.status import RecoveryKeyUnchecked
from taskbook.services.admin.backups import copying, encryption
from taskbook.tables import AuditEvent, Backup, Book, RecoveryKey
from tests.admin.backups.support import back_up, problems, rows_in
from tests.support.commands import Command
from tests.support.site import eventually, words

pytestmark = pytest.mark.sqlite_only


def test_a_download_is_audited_and_restores_with_the_key(site, key, new_machine, tmp_path):
    back_up(site.db)
    admin = site.visitor("admin")
    assert 'href="/status/backups/1"' in admin.get("/status").text

    (tmp_path / "all.age").write_bytes(encrypted := admin.get("/status/backups/1").content)

    [path] = site.rows(Backup.path)
    assert pyrage.decrypt(encrypted, encryption.keys_in(key)) == Path(path).read_bytes()
    assert Action.BACKUP_DOWNLOADED in site.rows(AuditEvent.action)
    taskbook = Command(new_machine, tmp_path)
    assert "Give its recovery key" in taskbook.refusal("restore", "all.age")
    (tmp_path / "key.txt").write_text(key, encoding="utf-16")
    taskbook("restore", "all.age", "--key", "key.txt")
    assert rows_in(new_machine, Book.slug) == ["soil"]


def test_a_wrong_key_and_a_cut_file_are_told_apart(site, key, new_machine, tmp_path):
    back_up(site.db)
    whole = site.visitor("admin").get("/status/backups/1").content
    path = tmp_path / "all.age"

    for data, text, cause in (
        (whole, encryption.new_key_file()[1], "does not open"),
        (whole[:-1], key, "cut short"),
        (whole[:40], key, "cut short"),
    ):
        path.write_bytes(data)
        with pytest.raises(Invalid, match=cause):
            copying.restore(new_machine, path, encryption.keys_in(text))
    assert not new_machine.data.exists()


def test_nothing_is_downloaded_without_a_key(site, book):
    back_up(site.db)
    admin = site.visitor("admin")
    admin.get("/status/recovery-key/new")  # Only giving it back shows that it was kept.

    assert "Set a recovery key first" in words(admin.get("/status/backups/1"))


def test_a_web_process_that_lacks_the_workers_folder_says_what_to_do(site, key):
    back_up(site.db)
    Path(site.rows(Backup.path)[0]).unlink()

    assert "mount its folder here" in words(site.visitor("admin").get("/status/backups/1"))
    assert Action.BACKUP_DOWNLOADED not in site.rows(AuditEvent.action)


def test_a_download_takes_flat_memory_and_ends_when_the_browser_goes(site, key):
    back_up(site.db)
    os.truncate(site.rows(Backup.path)[0], size := 200 * 10**6)
    admin = site.visitor("admin")

    def encrypting():
        return [thread for thread in threading.enumerate() if thread.name.startswith("encrypting")]

    tracemalloc.start()
    with admin.stream("GET", "/status/backups/1") as response:
        chunks = response.iter_raw(10**6)
        for _ in range(30):
            next(chunks)
        assert encrypting()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < size / 10
    eventually(lambda: not encrypting(), seconds=30)


def test_admins_are_asked_twice_a_year_to_show_that_they_have_the_key(site, key):
    admin = site.visitor("admin")
    with site.db.write() as tx:
        tx.execute(update(RecoveryKey).values(given_at=clock.now() - timedelta(days=181)))
    secret = key.splitlines()[-1]
    mistyped = secret[:-1] + ("Q" if secret[-1] != "Q" else "P")

    for wrong, cause in (
        (encryption.new_key_file()[1], "To change keys, tick the box"),
        (mistyped, "wrong character"),
        ("my password", "no recovery key"),
    ):
        refused = admin.submit("/status/recovery-key", key=wrong)
        assert cause in words(refused)
        assert wrong.splitlines()[-1] not in refused.text
    assert problems(site.db) == [RecoveryKeyUnchecked(days=180)]

    admin.submit("/status/recovery-key", key=f" {secret.lower()} ")
    assert problems(site.db) == []
