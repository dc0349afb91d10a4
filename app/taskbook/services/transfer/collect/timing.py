"""When a form from Collect was filled in, so that a batch sent days later keeps its true pace."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.services.records import device_time
from taskbook.services.records.receipts import NewRecord
from taskbook.tables import Record, Terminal

# Forms that arrive closer together than this were waiting on the phone.
BATCH_GAP = timedelta(seconds=30)
SMALLEST_BATCH = 3
LARGEST_BATCH = 1000


def as_entered(uuid: UUID, version: int, times: Mapping[str, datetime]) -> NewRecord:
    """Return a record with no values, timed by its form's end or else its start, if believable.

    Collect does not say how wrong its clock is, so a time cannot be corrected.
    """
    now = clock.now()
    believed = {
        moment: time
        for moment, time in times.items()
        if device_time.on_server_clock(time, 0, now) is not None
    }
    start, end = believed.get("start"), believed.get("end")
    seconds = (end - start).total_seconds() if start and end and start <= end else None
    return NewRecord(
        id=uuid, version=version, values={}, entered_at=end or start, entry_seconds=seconds
    )


def spread_batch(tx: Session, terminal: Terminal) -> None:
    """Spread the forms with no time that have just come together over the silence before them."""
    own = select(Record).filter_by(terminal_id=terminal.id)
    batch: list[Record] = []
    since = terminal.created_at
    newest_first = own.order_by(Record.entered_at.desc(), Record.id.desc()).limit(LARGEST_BATCH)
    for record in tx.scalars(newest_first):
        if record.device_time or (batch and batch[-1].received_at - record.received_at > BATCH_GAP):
            since = record.entered_at
            break
        batch.append(record)
    if len(batch) < SMALLEST_BATCH:
        return
    until = batch[0].received_at
    step = (until - since) / len(batch)
    for places_back, record in enumerate(batch):
        entered_at = until - places_back * step
        if record.observed_at == record.entered_at:
            record.observed_at = entered_at
        record.entered_at = entered_at
