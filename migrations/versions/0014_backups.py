"""Send backups off the machine, encrypted for a recovery key."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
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
