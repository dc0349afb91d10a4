"""Store how far a job has come."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("done", SERIAL))
    op.add_column("jobs", sa.Column("total", SERIAL))
