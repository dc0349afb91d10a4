"""Create the tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(postgresql.JSONB(), "postgresql")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "books",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("draft", sa.Text(), nullable=True),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("inferred", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_books"),
        sa.UniqueConstraint("slug", name="uq_books_slug"),
    )
    op.create_table(
        "chores",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject_id", SERIAL, nullable=False),
        sa.Column("asked", SERIAL, nullable=False),
        sa.Column("lease_until", TIME, nullable=False),
        sa.PrimaryKeyConstraint("kind", "subject_id", name="pk_chores"),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sign_in_attempts"),
    )
    op.create_table(
        "users",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("name", name="uq_users_name"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("read", sa.Boolean(), nullable=False),
        sa.Column("send_at", TIME, nullable=True),
        sa.Column("tries", SERIAL, nullable=False),
        sa.Column("delivery", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_alerts_book_id"),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
        sa.UniqueConstraint("book_id", "kind", "key", name="uq_alerts_book_id_kind_key"),
    )
    op.create_table(
        "analyses",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("last_event", SERIAL, nullable=False),
        sa.Column("computed_at", TIME, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_analyses_book_id"),
        sa.PrimaryKeyConstraint("book_id", "kind", name="pk_analyses"),
    )
    op.create_table(
        "imports",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=True),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=True),
        sa.Column("choices", JSON, nullable=True),
        sa.Column("preview", JSON, nullable=True),
        sa.Column("rows", SERIAL, nullable=False),
        sa.Column("staged", SERIAL, nullable=False),
        sa.Column("messages", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_imports_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_imports_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_imports"),
    )
    op.create_table(
        "media",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_media_book_id"),
        sa.PrimaryKeyConstraint("book_id", "digest", name="pk_media"),
    )
    op.create_table(
        "members",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("role", sa.String(16), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_members_book_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_members_user_id"),
        sa.PrimaryKeyConstraint("book_id", "user_id", name="pk_members"),
    )
    op.create_table(
        "past_forecasts",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("made_at", TIME, nullable=False),
        sa.Column("goal", SERIAL, nullable=False),
        sa.Column("p10", TIME, nullable=False),
        sa.Column("p50", TIME, nullable=False),
        sa.Column("p90", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_past_forecasts_book_id"),
        sa.PrimaryKeyConstraint("book_id", "made_at", name="pk_past_forecasts"),
    )
    op.create_table(
        "runs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("recipe", JSON, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("records", SERIAL, nullable=False),
        sa.Column("trainable", SERIAL, nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("attempt", SERIAL, nullable=False),
        sa.Column("lease_until", TIME, nullable=True),
        sa.Column("progress", JSON, nullable=True),
        sa.Column("report", JSON, nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_runs_book_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_book_id", "runs", ["book_id"], unique=False)
    op.create_index(
        "ix_runs_under_way",
        "runs",
        ["book_id"],
        unique=True,
        sqlite_where=sa.text("status IN ('queued', 'running')"),
        postgresql_where=sa.text("status IN ('queued', 'running')"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("proof_digest", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_sign_ins_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_sign_ins"),
        sa.UniqueConstraint("digest", name="uq_sign_ins_digest"),
        sa.UniqueConstraint("proof_digest", name="uq_sign_ins_proof_digest"),
    )
    op.create_table(
        "spec_versions",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_spec_versions_book_id"),
        sa.PrimaryKeyConstraint("book_id", "version", name="pk_spec_versions"),
    )
    op.create_table(
        "webhooks",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_webhooks_book_id"),
        sa.PrimaryKeyConstraint("book_id", name="pk_webhooks"),
    )
    op.create_table(
        "bundles",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_bundles_run_id"),
        sa.PrimaryKeyConstraint("run_id", "role", name="pk_bundles"),
    )
    op.create_table(
        "datasets",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_datasets_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_datasets"),
    )
    op.create_table(
        "promotions",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_promotions_book_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_promotions_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_promotions"),
    )
    op.create_index("ix_promotions_book_id", "promotions", ["book_id"], unique=False)
    op.create_table(
        "terminals",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME, nullable=True),
        sa.Column("contact_at", TIME, nullable=True),
        sa.Column("waiting", SERIAL, nullable=True),
        sa.Column("skew_seconds", sa.Double(), nullable=True),
        sa.Column("sign_in_id", SERIAL, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_terminals_book_id"),
        sa.ForeignKeyConstraint(["sign_in_id"], ["sign_ins.id"], name="fk_terminals_sign_in_id"),
        sa.PrimaryKeyConstraint("id", name="pk_terminals"),
    )
    op.create_index("ix_terminals_book_id", "terminals", ["book_id"], unique=False)
    op.create_table(
        "waiting_facts",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("import_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_waiting_facts_book_id"),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], name="fk_waiting_facts_import_id"),
        sa.PrimaryKeyConstraint("book_id", "reference", "target", name="pk_waiting_facts"),
    )
    op.create_table(
        "records",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("uuid", sa.Uuid(), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("revision", SERIAL, nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("reference", sa.Text(), nullable=True),
        sa.Column("terminal_id", SERIAL, nullable=True),
        sa.Column("import_id", SERIAL, nullable=True),
        sa.Column("device_time", TIME, nullable=True),
        sa.Column("received_at", TIME, nullable=False),
        sa.Column("entered_at", TIME, nullable=False),
        sa.Column("observed_at", TIME, nullable=False),
        sa.Column("timed", sa.Boolean(), nullable=False),
        sa.Column("entry_seconds", sa.Double(), nullable=True),
        sa.Column("shown_run", SERIAL, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_records_book_id"),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], name="fk_records_import_id"),
        sa.ForeignKeyConstraint(["terminal_id"], ["terminals.id"], name="fk_records_terminal_id"),
        sa.PrimaryKeyConstraint("id", name="pk_records"),
        sa.UniqueConstraint("book_id", "uuid", name="uq_records_book_id_uuid"),
    )
    op.create_index(
        "ix_records_book_id_entered_at_id_status",
        "records",
        ["book_id", "entered_at", "id", "status"],
        unique=False,
    )
    op.create_index(
        "ix_records_open",
        "records",
        ["book_id", "entered_at"],
        unique=False,
        sqlite_where=sa.text("settled = false"),
        postgresql_where=sa.text("settled = false"),
    )
    op.create_index(
        "ix_records_reference",
        "records",
        ["book_id", "reference"],
        unique=False,
        sqlite_where=sa.text("reference IS NOT NULL"),
        postgresql_where=sa.text("reference IS NOT NULL"),
    )
    op.create_index(
        "ix_records_terminal",
        "records",
        ["terminal_id", "entered_at", "id"],
        unique=False,
        sqlite_where=sa.text("terminal_id IS NOT NULL"),
        postgresql_where=sa.text("terminal_id IS NOT NULL"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("terminal_id", SERIAL, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["terminal_id"], ["terminals.id"], name="fk_tokens_terminal_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_tokens_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    op.create_table(
        "answers",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=True),
        sa.Column("asked", sa.Boolean(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=True),
        sa.Column("inputs", sa.Text(), nullable=False),
        sa.Column("result", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_answers_book_id"),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_answers_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_answers_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_answers"),
    )
    op.create_index(
        "ix_answers_book_id_run_id_id", "answers", ["book_id", "run_id", "id"], unique=False
    )
    op.create_index("ix_answers_record_id", "answers", ["record_id"], unique=False)
    op.create_table(
        "audit_events",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("book_id", SERIAL, nullable=True),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("terminal_id", SERIAL, nullable=True),
        sa.Column("record_id", SERIAL, nullable=True),
        sa.Column("detail", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_audit_events_book_id"),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_audit_events_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["terminal_id"], ["terminals.id"], name="fk_audit_events_terminal_id"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_audit_events_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_audit_events"),
    )
    op.create_index("ix_audit_events_book_id_id", "audit_events", ["book_id", "id"], unique=False)
    op.create_index(
        "ix_audit_events_record",
        "audit_events",
        ["record_id"],
        unique=False,
        sqlite_where=sa.text("record_id IS NOT NULL"),
        postgresql_where=sa.text("record_id IS NOT NULL"),
    )
    op.create_table(
        "claims",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_claims_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_claims_user_id"),
        sa.PrimaryKeyConstraint("record_id", "user_id", name="pk_claims"),
    )
    op.create_table(
        "conflicts",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("document", JSON, nullable=False),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("reviewed_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_conflicts_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_conflicts_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_conflicts"),
        sa.UniqueConstraint("record_id", "digest", name="uq_conflicts_record_id_digest"),
    )
    op.create_table(
        "disputes",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_disputes_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", "target", name="pk_disputes"),
    )
    op.create_table(
        "labels",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("revision", SERIAL, nullable=True),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("source", sa.String(16), nullable=False),
        sa.Column("value", sa.Text(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("comment", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("second_look", sa.Boolean(), nullable=False),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("import_id", SERIAL, nullable=True),
        sa.Column("retracted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], name="fk_labels_import_id"),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_labels_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_labels_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_labels"),
    )
    op.create_index("ix_labels_record_id", "labels", ["record_id"], unique=False)
    op.create_table(
        "photos",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_photos_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", "digest", name="pk_photos"),
    )
    op.create_table(
        "predictions",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("miss", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], name="fk_predictions_book_id"),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_predictions_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", "target", name="pk_predictions"),
    )
    op.create_index(
        "ix_predictions_book_id_target_miss_record_id",
        "predictions",
        ["book_id", "target", "miss", "record_id"],
        unique=False,
    )
    op.create_table(
        "questions",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("seen", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_questions_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_questions_user_id"),
        sa.PrimaryKeyConstraint("record_id", name="pk_questions"),
    )
    op.create_index("ix_questions_user_id", "questions", ["user_id"], unique=False)
    op.create_table(
        "revisions",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("version", SERIAL, nullable=False),
        sa.Column("document", JSON, nullable=False),
        sa.Column("user_id", SERIAL, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_revisions_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_revisions_user_id"),
        sa.PrimaryKeyConstraint("record_id", "number", name="pk_revisions"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "send_backs",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("revision", SERIAL, nullable=False),
        sa.Column("user_id", SERIAL, nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_send_backs_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_send_backs_user_id"),
        sa.PrimaryKeyConstraint("record_id", "revision", name="pk_send_backs"),
    )
    op.create_table(
        "verdicts",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("source", sa.String(16), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("settled_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], name="fk_verdicts_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", "target", name="pk_verdicts"),
        sqlite_with_rowid=False,
    )
