"""Keeps each record's out-of-fold answer, so that the table can show where the model disagrees.

A run's are written in slices, unseen. The transaction that finishes it shows them in place of the
last run's, which a job then deletes in slices.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.model.dataset import Dataset
from taskbook.model.run_result import RunResult
from taskbook.services.jobs import pieces, registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import runs
from taskbook.tables import Prediction, PredictionSet, Run

JOB = "old predictions"


def write(database: Database, run: Run, data: Dataset, result: RunResult) -> None:
    """Store a run's predictions unseen, if it has any for the records."""
    out_of_fold = result.record_predictions
    if out_of_fold is None:
        return
    with database.read() as tx:
        # With no worker they would pile up. An earlier attempt may have left some of its own.
        unseen = select(PredictionSet.run_id).filter_by(book_id=run.book_id, shown=False)
        left_ids = tx.scalars(unseen).all()
    for run_id in left_ids:
        delete_unseen(database, run_id)
    with database.write() as tx:
        tx.add(PredictionSet(run_id=run.id, book_id=run.book_id, shown=False))
    in_order = data.record_id.argsort()  # That in which every writer locks records.
    for head, calibration in result.bundle.answered:
        is_predicted = (data.weight[:, head.position] > 0) & ~np.isnan(out_of_fold[:, 0])
        rows = in_order[is_predicted[in_order]]
        predicted = out_of_fold[rows, head.columns]
        y = data.y[rows, head.position]
        by_record = zip(
            data.record_id[rows].tolist(),
            map(head.target.column.value, head.likeliest(predicted).tolist()),
            calibration.oddness(data.x[rows], predicted, y).tolist(),
            strict=True,
        )
        inserting = partial(_insert, run_id=run.id, target=head.target.key)
        slicing.work_through(database, list(by_record), inserting)


def _insert(tx: Session, rows: Sequence[tuple[int, Any, float]], run_id: int, target: str) -> None:
    record_ids, values, misses = zip(*rows, strict=True)
    shared: db.Columns = {"run_id": [run_id] * len(rows), "target": [target] * len(rows)}
    db.insert_many(
        tx, Prediction, {"record_id": record_ids, "value": values, "miss": misses, **shared}
    )


def show(tx: Session, run: Run) -> None:
    """Show a run's predictions in place of the last run's, if it has written any."""
    if tx.get(PredictionSet, run.id):
        of_book = update(PredictionSet).filter_by(book_id=run.book_id)
        tx.execute(of_book.values(shown=PredictionSet.run_id == run.id))


def hide(tx: Session, run: Run) -> None:
    """Stop showing a run's predictions."""
    tx.execute(update(PredictionSet).filter_by(run_id=run.id).values(shown=False))


def _never_to_be_shown() -> Select[int]:
    unseen = select(PredictionSet.run_id).filter_by(shown=False)
    return unseen.join(Run).where(Run.status.not_in(runs.UNDER_WAY))


@registry.register(
    JOB,
    Lane.ANALYSIS,
    retry_after=pieces.RETRY_AFTER,
    find_due=lambda tx: tx.scalars(_never_to_be_shown()).all(),
    on_failure=lambda tx, run_id, cause: None,  # It is due again.
)
def delete_unseen(database: Database, run_id: int) -> None:
    """Delete the predictions of a run whose are not shown, a target at a time."""
    its_ids = select(Prediction.record_id).filter_by(run_id=run_id)
    with database.read() as tx:
        targets = tx.scalars(its_ids.with_only_columns(Prediction.target).distinct()).all()
    for target in targets:
        with database.read() as tx:
            record_ids = sorted(tx.scalars(its_ids.filter_by(target=target)))
        slicing.work_through(database, record_ids, partial(_delete, run_id=run_id, target=target))
    with database.write() as tx:
        tx.execute(delete(Prediction).filter_by(run_id=run_id))
        tx.execute(delete(PredictionSet).filter_by(run_id=run_id))


def _delete(tx: Session, record_ids: Sequence[int], run_id: int, target: str) -> None:
    its_own = {"run_id": run_id, "target": target}
    # A new label deletes its record's too. To wait for that could be a deadlock.
    unlocked = (
        select(Prediction.record_id)
        .filter_by(**its_own)
        .where(db.one_of(tx, Prediction.record_id, record_ids))
        .with_for_update(skip_locked=True)
    )
    deleting = delete(Prediction).filter_by(**its_own).where(Prediction.record_id.in_(unlocked))
    tx.connection().execute(deleting)
