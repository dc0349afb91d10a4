"""Store large values in pieces, show predictions by run, and let old models expire."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

TIME = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PIECE_BYTES = 64 * 1024


def upgrade() -> None:
    _keep_pieces()
    _cut_datasets_into_pieces()
    _keep_predictions_by_run()
    _let_models_expire()


def _keep_pieces() -> None:
    op.create_table(
        "large_values",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=True),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("size", SERIAL, nullable=False),
        sa.Column("written_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_large_values_book_id"),
        sa.PrimaryKeyConstraint("id", name="pk_large_values"),
        sqlite_autoincrement=True,
    )
    loose = sa.text("state <> 'kept'")
    op.create_index(
        "ix_large_values_loose",
        "large_values",
        ["state"],
        sqlite_where=loose,
        postgresql_where=loose,
    )
    op.create_table(
        "pieces",
        sa.Column("value_id", SERIAL, nullable=False),
        sa.Column("start", SERIAL, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["value_id"], ["large_values.id"], "fk_pieces_value_id"),
        sa.PrimaryKeyConstraint("value_id", "start", name="pk_pieces"),
    )


def _cut_datasets_into_pieces() -> None:
    connection = op.get_bind()
    frozen = sa.text("SELECT run_id FROM datasets ORDER BY run_id")
    rows = []
    for run_id in connection.scalars(frozen).all():
        sample_id = _move_into_pieces("dataset_samples", run_id)
        whole_id = _move_into_pieces("datasets", run_id)
        rows.append({"run_id": run_id, "whole_id": whole_id, "sample_id": sample_id or whole_id})
    op.drop_table("dataset_samples")
    op.drop_table("datasets")
    datasets = op.create_table(
        "datasets",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("whole_id", SERIAL, nullable=False),
        sa.Column("sample_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], "fk_datasets_run_id"),
        sa.ForeignKeyConstraint(["whole_id"], ["large_values.id"], "fk_datasets_whole_id"),
        sa.ForeignKeyConstraint(["sample_id"], ["large_values.id"], "fk_datasets_sample_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_datasets"),
    )
    op.bulk_insert(datasets, rows)


def _move_into_pieces(table: str, run_id: int) -> int | None:
    """Move a run's row of this table, if it has one, and return the id of the large value."""
    connection = op.get_bind()
    its_row = f"FROM {table} WHERE run_id = {run_id}"
    size = connection.scalar(sa.text(f"SELECT length(data) {its_row}"))
    if size is None:
        return None
    keeping = (
        "INSERT INTO large_values (book_id, state, size, written_at) "
        f"SELECT book_id, 'kept', {size}, created_at FROM runs WHERE id = {run_id} RETURNING id"
    )
    value_id: int = connection.scalars(sa.text(keeping)).one()
    if connection.dialect.name == "postgresql":
        # It may be too large to be sent. The subquery unpacks it once, and not for each piece.
        op.execute(
            f"INSERT INTO pieces SELECT {value_id}, start, substr(data, start + 1, {PIECE_BYTES}) "
            f"FROM (SELECT data || ''::bytea AS data {its_row} OFFSET 0) AS whole, "
            f"generate_series(0, length(data) - 1, {PIECE_BYTES}) AS start"
        )
        return value_id
    data = connection.scalars(sa.text(f"SELECT data {its_row}")).one()
    op.execute(f"DELETE {its_row}")  # First, so that the pieces take its room in the file.
    for start in range(0, size, PIECE_BYTES):
        piece = (value_id, start, data[start : start + PIECE_BYTES])
        connection.exec_driver_sql("INSERT INTO pieces VALUES (?, ?, ?)", piece)
    return value_id


def _keep_predictions_by_run() -> None:
    """A book's predictions are those of its newest finished run."""
    op.create_table(
        "prediction_sets",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("book_id", SERIAL, nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], "fk_prediction_sets_run_id"),
        sa.ForeignKeyConstraint(["book_id"], ["books.id"], "fk_prediction_sets_book_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_prediction_sets"),
    )
    op.create_index("ix_prediction_sets_book_id", "prediction_sets", ["book_id"])
    op.execute(
        "INSERT INTO prediction_sets SELECT max(id), book_id, true FROM runs "
        "WHERE status = 'finished' "
        "AND EXISTS (SELECT 1 FROM predictions WHERE book_id = runs.book_id) GROUP BY book_id"
    )
    op.execute(
        "CREATE TABLE earlier_predictions AS SELECT record_id, run_id, target, value, miss "
        "FROM predictions JOIN prediction_sets USING (book_id)"
    )
    op.drop_table("predictions")
    op.create_table(
        "predictions",
        sa.Column("record_id", SERIAL, nullable=False),
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("miss", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["record_id"], ["records.id"], "fk_predictions_record_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], "fk_predictions_run_id"),
        sa.PrimaryKeyConstraint("record_id", "run_id", "target", name="pk_predictions"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO predictions SELECT * FROM earlier_predictions ORDER BY 1, 2, 3")
    op.drop_table("earlier_predictions")
    op.create_index(
        "ix_predictions_run_id_target_miss_record_id",
        "predictions",
        ["run_id", "target", "miss", "record_id"],
    )


def _let_models_expire() -> None:
    """Those that there are stay until an admin agrees."""
    for name in ("expired", "spared"):
        op.add_column(
            "runs", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    op.execute("UPDATE runs SET spared = true WHERE status NOT IN ('queued', 'running')")
    op.create_table(
        "former_datasets",
        sa.Column("run_id", SERIAL, nullable=False),
        sa.Column("record_ids", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], "fk_former_datasets_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_former_datasets"),
    )
