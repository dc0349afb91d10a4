"""One attempt at a run: freeze the dataset, train, store the result. Loads torch."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Invalid, Refusal
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import FEWEST_GROUPS, Dataset
from taskbook.model.report import Report
from taskbook.services import attempts, datasets, serving
from taskbook.services.attempts import Attempt, Superseded
from taskbook.services.usable import Milestones
from taskbook.tables import Book, Run, RunStatus, StoredBundle, StoredDataset
from taskbook.training.pipeline import Brief, train
from taskbook.worker.heartbeat import Heartbeat


def perform(db: Database, attempt: Attempt, heartbeat: Heartbeat) -> None:
    try:
        data = _dataset(db, attempt)
        with db.read() as tx:
            brief = _brief(tx, tx.get_one(Run, attempt.run_id))
        outcome = train(data, brief, heartbeat.report)
        with db.write() as tx:
            attempts.finish(tx, attempt, data, outcome)
    except Superseded:
        pass
    except Refusal as refusal:
        # The same data would be refused the same way again.
        with db.write() as tx:
            attempts.give_up(tx, attempt, str(refusal), retry=False)


def _dataset(db: Database, attempt: Attempt) -> Dataset:
    """The first attempt freezes the records; a later one trains on the very same."""
    with db.read() as tx:
        if stored := tx.get(StoredDataset, attempt.run_id):
            return Dataset.from_bytes(stored.data)
        data = datasets.freeze(tx, tx.get_one(Book, tx.get_one(Run, attempt.run_id).book_id))
    records = int(data.scorable[:, 0].sum())
    if records < FEWEST_GROUPS:
        raise Invalid(f"Only {records} usable records were left when the run began.")
    frozen = data.to_bytes()
    with db.write() as tx:
        attempts.keep_dataset(
            tx, attempt, frozen, records, records < Milestones.of(data.spec).k_dense
        )
    return data


def _brief(tx: Session, run: Run) -> Brief:
    finished = (Run.book_id == run.book_id) & (Run.status == RunStatus.FINISHED)
    first = tx.scalar(select(Run.report).where(finished).order_by(Run.id).limit(1))
    serves = StoredBundle.run_id == serving.run_id(tx, tx.get_one(Book, run.book_id))
    scorer = tx.scalar(select(StoredBundle.scorer).where(serves))
    return Brief(
        provisional=run.provisional,
        cycle_seconds=Report.model_validate(first).cycle_seconds if first else None,
        serving=Bundle.from_bytes(scorer).model if scorer else None,
    )
