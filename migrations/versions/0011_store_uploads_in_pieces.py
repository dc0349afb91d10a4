"""Keep uploads and snapshots in pieces, and let imports be finished in slices."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

TIME = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(sa.dialects.postgresql.JSONB(), "postgresql")
PIECE_BYTES = 64 * 1024

VALUES = sa.table(
    "large_values",
    *map(sa.column, ("id", "book_id", "state", "size")),
    sa.column("written_at", TIME),
)
PIECES = sa.table(
    "pieces", sa.column("value_id"), sa.column("start"), sa.column("data", sa.LargeBinary)
)


def upgrade() -> None:
    _track_endings()
    _move_uploads()
    _move_snapshots()
    _move_subject_lists()


def _track_endings() -> None:
    _add_value_column("imports", "journal_id")
    op.add_column("imports", sa.Column("steps_done", SERIAL, nullable=False, server_default="0"))
    op.add_column("imports", sa.Column("compared_at", TIME))
    op.add_column("imports", sa.Column("worked_at", TIME))
    op.add_column("imports", sa.Column("undo", JSON))
    op.add_column("imports", sa.Column("settling", JSON))


def _move_uploads() -> None:
    _add_value_column("imports", "upload_id")
    op.add_column("imports", sa.Column("is_zip", sa.Boolean()))
    for [import_id] in _rows("SELECT id FROM imports WHERE data IS NOT NULL ORDER BY id"):
        [[data]] = _rows("SELECT data FROM imports WHERE id = :id", id=import_id)
        parts = "SELECT position FROM upload_parts WHERE import_id = :id ORDER BY position"
        positions = [position for [position] in _rows(parts, id=import_id)]
        value_id = _store(_parts(import_id, positions) if positions else [data], None)
        moved = sa.text("UPDATE imports SET upload_id = :value, is_zip = :is_zip WHERE id = :id")
        op.execute(moved.bindparams(value=value_id, is_zip=bool(positions), id=import_id))
    op.drop_table("upload_parts")
    op.execute("ALTER TABLE imports DROP COLUMN data")


def _parts(import_id: int, positions: list[int]) -> Iterator[bytes]:
    part = "SELECT data FROM upload_parts WHERE import_id = :id AND position = :position"
    for position in positions:
        yield _rows(part, id=import_id, position=position)[0][0]


def _move_snapshots() -> None:
    moved = []
    listed = "SELECT id, book_id, contents FROM import_snapshots JOIN imports ON id = import_id"
    for import_id, book_id, contents in _rows(f"{listed} ORDER BY id"):
        packed = 'SELECT "rows", cells FROM import_snapshots WHERE import_id = :id'
        rows_id, cells_id = (_store([data], book_id) for data in _rows(packed, id=import_id)[0])
        moved.append(
            {"import_id": import_id, "contents": contents, "rows_id": rows_id, "cells_id": cells_id}
        )
    op.drop_table("import_snapshots")
    table = op.create_table(
        "import_snapshots",
        sa.Column("import_id", SERIAL, nullable=False),
        sa.Column("contents", sa.String(16), nullable=False),
        sa.Column("rows_id", SERIAL, nullable=False),
        sa.Column("cells_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], "fk_import_snapshots_import_id"),
        sa.ForeignKeyConstraint(["rows_id"], ["large_values.id"], "fk_import_snapshots_rows_id"),
        sa.ForeignKeyConstraint(["cells_id"], ["large_values.id"], "fk_import_snapshots_cells_id"),
        sa.PrimaryKeyConstraint("import_id", name="pk_import_snapshots"),
    )
    op.bulk_insert(table, moved)


def _move_subject_lists() -> None:
    moved = [
        {"book_id": book_id, "file_id": _store([data], book_id)}
        for book_id, data in _rows("SELECT book_id, data FROM subject_lists ORDER BY book_id")
    ]
    op.drop_table("subject_lists")
    table = op.create_table(
        "subject_lists",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("file_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_subject_lists_book_id"),
        sa.ForeignKeyConstraint(["file_id"], ["large_values.id"], "fk_subject_lists_file_id"),
        sa.PrimaryKeyConstraint("book_id", name="pk_subject_lists"),
    )
    op.bulk_insert(table, moved)
    op.create_table(
        "subject_journals",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("steps_id", SERIAL, nullable=False),
        sa.Column("steps_done", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_subject_journals_book_id"),
        sa.ForeignKeyConstraint(["steps_id"], ["large_values.id"], "fk_subject_journals_steps_id"),
        sa.PrimaryKeyConstraint("book_id", name="pk_subject_journals"),
    )


def _add_value_column(table: str, name: str) -> None:
    """Add a column that names a large value. Alembic would copy SQLite's whole table for that."""
    serial = SERIAL.compile(op.get_bind().dialect)
    key = f"CONSTRAINT fk_{table}_{name} REFERENCES large_values (id)"
    op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {serial} {key}")


def _rows(query: str, **parameters: int) -> list[sa.Row[tuple[object, ...]]]:
    return list(op.get_bind().execute(sa.text(query), parameters))


def _store(parts: Iterable[bytes], book_id: int | None) -> int:
    """Store the parts as one large value, and return its id."""
    execute = op.get_bind().execute
    new = VALUES.insert().values(book_id=book_id, state="kept", size=0)
    value_id: int = execute(
        new.values(written_at=datetime.now(UTC)).returning(VALUES.c.id)
    ).scalar_one()
    size = 0
    for part in parts:
        for start in range(0, len(part), PIECE_BYTES):
            data = part[start : start + PIECE_BYTES]
            execute(PIECES.insert(), {"value_id": value_id, "start": size + start, "data": data})
        size += len(part)
    execute(VALUES.update().where(VALUES.c.id == value_id).values(size=size))
    return value_id
