"""Let the model take over, and send alerts by email."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"

TIME = sa.DateTime(timezone=True)

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _forget_outlooks()
    _keep_alert_deliveries()
    _keep_curves_as_points()
    _keep_held_answers()
    _keep_handovers()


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


def _keep_alert_deliveries() -> None:
    """Move each alert's webhook delivery to a row with the alert's id, which its job names."""
    op.create_table(
        "alert_recipients",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_alert_recipients_book_id"),
        sa.PrimaryKeyConstraint("book_id", "address", name="pk_alert_recipients"),
    )
    op.create_table(
        "alert_deliveries",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("alert_id", SERIAL, nullable=True),
        sa.Column("channel", sa.String(16), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("goes_with", SERIAL, nullable=True),
        sa.Column("unsent", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("tried_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_alert_deliveries_book_id"),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], "fk_alert_deliveries_alert_id"),
        sa.PrimaryKeyConstraint("id", name="pk_alert_deliveries"),
    )
    op.create_index("ix_alert_deliveries_alert_id", "alert_deliveries", ["alert_id"])
    op.create_index(
        "ix_alert_deliveries_book_id_channel", "alert_deliveries", ["book_id", "channel"]
    )
    unsent = sa.text("unsent")
    op.create_index(
        "ix_alert_deliveries_unsent",
        "alert_deliveries",
        ["channel"],
        sqlite_where=unsent,
        postgresql_where=unsent,
    )
    op.execute(
        "INSERT INTO alert_deliveries "
        "(id, book_id, alert_id, channel, address, created_at, due_at, unsent, outcome) "
        "SELECT id, book_id, id, 'webhook', coalesce(url, ''), created_at, created_at, unsent, "
        "delivery FROM alerts LEFT JOIN webhooks USING (book_id) "
        "WHERE unsent OR delivery IS NOT NULL"
    )
    # The job of an alert that was given up would have done nothing.
    op.execute(
        "DELETE FROM jobs WHERE kind = 'webhook' "
        "AND item_id NOT IN (SELECT id FROM alert_deliveries WHERE unsent)"
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "SELECT setval(pg_get_serial_sequence('alert_deliveries', 'id'), max(id)) "
            "FROM alert_deliveries"
        )
    op.drop_column("alerts", "unsent")
    op.drop_column("alerts", "delivery")


def _keep_handovers() -> None:
    document = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
    op.create_table(
        "takeovers",
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("terms", sa.Text(), nullable=True),
        sa.Column("stopped_by", sa.Text(), nullable=True),
        sa.Column("stops", SERIAL, nullable=False),
        sa.Column("failures", SERIAL, nullable=False),
        sa.Column("on_since", TIME, nullable=True),
        sa.Column("checked_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_takeovers_book_id"),
        sa.PrimaryKeyConstraint("book_id", name="pk_takeovers"),
    )
    op.create_table(
        "handovers",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("scores", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("sent_at", TIME, nullable=True),
        sa.Column("terms", sa.Text(), nullable=True),
        sa.Column("failures", SERIAL, nullable=False),
        sa.Column("run", SERIAL, nullable=False),
        sa.Column("accepted_error", sa.Double(), nullable=False),
        sa.Column("tolerances", document, nullable=False),
        sa.Column("answers", document, nullable=True),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_handovers_book_id"),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_handovers_record_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("record_id", name="pk_handovers"),
    )
    op.create_index("ix_handovers_book_id", "handovers", ["book_id"])


def _keep_curves_as_points() -> None:
    """Give each learning curve its new shape. A run that waits for one gets its own point."""
    op.add_column(
        "runs", sa.Column("flattened", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    document = sa.JSON().with_variant(JSONB(), "postgresql")
    runs = sa.table(
        "runs", *map(sa.column, ("id", "target", "records")), sa.column("report", document)
    )
    connection = op.get_bind()
    for run_id in connection.scalars(sa.select(runs.c.id).where(runs.c.report.is_not(None))).all():
        run = connection.execute(sa.select(runs).where(runs.c.id == run_id)).one()
        report = run.report
        score = report["scores"].get(run.target)
        if not score or not score["error"]:
            continue
        # `low` and `high` are 1.645 standard errors from the error.
        noise = (score["high"] - score["low"]) / (2 * 1.645 * score["error"])
        if curve := report.get("learning"):
            sizes = zip(curve["records"], curve["errors"], strict=True)
            points = [{"records": size, "error": error, "noise": noise} for size, error in sizes]
            report["learning"] = {"points": points}
        elif "learning_curve" in report.get("to_follow", []):
            size = int(0.8 * run.records)
            report["curve_end"] = {"records": size, "error": score["error"], "noise": noise}
        else:
            continue
        connection.execute(runs.update().where(runs.c.id == run_id).values(report=report))
