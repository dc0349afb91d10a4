"""Connections, migrations, and everything in which SQLite and PostgreSQL differ."""

from taskbook.db.bulk import (
    bulk_insert,
    converter,
    copy_tables,
    insert_new,
    insert_rows,
    reserve_ids,
    slices,
)
from taskbook.db.database import SQLITE_FILE, Database
from taskbook.db.engines import dump_json
from taskbook.db.sql import (
    contains,
    json_member,
    json_scalar,
    lock,
    replace_view,
    size_in_bytes,
    unix_time,
    upsert,
)

__all__ = [
    "SQLITE_FILE",
    "Database",
    "bulk_insert",
    "contains",
    "converter",
    "copy_tables",
    "dump_json",
    "insert_new",
    "insert_rows",
    "json_member",
    "json_scalar",
    "lock",
    "replace_view",
    "reserve_ids",
    "size_in_bytes",
    "slices",
    "unix_time",
    "upsert",
]
