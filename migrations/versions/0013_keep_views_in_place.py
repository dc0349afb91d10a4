"""Note the version at which each book's SQL view was laid out, so that its columns stay put."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("books", sa.Column("view_version", SERIAL, nullable=False, server_default="1"))
    # Until now, each version laid its view out afresh.
    op.execute("UPDATE books SET view_version = version")
