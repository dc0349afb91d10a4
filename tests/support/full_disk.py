"""A database that takes no write at all."""

import resource
from contextlib import contextmanager

from sqlalchemy import text

from taskbook.tables import Base


@contextmanager
def no_room(db, server):
    """Let the server's process write to no file, and PostgreSQL to no table."""
    before = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    _on_postgresql(
        db,
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql "
        "AS 'BEGIN RAISE disk_full; END'",
        *(
            f"CREATE TRIGGER no_room BEFORE INSERT OR UPDATE OR DELETE ON {name} "
            "EXECUTE FUNCTION no_room()"
            for name in Base.metadata.tables
        ),
    )
    yield
    _on_postgresql(
        db,
        "CREATE OR REPLACE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql "
        "AS 'BEGIN RETURN NULL; END'",
    )
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, before)


def _on_postgresql(db, *statements):
    if db.settings.database_url:
        with db.write() as tx:
            tx.execute(text(";".join(statements)))
