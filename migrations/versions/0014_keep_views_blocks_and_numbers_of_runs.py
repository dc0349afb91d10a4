"""Store saved views, summaries of blocks of records, runs' numbers, and books that are put away."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0014"
down_revision = "0013"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DOCUMENT = sa.JSON().with_variant(JSONB(), "postgresql")


def upgrade() -> None:
    op.add_column("books", sa.Column("archived_at", sa.DateTime(timezone=True)))
    op.add_column("books", sa.Column("deleted_at", sa.DateTime(timezone=True)))
    op.add_column("records", sa.Column("was_excluded", sa.Boolean()))
    op.add_column("runs", sa.Column("number", SERIAL, nullable=False, server_default="0"))
    # Alerts and people's notes know these runs by their ids.
    op.execute("UPDATE runs SET number = id")
    op.execute("DELETE FROM analyses WHERE kind IN ('tally', 'live', 'series')")
    renames = sa.text("renamed IS NOT NULL")
    op.create_index(
        "ix_revisions_renamed",
        "revisions",
        ["record_id"],
        sqlite_where=renames,
        postgresql_where=renames,
    )
    _keep_views()
    _keep_blocks()


def _keep_views() -> None:
    op.create_table(
        "saved_views",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("query", DOCUMENT, nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_saved_views_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_saved_views_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_saved_views"),
        sa.UniqueConstraint(
            "book_id", "user_id", "name", name="uq_saved_views_book_id_user_id_name"
        ),
    )


def _keep_blocks() -> None:
    op.create_table(
        "record_blocks",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("changes", SERIAL, nullable=False),
        sa.Column("version", SERIAL),
        sa.Column("extremes", DOCUMENT),
        sa.Column("terms", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_record_blocks_book_id"),
        sa.PrimaryKeyConstraint("book_id", "number", name="pk_record_blocks"),
    )
    op.execute(
        """
        INSERT INTO record_blocks (book_id, number, changes)
        SELECT DISTINCT book_id, id / 256, 0 FROM records
        """
    )
