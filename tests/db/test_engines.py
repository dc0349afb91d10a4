import os
import re
import subprocess

import pytest
from sqlalchemy import select, text

from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.services.accounts import users
from taskbook.settings import Settings
from taskbook.tables import Role, User


@pytest.mark.sqlite_only
def test_commits_and_checkpoints_ask_for_the_sync_that_macos_needs(db):
    with db.write() as tx:
        assert tx.scalar(text("PRAGMA fullfsync")) == 1
        assert tx.scalar(text("PRAGMA checkpoint_fullfsync")) == 1


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused_with_commands_that_mend_it(postgres, encoding):
    environment = os.environ | {
        "PATH": f"{postgres.binaries}:{os.environ['PATH']}",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres.port),
        "PGUSER": "test",
    }
    name = encoding.lower()
    url = f"postgresql://test@127.0.0.1:{postgres.port}/{name}"

    def run(command):
        subprocess.run(command, shell=True, check=True, env=environment, capture_output=True)

    run(f"createdb -T template0 -E {encoding} {name} && psql {name} -c 'CREATE TABLE kept ()'")

    with pytest.raises(WrongState, match=f"has the encoding {encoding}") as refusal:
        Database.open(Settings(database_url=url))
    run(" && ".join(re.findall("^  (.*)", str(refusal.value), re.MULTILINE)))

    mended = Database(Settings(database_url=f"{url}_utf8"))
    with mended.read() as tx:
        assert tx.scalar(text("SELECT count(*) FROM kept")) == 0
    mended.close()


@pytest.mark.postgresql_only
def test_the_environment_cannot_change_how_text_is_sent(db, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "SQL_ASCII")
    db.close()

    with db.write() as tx:
        users.add(tx, None, "юля", Role.EXPERT, None)
        assert tx.scalar(select(User.name)) == "юля"
