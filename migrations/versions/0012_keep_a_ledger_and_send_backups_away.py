"""Keep a ledger of what was revoked or erased, and send backups off the machine."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0012"
down_revision = "0011"

TIME = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(JSONB(), "postgresql")


def upgrade() -> None:
    _keep_ledger()
    _send_backups_away()


def _keep_ledger() -> None:
    op.create_table(
        "ledger",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("uuid", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("state", JSON, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_ledger"),
    )
    op.create_index("ix_ledger_key", "ledger", ["key"])
    op.create_index("ix_ledger_at", "ledger", ["at"])
    op.add_column("terminals", sa.Column("recheck", sa.Text()))
    for table, flag in (("sign_ins", "ended"), ("erasures", "in_pieces")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )


def _send_backups_away() -> None:
    op.add_column("workers", sa.Column("backup_remote", sa.Text()))
    op.create_table(
        "recovery_keys",
        sa.Column("public_key", sa.Text(), nullable=False),
        sa.Column("given_at", TIME),
        sa.PrimaryKeyConstraint("public_key", name="pk_recovery_keys"),
    )
    op.create_table(
        "backup_remotes",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("copies", sa.Text(), nullable=False),
        sa.Column("public_key", sa.Text()),
        sa.Column("tried", sa.Text()),
        sa.Column("tried_at", TIME),
        sa.Column("failure", sa.Text()),
        sa.PrimaryKeyConstraint("address", name="pk_backup_remotes"),
    )
