"""Learn from photos."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _keep_features()


def _keep_features() -> None:
    op.create_table(
        "photo_features",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_photo_features_book_id"),
        sa.PrimaryKeyConstraint("book_id", "encoder", "digest", name="pk_photo_features"),
    )
