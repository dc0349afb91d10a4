"""Which format a database has, and bringing it up to date."""

from importlib.resources import files

from sqlalchemy import column, inspect, select, table
from sqlalchemy.orm import Session

from taskbook.db.sql import lock
from taskbook.errors import WrongState

# The newest migration. Knowing it spares most starts Alembic, and a write.
REVISION = "0014"


def revision(tx: Session) -> str | None:
    """Return the last migration that has been run, or None for an empty database."""
    if not inspect(tx.connection()).has_table("alembic_version"):
        return None
    return tx.scalar(select(column("version_num")).select_from(table("alembic_version")))


def upgrade(tx: Session) -> None:
    """Run the migrations that are due. Processes that start together take turns."""
    from alembic import command
    from alembic.config import Config

    lock(tx, "migrations")
    if (revision(tx) or "") > REVISION:
        raise WrongState(
            "A newer Taskbook wrote this database. Nothing was changed. Upgrade Taskbook."
        )
    config = Config(attributes={"connection": tx.connection()})
    config.set_main_option("script_location", str(files("taskbook.migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
