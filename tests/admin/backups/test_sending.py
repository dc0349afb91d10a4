"""Backups that are sent off the machine, and restored from there."""

import shutil
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from pydantic import SecretStr, ValidationError
from sqlalchemy import delete, update

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Invalid, Refusal
from taskbook.messages.audit import Action
from taskbook.messages.jobs import OwnMachine
from taskbook.messages.status import BackupNotSent, NoRecoveryKey
from taskbook.services.admin.backups import copy_names, copying, encryption, sending, storage
from taskbook.services.admin.backups.storage import Storage
from taskbook.services.jobs import queue, workers
from taskbook.settings import Settings
from taskbook.tables import AuditEvent, Backup, BackupRemote, Book, Job, Record
from tests.admin.backups.support import (
    ACCESS_KEY,
    SECRET_KEY,
    back_up,
    configure,
    give_new_key,
    problems,
    rows_in,
    work,
)
from tests.admin.erasure.support import SUBJECT, enter, patients_book
from tests.admin.support import contents, status_of
from tests.support.commands import Command
from tests.support.erasing import erase
from tests.support.site import free_port, new_record


def copies_in(folder):
    return copy_names.copies_among(path.name for path in folder.iterdir())


def test_a_new_machine_restores_from_the_bucket_with_only_the_key(
    site, terminal, bucket, key, taskbook, new_machine, tmp_path
):
    configure(site, **bucket)
    back_up(site.db)
    terminal.submit(new_record())
    back_up(site.db)
    command = Command(new_machine, tmp_path)
    for name, value in bucket.items():
        text = value.get_secret_value() if isinstance(value, SecretStr) else value
        command.environment[f"TASKBOOK_{name.upper()}"] = text

    done = command("restore", bucket["backup_remote"], stdin=key)

    assert len(rows_in(new_machine, Record.id)) == 1
    assert "until you give the recovery key" in done.stderr
    [known] = rows_in(new_machine, BackupRemote.copies)
    assert len(known.split()) == 2
    # The command has none of the worker's settings, as a web process has none.
    workers.report(site.db, OwnMachine(slots=1), None)
    assert f"UTC, {bucket['backup_remote']}/taskbook-" in taskbook("status").stdout
    stored = str(contents(site.db)) + site.visitor("admin").get("/status").text
    assert bucket["backup_remote"] in stored
    assert not any(secret in stored for secret in (ACCESS_KEY, SECRET_KEY, "AGE-SECRET"))


@pytest.mark.sqlite_only
def test_nothing_leaves_without_a_key_and_then_only_encrypted(site, book, mounted):
    back_up(site.db)
    assert list(mounted.iterdir()) == []
    assert problems(site.db) == [NoRecoveryKey()]

    give_new_key(site)
    work(site.db)

    assert len(copies_in(mounted)) == 1
    assert all(path.read_bytes().startswith(encryption.FILE_START) for path in mounted.iterdir())
    assert problems(site.db) == []


@pytest.mark.sqlite_only
def test_an_erasure_lists_the_copies_off_the_machine(site, mounted, key):
    enter(book := patients_book(site, slug="ward"))
    back_up(site.db)

    erase(book, SUBJECT)

    remains = site.visitor("admin").read("/books/ward/records/erasure")
    assert f"{mounted}/{copies_in(mounted)[0].name}" in remains


@pytest.mark.sqlite_only
def test_only_this_servers_oldest_copies_are_deleted(site, bucket, key):
    configure(site, **bucket, backups_kept=2)
    place = Storage(site.db.settings, bucket["backup_remote"])
    strangers = {"notes.txt", "taskbook-000000000000-000001-2001-01-01-000000-000000.zip.age"}
    for name in strangers:
        place.put(name, [b"theirs"])

    for _ in range(3):
        back_up(site.db)

    assert strangers < set(place.names())
    own = copy_names.copies_among(set(place.names()) - strangers)
    assert [copy.number for copy in own] == [2, 3]
    with pytest.raises(Invalid, match="Several servers"):
        copying.restore(site.db.settings, bucket["backup_remote"], encryption.keys_in(key))


@pytest.mark.sqlite_only
def test_a_copy_made_after_the_clock_was_set_back_is_the_newest(site, mounted, key, monkeypatch):
    configure(site, backups_kept=1)
    back_up(site.db)
    earlier = clock.now() - timedelta(days=30)
    monkeypatch.setattr(clock, "now", lambda: earlier)

    back_up(site.db)

    assert [copy.made_at for copy in copies_in(mounted)] == [earlier]


