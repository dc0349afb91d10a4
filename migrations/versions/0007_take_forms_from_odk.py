"""Take forms from ODK."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _keep_forms()


def _keep_forms() -> None:
    op.create_table(
        "form_files",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_form_files_book_id"),
        sa.PrimaryKeyConstraint("book_id", "digest", name="pk_form_files"),
    )
    op.create_table(
        "xforms",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("form_id", sa.Text(), nullable=False),
        sa.Column("form_version", sa.Text(), nullable=False),
        sa.Column("xml", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_xforms_book_id"),
        sa.PrimaryKeyConstraint("book_id", "version", name="pk_xforms"),
    )
    op.create_table(
        "record_files",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_record_files_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", "name", name="pk_record_files"),
    )
