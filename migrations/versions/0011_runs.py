"""Store large values in pieces."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

TIME = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _keep_pieces()


def _keep_pieces() -> None:
    op.create_table(
        "large_values",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=True),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("size", SERIAL, nullable=False),
        sa.Column("written_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_large_values_book_id"),
        sa.PrimaryKeyConstraint("id", name="pk_large_values"),
        sqlite_autoincrement=True,
    )
    loose = sa.text("state <> 'kept'")
    op.create_index(
        "ix_large_values_loose",
        "large_values",
        ["state"],
        sqlite_where=loose,
        postgresql_where=loose,
    )
    op.create_table(
        "pieces",
        sa.Column("value_id", SERIAL, nullable=False),
        sa.Column("start", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["value_id"], ["large_values.id"], "fk_pieces_value_id"),
        sa.PrimaryKeyConstraint("value_id", "start", name="pk_pieces"),
    )
