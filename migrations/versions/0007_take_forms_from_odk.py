"""Take forms from ODK."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0007"
down_revision = "0006"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _keep_forms()
    _keep_form_imports()
    _keep_sent_forms()
    _keep_subjects()


def _keep_form_imports() -> None:
    op.create_table(
        "form_imports",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("limitations", sa.JSON().with_variant(JSONB(), "postgresql"), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_form_imports_book_id"),
        sa.PrimaryKeyConstraint("book_id", "version", name="pk_form_imports"),
    )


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


def _keep_subjects() -> None:
    document = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")

    def create(table: str, key: list[str], *columns: sa.schema.SchemaItem) -> None:
        op.create_table(
            table,
            sa.Column("book_id", SERIAL, nullable=False),
            *columns,
            sa.ForeignKeyConstraint(["book_id"], ["books.id"], f"fk_{table}_book_id"),
            sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        )

    create(
        "registers",
        ["book_id"],
        sa.Column("sharing", document, nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("unmarked_erasures", SERIAL, nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("serial", SERIAL, nullable=False),
        sa.Column("shared_count", SERIAL),
        sa.Column("shared_version", SERIAL),
        sa.Column("shared_at", TIME),
    )
    create(
        "subjects",
        ["id"],
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("display_name", sa.Text(), nullable=False),
        sa.Column("document", document, nullable=False),
        sa.Column("listing", sa.String(16), nullable=False),
        sa.Column("merged_into", sa.Text()),
        sa.UniqueConstraint("book_id", "folded_name", name="uq_subjects_book_id_folded_name"),
    )
    create(
        "shared_subjects",
        ["id"],
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("subject_id", SERIAL, nullable=False),
        sa.Column("serial", SERIAL, nullable=False),
        sa.Column("entry", document, nullable=False),
    )
    op.create_index("ix_shared_subjects_book_id_serial", "shared_subjects", ["book_id", "serial"])
    create("subject_lists", ["book_id"], sa.Column("data", sa.LargeBinary(), nullable=False))
    create("erased_subjects", ["book_id", "digest"], sa.Column("digest", sa.Text(), nullable=False))


def _keep_sent_forms() -> None:
    op.create_table(
        "sent_forms",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("instance", sa.Uuid(), nullable=False),
        sa.Column("xml", sa.LargeBinary(), nullable=True),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("revision", SERIAL, nullable=True),
        sa.Column("conflicted", sa.Boolean(), nullable=False),
        sa.Column("photos", sa.JSON().with_variant(JSONB(), "postgresql"), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_sent_forms_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_sent_forms"),
        sa.UniqueConstraint("record_id", "digest", name="uq_sent_forms_record_id_digest"),
    )
    op.create_table(
        "form_edits",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("instance", sa.Uuid(), nullable=False),
        sa.Column("record_uuid", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_form_edits_book_id"),
        sa.PrimaryKeyConstraint("book_id", "instance", name="pk_form_edits"),
    )
    op.create_table(
        "flags",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("values_left", SERIAL, nullable=True),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_flags_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_flags"),
    )
    op.create_index("ix_flags_record_id", "flags", ["record_id"])
