"""Carry replies between the field and the experts."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0005"
down_revision = "0004"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _reply_to_terminals()
    _remember_displaced_devices()
    _divide_the_queue()
    _keep_conversations()


def _divide_the_queue() -> None:
    op.create_table(
        "queue_filters",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("criteria", JSON, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_queue_filters_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_queue_filters_user_id"),
        sa.PrimaryKeyConstraint("book_id", "user_id", name="pk_queue_filters"),
    )
    op.create_table(
        "queue_parts",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("criteria", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("taken_back_at", TIME),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_queue_parts_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_queue_parts_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_queue_parts"),
    )
    op.create_index("ix_queue_parts_book_id", "queue_parts", ["book_id"])


def _keep_conversations() -> None:
    """Add the tables of a question's conversation. A reply that was seen is not new again."""
    op.add_column("questions", sa.Column("withdrawn_at", TIME))
    op.create_table(
        "question_remarks",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("submission", sa.Uuid()),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_question_remarks_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_question_remarks_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_question_remarks"),
    )
    op.create_index("ix_question_remarks_record_id", "question_remarks", ["record_id"])
    op.create_table(
        "question_bookmarks",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("last_label", SERIAL, nullable=False),
        sa.Column("last_remark", SERIAL, nullable=False),
        sa.Column("saw_withdrawal", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_question_bookmarks_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_question_bookmarks_user_id"),
        sa.PrimaryKeyConstraint("record_id", "user_id", name="pk_question_bookmarks"),
    )
    op.execute(
        """
        INSERT INTO question_bookmarks (record_id, user_id, last_label, last_remark, saw_withdrawal)
        SELECT questions.record_id, questions.user_id, max(labels.id), 0, false
        FROM questions JOIN labels ON labels.record_id = questions.record_id
        WHERE questions.seen GROUP BY questions.record_id, questions.user_id
        """
    )


def _reply_to_terminals() -> None:
    op.add_column("labels", sa.Column("to_operator", sa.Boolean()))
    op.add_column("records", sa.Column("changed_in", SERIAL))
    has_changed = sa.text("changed_in IS NOT NULL")
    op.create_index(
        "ix_records_changed",
        "records",
        ["terminal_id", "changed_in"],
        sqlite_where=has_changed,
        postgresql_where=has_changed,
    )
    op.create_table(
        "shown_answers",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("targets", JSON, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_shown_answers_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", name="pk_shown_answers"),
    )


def _remember_displaced_devices() -> None:
    op.create_table(
        "displaced_devices",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("terminal_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["terminal_id"], ["terminals.id"], "fk_displaced_devices_terminal_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_displaced_devices"),
    )
    op.create_index("ix_displaced_devices_digest", "displaced_devices", ["digest"])
