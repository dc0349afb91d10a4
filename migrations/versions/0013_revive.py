"""Keep a ledger of what was revoked or erased, and let an erasure go on after a kill."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0013"
down_revision = "0012"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(JSONB(), "postgresql")


def upgrade() -> None:
    op.create_table(
        "ledger",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("uuid", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("state", JSON, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_ledger"),
    )
    op.create_index("ix_ledger_key", "ledger", ["key"])
    op.create_index("ix_ledger_at", "ledger", ["at"])
    op.create_table(
        "erasure_intents",
        sa.Column("erasure_id", SERIAL, nullable=False),
        sa.Column("document", JSON, nullable=False),
        sa.Column("touched_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["erasure_id"], ["erasures.id"], "fk_erasure_intents_erasure_id"),
        sa.PrimaryKeyConstraint("erasure_id", name="pk_erasure_intents"),
    )
    op.add_column("terminals", sa.Column("recheck", sa.Text()))
