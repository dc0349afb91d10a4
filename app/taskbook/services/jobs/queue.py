"""Asking for a job, and seeing which wait. `leases` is the worker's side."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock, upsert
from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import JobKind, Lane
from taskbook.tables import Job


def add(tx: Session, kind: str, item_id: int) -> None:
    """Queue a job, unless it waits already. If it is under way, it will run once more."""
    new = upsert(tx, Job).values(
        kind=kind, item_id=item_id, requests=1, failures=0, ready_at=clock.now(), entered=False
    )
    again = {"requests": Job.requests + 1}
    tx.execute(new.on_conflict_do_update(index_elements=["kind", "item_id"], set_=again))


def go_last(tx: Session, kind: str, item_id: int) -> None:
    """Have a job that is under way run once more, after the others that wait in its lane."""
    its_row = update(Job).filter_by(kind=kind, item_id=item_id)
    tx.execute(its_row.values(requests=Job.requests + 1, ready_at=clock.now()))


def start_afresh(tx: Session, kind: str, item_id: int) -> None:
    """Make a job that waits for a retry ready now, and forget its failures."""
    its_row = update(Job).filter_by(kind=kind, item_id=item_id)
    tx.execute(its_row.values(failures=0, outages=0, ready_at=clock.now()))


def cancel(tx: Session, kind: str, item_id: int) -> None:
    """Remove a job. If it is under way, its process can commit nothing more."""
    tx.execute(delete(Job).filter_by(kind=kind, item_id=item_id))


def is_pending(tx: Session, kind: str, item_id: int) -> bool:
    """Return True if the job waits or is under way."""
    return tx.get(Job, (kind, item_id)) is not None


def pending_in(tx: Session, *lanes: Lane) -> Sequence[Job]:
    """Return the jobs that wait or are under way in these lanes, the longest waiting first."""
    in_lanes = select(Job).where(Job.kind.in_(registry.names_in(*lanes)))
    return tx.scalars(in_lanes.order_by(Job.ready_at, Job.item_id)).all()


def in_turn(tx: Session, pending: Sequence[Job]) -> list[Job]:
    """Return these jobs without those that wait behind another of the same kind and owner."""
    seen = set()
    behind = set()
    for job in sorted(pending, key=lambda job: job.lease_token is None):
        owner_of = registry.kinds()[job.kind].owner_of
        if owner_of and (job.lease_token or job.ready_at <= clock.now()):
            turn = (job.kind, owner_of(tx, job.item_id))
            if turn in seen and job.lease_token is None:
                behind.add(job)
            seen.add(turn)
    return [job for job in pending if job not in behind]


def add_due(db: Database) -> None:
    """Queue the jobs that nobody asks for, such as the daily backup, once they are due."""
    for kind in registry.kinds().values():
        if kind.find_due is None:
            continue
        with db.read() as tx:
            if not _due_and_not_pending(tx, kind):
                continue
        with db.write() as tx:
            lock(tx, f"due {kind.name}")
            for item_id in _due_and_not_pending(tx, kind):
                add(tx, kind.name, item_id)


def _due_and_not_pending(tx: Session, kind: JobKind) -> list[int]:
    # In this order: a job stores its result before its row goes, so one that ends now is not due.
    pending = set(tx.scalars(select(Job.item_id).filter_by(kind=kind.name)))
    due = kind.find_due(tx) if kind.find_due else []
    return [item_id for item_id in due if item_id not in pending]
