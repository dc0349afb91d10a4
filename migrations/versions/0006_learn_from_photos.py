"""Learn from photos."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _keep_features()
    _hold_asked_photos()
    _track_reading()
    _import_photos()


def _keep_features() -> None:
    op.create_table(
        "photo_features",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("features", sa.LargeBinary()),
        sa.Column("asked_at", TIME),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_photo_features_book_id"),
        sa.PrimaryKeyConstraint("book_id", "encoder", "digest", name="pk_photo_features"),
    )
    is_asked = sa.text("asked_at IS NOT NULL")
    op.create_index(
        "ix_photo_features_asked",
        "photo_features",
        ["asked_at"],
        sqlite_where=is_asked,
        postgresql_where=is_asked,
    )


def _track_reading() -> None:
    op.create_table(
        "unread_photos",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_unread_photos_book_id"),
        sa.ForeignKeyConstraint(
            ["record_id", "digest"],
            ["photos.record_id", "photos.digest"],
            "fk_unread_photos_record_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("record_id", "digest", name="pk_unread_photos"),
    )
    op.create_index("ix_unread_photos_book_id_record_id", "unread_photos", ["book_id", "record_id"])
    op.create_table(
        "photo_readings",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("listed_for", sa.Text(), nullable=False),
        sa.Column("done", SERIAL, nullable=False),
        sa.Column("remaining", SERIAL, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("downloaded", sa.Double()),
        sa.Column("trouble", sa.Text()),
        sa.Column("failures", SERIAL, nullable=False),
        sa.Column("retry_at", TIME),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_photo_readings_book_id"),
        sa.PrimaryKeyConstraint("book_id", name="pk_photo_readings"),
    )
    op.create_table(
        "asked_photos",
        sa.Column("uuid", sa.Uuid(), nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("request", sa.LargeBinary()),
        sa.Column("result", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_asked_photos_book_id"),
        sa.PrimaryKeyConstraint("uuid", name="pk_asked_photos"),
    )


def _import_photos() -> None:
    op.create_table(
        "photo_origins",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("file_digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id", "digest"],
            ["photos.record_id", "photos.digest"],
            "fk_photo_origins_record_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("record_id", "digest", name="pk_photo_origins"),
    )
    op.create_table(
        "upload_parts",
        sa.Column("import_id", SERIAL, nullable=False),
        sa.Column("position", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], "fk_upload_parts_import_id"),
        sa.PrimaryKeyConstraint("import_id", "position", name="pk_upload_parts"),
    )


def _hold_asked_photos() -> None:
    op.create_table(
        "held_photos",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("held_at", TIME, nullable=False),
        sa.Column("read_for", SERIAL),
        sa.Column("reading", sa.LargeBinary()),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_held_photos_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_held_photos_user_id"),
        sa.PrimaryKeyConstraint("book_id", "user_id", "digest", name="pk_held_photos"),
    )
