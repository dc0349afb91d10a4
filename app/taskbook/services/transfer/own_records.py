"""The records that each contact lists for a terminal: those sent back to it, and its latest."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from pydantic_core import from_json
from sqlalchemy import Select, Text, bindparam, cast, select
from sqlalchemy.orm import Session, aliased

from taskbook import db
from taskbook.services.books import usable
from taskbook.services.records import send_backs
from taskbook.spec import Values
from taskbook.tables import Record, Revision, SendBack, Terminal

MOST_RECENT = 20
MOST_SENT_BACK = 50


@dataclass(slots=True)
class OwnRecord:
    id: UUID
    revision: int
    version: int
    values: Values
    entered_at: datetime
    comment: str | None  # Why it was sent back, if it was.
    request: str | None  # Names that request, for the correction that answers it.


class Listed:
    """The records of many terminals, read in two queries."""

    def __init__(self, tx: Session, terminal_ids: Collection[int]) -> None:
        sent_back, recent = _queries(db.is_sqlite(tx))
        self._sent_back = _by_terminal(tx, sent_back, terminal_ids)
        self._recent = _by_terminal(tx, recent, terminal_ids)

    def of(self, terminal_ids: Sequence[int]) -> list[OwnRecord]:
        """Return these terminals' records that were sent back, and then their other recent ones."""
        sent_back = [record for id_ in terminal_ids for record in self._sent_back[id_]]
        recent = [record for id_ in terminal_ids for record in self._recent[id_]]
        if not sent_back:
            return recent
        listed = {record.id for record in sent_back}
        return sent_back + [record for record in recent if record.id not in listed]


def _by_terminal(
    tx: Session, query: Select[*tuple[Any, ...]], terminal_ids: Collection[int]
) -> defaultdict[int, list[OwnRecord]]:
    by_terminal: defaultdict[int, list[OwnRecord]] = defaultdict(list)
    rows = tx.connection().execute(query, {"terminals": list(terminal_ids)}).all()
    for terminal_id, uuid, revision, version, document, entered_at, comment, sent_back_at in rows:
        request = comment and send_backs.request_name(comment, sent_back_at)
        values = from_json(document)  # Faster than the column's own type.
        record = OwnRecord(uuid, revision, version, values, entered_at, comment, request)
        by_terminal[terminal_id].append(record)
    for records in by_terminal.values():
        records.sort(key=lambda record: record.entered_at, reverse=True)
    return by_terminal


@cache
def _queries(on_sqlite: bool) -> list[Select[*tuple[Any, ...]]]:
    """Return the queries of sent-back and of recent records. Each reads a stretch of an index."""
    newest = (
        select(Record.id)
        .where(Record.terminal_id == Terminal.id, Record.status.in_(usable.SHOWN))
        .order_by(Record.entered_at.desc())
        .correlate(Terminal)
    )
    # This says nothing new, but is checked in the terminal's index, before any record is read.
    was_ever_sent_back = Record.id.in_(select(aliased(SendBack).record_id))
    sent_back = newest.join(SendBack, send_backs.UNANSWERED).where(was_ever_sent_back)
    return [
        select(
            Terminal.id,
            Record.uuid,
            Record.revision,
            Revision.version,
            cast(Revision.values, Text),
            Record.entered_at,
            SendBack.comment,
            SendBack.created_at,
        )
        .select_from(Terminal)
        .join(Record, db.among(Record.id, record_ids, on_sqlite))
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(SendBack, send_backs.UNANSWERED)
        .where(Terminal.id.in_(bindparam("terminals")))
        for record_ids in (sent_back.limit(MOST_SENT_BACK), newest.limit(MOST_RECENT))
    ]
