"""Connections, migrations, and everything in which SQLite and PostgreSQL differ."""

from taskbook.db.bulk import (
    UNSYNCHRONISED,
    Columns,
    columns_like,
    columns_of,
    insert_many,
    reserve_ids,
    slices,
    update_many,
)
from taskbook.db.database import SQLITE_FILE, Database, after_commit, settings_of
from taskbook.db.full_disk import keep_reserve, refuses_writes
from taskbook.db.side_writes import incidental, postpone, write_or_postpone
from taskbook.db.sql import (
    among,
    contains,
    in_byte_order,
    is_sqlite,
    json_member,
    json_scalar,
    lock,
    one_of,
    size_in_bytes,
    time_as_text,
    unix_time,
    upsert,
)
from taskbook.db.views import drop_view, replace_view
from taskbook.tables.types import dump_json

__all__ = [
    "SQLITE_FILE",
    "UNSYNCHRONISED",
    "Columns",
    "Database",
    "after_commit",
    "among",
    "columns_like",
    "columns_of",
    "contains",
    "drop_view",
    "dump_json",
    "in_byte_order",
    "incidental",
    "insert_many",
    "is_sqlite",
    "json_member",
    "json_scalar",
    "keep_reserve",
    "lock",
    "one_of",
    "postpone",
    "refuses_writes",
    "replace_view",
    "reserve_ids",
    "settings_of",
    "size_in_bytes",
    "slices",
    "time_as_text",
    "unix_time",
    "update_many",
    "upsert",
    "write_or_postpone",
]
