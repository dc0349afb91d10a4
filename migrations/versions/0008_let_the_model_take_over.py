"""Let the model take over, and send alerts by email."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _forget_outlooks()
    _keep_held_answers()


def _keep_held_answers() -> None:
    op.create_table(
        "held_answers",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], "fk_held_answers_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_held_answers"),
    )


def _forget_outlooks() -> None:
    """Their shape has changed. They are only a cache, which the worker fills again."""
    op.execute("DELETE FROM analyses WHERE kind = 'progress'")