@pytest.mark.sqlite_only
def test_a_place_that_is_away_is_a_problem_until_it_has_the_newest(site, mounted, key, tmp_path):
    back_up(site.db)
    mounted.rename(tmp_path / "unmounted")
    back_up(site.db)
    back_up(site.db)
    [problem] = problems(site.db)
    assert isinstance(problem, BackupNotSent)
    assert str(problem) in site.visitor("admin").read("/status")
    assert site.rows(AuditEvent.action).count(Action.BACKUP_NOT_SENT) == 1
    (tmp_path / "unmounted").rename(mounted)
    queue.add_due(site.db)
    assert sending.JOB not in site.rows(Job.kind)

    with site.db.write() as tx:
        tx.execute(update(BackupRemote).values(tried_at=clock.now() - sending.RETRY_AFTER))
    work(site.db)

    first, *_, last = sorted(site.rows(Backup.created_at))
    assert [copy.made_at for copy in copies_in(mounted)] == [first, last]
    assert status_of(site.db).off_machine.last_copy.made_at == last
    assert problems(site.db) == []


@pytest.mark.sqlite_only
def test_a_job_killed_after_its_upload_leaves_no_second_copy_and_no_part(site, mounted, key):
    back_up(site.db)
    [copy] = copies_in(mounted)
    (part := mounted / f"{copy.name}#1").touch()
    with site.db.write() as tx:
        tx.execute(BackupRemote.__table__.delete())

    work(site.db)

    assert copies_in(mounted) == [copy]
    assert not part.exists()


@pytest.mark.sqlite_only
def test_a_worker_that_lacks_the_file_sends_one_of_its_own(site, mounted, key, tmp_path):
    back_up(site.db)
    shutil.rmtree(site.db.settings.backup_folder)
    (second := tmp_path / "second").mkdir()
    configure(site, backup_remote=str(second))

    work(site.db)

    assert len(copies_in(second)) == 1


@pytest.mark.sqlite_only
def test_after_a_change_of_key_the_newest_opens_with_the_new_one_and_older_with_theirs(
    site, mounted, key, new_machine, tmp_path
):
    back_up(site.db)
    back_up(site.db)
    new_key = give_new_key(site, replace="on")
    work(site.db)
    older = mounted / copies_in(mounted)[0].name
    elsewhere = Settings(data=tmp_path / "elsewhere", database_url=None)

    with pytest.raises(Invalid, match="does not open"):
        copying.restore(new_machine, mounted, encryption.keys_in(key))
    copying.restore(new_machine, mounted, encryption.keys_in(new_key))
    copying.restore(elsewhere, older, encryption.keys_in(key))

    assert rows_in(new_machine, Book.slug) == rows_in(elsewhere, Book.slug) == ["soil"]


@pytest.mark.sqlite_only
def test_a_trial_restore_leaves_the_real_servers_copies_alone(site, mounted, key, new_machine):
    back_up(site.db)
    before = sorted(mounted.iterdir())
    settings = new_machine.model_copy(update={"backup_remote": str(mounted), "backups_kept": 1})
    copying.restore(settings, mounted, encryption.keys_in(key))
    trial = Database(settings)
    with trial.write() as tx:
        tx.execute(delete(Job))  # In place of waiting for the old lease to lapse.

    back_up(trial)

    assert sorted(mounted.iterdir()) == before
    assert problems(trial) == [NoRecoveryKey()]
    trial.close()


def test_an_upload_that_breaks_off_leaves_no_file(bucket, tmp_path):
    def chunks():
        yield bytes(storage.PART_BYTES + 1)
        raise OSError(5, "Input/output error")

    for address in (bucket["backup_remote"], str(tmp_path)):
        place = Storage(Settings(**bucket), address)
        with pytest.raises(Refusal, match="Input/output error"):
            place.put("broken", chunks())
        assert place.names() == []


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(403)
        self.end_headers()
        self.wfile.write(f"<Code>InvalidAccessKeyId</Code><Id>{ACCESS_KEY}</Id>".encode())


def test_each_failure_of_a_bucket_is_named_with_no_secret(bucket, monkeypatch):
    def failure(**changes):
        settings = Settings(**bucket | changes)
        with pytest.raises(Refusal) as raised:
            Storage(settings, settings.backup_remote).names()
        assert ACCESS_KEY not in str(raised.value)
        return str(raised.value)

    monkeypatch.setattr(storage, "RETRIES", 0)
    assert "no such bucket" in failure(backup_remote="s3://missing")
    assert "needs TASKBOOK_BACKUP_S3_ACCESS_KEY" in failure(backup_s3_secret_key=None)
    assert "cannot be reached" in failure(backup_s3_endpoint=f"http://127.0.0.1:{free_port()}")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.handle_request, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        assert "refuses the access key" in failure(backup_s3_endpoint=endpoint)


@pytest.mark.parametrize(
    "setting",
    [
        {"backup_remote": "s3://me:hunter2@bucket/folder"},
        {"backup_remote": "sftp://me:hunter2@host/folder"},
        {"backup_remote": "hunter2/relative"},
        {"backup_s3_endpoint": "https://me:hunter2@s3.test"},
        {"backup_s3_secret_key": "hunter2\n"},
    ],
)
def test_a_bad_setting_is_refused_without_being_quoted(setting):
    with pytest.raises(ValidationError) as raised:
        Settings(**setting)

    assert "hunter2" not in str(raised.value)
