"""PostgreSQL is really restarted under a browser's import."""

from contextlib import closing

import pytest

from taskbook.db import Database
from taskbook.services.admin.backups import copying
from taskbook.settings import Settings
from taskbook.tables import Import, ImportStatus, Record
from tests.support.commands import Command
from tests.support.kept import NEWEST
from tests.support.site import Remote, eventually, free_port

ROWS = 30_000


@pytest.mark.long
def test_an_import_resumes_after_a_restart_of_postgresql(own_postgres, tmp_path):
    settings = Settings(data=tmp_path / "data", database_url=own_postgres.new_database())
    copying.restore(settings, NEWEST / "backup.zip")
    taskbook = Command(settings, tmp_path)
    taskbook.environment["TASKBOOK_BACKUP_HOURS"] = "0"
    port = free_port()
    rows = (f"{row % 997 / 100},{row % 89}" for row in range(ROWS))
    file = ("large.csv", "\n".join(["ph,yield", *rows]).encode())

    with (
        taskbook.running("serve", "--port", port) as server,
        closing(Database(settings)) as db,
        closing(Remote(db, f"http://127.0.0.1:{port}")) as site,
    ):
        server.printed("(is at)")
        book = site.create_book(slug="large")
        admin = site.visitor("admin")
        page = admin.submit("/books/large/records/imports", files={"file": file}).url.path
        eventually(lambda: ImportStatus.PREVIEWED in site.rows(Import.status))
        admin.submit(page, {"load": ""})
        eventually(lambda: any(site.rows(Import.staged)[-1:]))

        own_postgres.stop()
        db.close()
        own_postgres.start()

        eventually(lambda: site.rows(Import.status)[-1] is ImportStatus.FINISHED, seconds=120)
        assert book.counts() == (ROWS, ROWS)
        assert "staged" not in site.rows(Record.status)
