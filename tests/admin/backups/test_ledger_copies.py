"""The ledger leaves the machine too, so that a restore on a new one revives nothing."""

import shutil

import pytest

from taskbook.errors import Invalid
from taskbook.services.accounts import users
from taskbook.services.admin.backups import copying, encryption, ledger_copies
from taskbook.services.admin.backups.storage import Storage
from taskbook.tables import User
from tests.admin.backups.support import back_up, configure, give_new_key, rows_in, work

pytestmark = pytest.mark.sqlite_only


def disable(site, name):
    with site.db.write() as tx:
        users.set_disabled(tx, users.named(tx, "admin"), name, True)


def test_a_user_disabled_after_the_last_copy_stays_so_on_a_new_machine(
    site, book, bucket, key, new_machine
):
    configure(site, **bucket)
    book.member("leaver")
    back_up(site.db)
    disable(site, "leaver")
    work(site.db)
    shutil.rmtree(site.db.settings.backup_folder)
    settings = new_machine.model_copy(update=bucket)

    copying.restore(settings, bucket["backup_remote"], encryption.keys_in(key))

    assert sorted(rows_in(settings, User.disabled)) == [False, True]
    names = Storage(settings, bucket["backup_remote"]).names()
    assert sorted(name.partition("-")[0] for name in names) == ["ledger", "taskbook"]


def test_a_downloaded_ledger_is_replayed_with_the_key_of_an_older_download(
    site, book, key, new_machine, tmp_path
):
    book.member("leaver")
    back_up(site.db)
    admin = site.visitor("admin")
    (backup := tmp_path / "all.age").write_bytes(admin.get("/status/backups/1").content)
    give_new_key(site, replace="on")
    disable(site, "leaver")
    download = admin.get("/status/ledger")
    ledger = tmp_path / download.headers["Content-Disposition"].split('"')[1]
    shutil.rmtree(site.db.settings.backup_folder)

    ledger.write_bytes(download.content[:-1])
    with pytest.raises(Invalid, match="cut short"):
        copying.restore(new_machine, backup, encryption.keys_in(key))
    ledger.write_bytes(download.content)
    copying.restore(new_machine, backup, encryption.keys_in(key))

    assert sorted(rows_in(new_machine, User.disabled)) == [False, True]


def test_a_ledger_that_knows_less_never_replaces_one_that_knows_more(new_machine, tmp_path):
    (place := tmp_path / "mounted").mkdir()
    [key] = encryption.keys_in(encryption.new_key_file()[1])
    path = tmp_path / "ledger-0a1b2c3d4e5f.jsonl"

    for lines in (b"a\n", b"a\nb\n", b"a\n", b"a\nc\nd\n"):
        path.write_bytes(lines)
        ledger_copies.send(Storage(new_machine, str(place)), path, [str(key.to_public())])

    kept = {ledger_copies.name_for(path.stem, lines) for lines in (b"a\nb\n", b"a\nc\nd\n")}
    assert {copy.name for copy in place.iterdir()} == kept
