"""Track workers and backups, describe tokens and sign-ins, and sample large datasets."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "workers",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", SERIAL, nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.Column("trains_on", sa.Text(), nullable=False),
        sa.Column("trouble", sa.Text(), nullable=True),
        sa.Column("backup_hours", sa.Double(), nullable=False),
        sa.Column("backup_bytes_free", SERIAL, nullable=True),
        sa.PrimaryKeyConstraint("host", "pid", name="pk_workers"),
    )
    op.create_table(
        "backups",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("rotated", sa.Boolean(), nullable=False),
        sa.Column("size", SERIAL, nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_backups"),
    )
    op.add_column("sign_ins", sa.Column("browser", sa.Text()))
    op.add_column("sign_ins", sa.Column("address", sa.Text()))
    op.add_column("tokens", sa.Column("purpose", sa.Text()))
    op.add_column("tokens", sa.Column("used_at", TIME))
    op.create_table(
        "dataset_samples",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["datasets.run_id"], name="fk_dataset_samples_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_dataset_samples"),
    )
    doubtful = sa.text("timed = false AND device_time IS NOT NULL")
    op.create_index(
        "ix_records_doubtful",
        "records",
        ["book_id", "terminal_id"],
        sqlite_where=doubtful,
        postgresql_where=doubtful,
    )
