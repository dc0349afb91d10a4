from datetime import timedelta

from sqlalchemy import select, update

from taskbook import clock
from taskbook.services.admin import status
from taskbook.tables import Base


def contents(db):
    """Return every row of every table, in order, by the table's name."""
    with db.read() as tx:
        return {
            name: tx.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in Base.metadata.tables.items()
        }


def differing_tables(first, second):
    """Name the tables in which two `contents` differ, but for what a restore or migration sets."""
    made_anew = {"jobs": "ready_at", "large_values": "written_at", "terminals": "recheck"}

    def comparable(name, rows):
        return [row._asdict() | {made_anew.get(name): None} for row in rows]

    return [
        name for name in first if comparable(name, first[name]) != comparable(name, second[name])
    ]


def backdate(db, table, **age):
    """Make every row of a table as old as this."""
    with db.write() as tx:
        tx.execute(update(table).values(created_at=clock.now() - timedelta(**age)))


def status_of(db):
    with db.read() as tx:
        return status.of_server(tx, db.settings)
