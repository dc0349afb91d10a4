"""Store how far a job has come, and the changes that are on their way through a book."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0009"
down_revision = "0008"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("done", SERIAL))
    op.add_column("jobs", sa.Column("total", SERIAL))
    op.add_column("jobs", sa.Column("outages", SERIAL, nullable=False, server_default="0"))
    _keep_reworks()


def _keep_reworks() -> None:
    """Experts' weights that had not reached every verdict yet become the first reworks."""
    op.create_table(
        "reworks",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("settings", sa.JSON().with_variant(JSONB(), "postgresql"), nullable=True),
        sa.Column("newest_id", SERIAL, nullable=False),
        sa.Column("after_id", SERIAL, nullable=False),
        sa.Column("done", SERIAL, nullable=False),
        sa.Column("total", SERIAL, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_reworks_book_id"),
        sa.PrimaryKeyConstraint("id", name="pk_reworks"),
    )
    op.execute(
        """
        INSERT INTO reworks (book_id, kind, created_at, newest_id, after_id, done)
        SELECT id, 'weights', created_at, 0, 0, 0 FROM books
        WHERE id IN (SELECT book_id FROM expert_weights WHERE NOT applied)
        """
    )
    op.drop_column("expert_weights", "applied")
