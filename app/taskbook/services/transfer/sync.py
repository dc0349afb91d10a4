"""A terminal's regular contact: it reports its state, and gets what is new for it."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, Field, field_serializer
from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.services.accounts import sign_ins
from taskbook.services.books import books, terminals, usable
from taskbook.services.records import device_time, send_backs
from taskbook.services.records.device_time import DeviceTime
from taskbook.services.subjects import sharing
from taskbook.services.subjects.sharing import Offer
from taskbook.services.transfer import photo_answers, terminal_history
from taskbook.services.transfer.terminal_history import Cursor, HistoryNews
from taskbook.spec import Spec, Values
from taskbook.spec.bands import Band, in_order
from taskbook.spec.text import Line
from taskbook.tables import Book, Record, Revision, SendBack, SignIn, Terminal

MOST_RECENT = 20
MOST_SENT_BACK = 50

# Built once, as a thousand terminals may call together.
_OWN_RECORDS = (
    select(
        Record.uuid.label("id"),
        Record.revision,
        Record.entered_at,
        Revision.version,
        Revision.values.label("values"),
        SendBack.comment,
        SendBack.created_at.label("sent_back_at"),
    )
    .join(Revision, usable.CURRENT_REVISION)
    .outerjoin(SendBack, send_backs.UNANSWERED)
    .where(Record.terminal_id == bindparam("terminal"), Record.status.in_(usable.SHOWN))
    .order_by(Record.entered_at.desc())
)
# This says nothing new, but is checked in the terminal's index, before any record is read.
_EVER_SENT_BACK = Record.id.in_(select(SendBack.record_id).correlate(None))
_SENT_BACK = _OWN_RECORDS.where(_EVER_SENT_BACK, SendBack.comment.is_not(None)).limit(
    MOST_SENT_BACK
)
_RECENT = _OWN_RECORDS.limit(MOST_RECENT)


class Call(BaseModel):
    sent_at: DeviceTime
    waiting: Annotated[int, Field(ge=0, le=10**9)]  # The entries in its outbox.
    known_versions: list[int] = Field(default=[], max_length=1000)
    proof: Line | None = None  # Of the sign-in of its operator.
    # The proofs of operators who signed out while there was no network.
    signed_out: list[Line] = Field(default=[], max_length=100)
    cursor: Cursor | None = None  # Of its copy of past records.


class OwnRecord(BaseModel):
    id: UUID
    revision: int
    version: int
    values: Values
    entered_at: datetime
    comment: str | None  # Why it was sent back, if it was.
    request: str | None  # Names that request, for the correction that answers it.


class News(BaseModel):
    terminal: str
    title: str
    version: int
    specs: dict[int, Spec]  # The versions that it needs and lacks.
    records: list[OwnRecord]
    history: HistoryNews | None  # None unless the book sends verdicts back.
    subjects: Offer | None  # None unless terminals may hold some of the register.
    bands: dict[str, list[Band]]  # Empty unless there are verdicts or answers to advise on.
    # The rest is empty unless the book lets terminals answer.
    model: int | None  # The run to keep.
    answers_follow: bool  # There is none to keep, as the server answers each record once it has it.
    decayed: bool  # Whether that run does worse than it promised.
    flattened: bool  # Whether more records would gain it next to nothing.
    costs: dict[str, dict[str, float]]

    @field_serializer("specs")
    def _with_logic(self, specs: dict[int, Spec]) -> dict[int, dict[str, Any]]:
        return {version: for_browser(spec) for version, spec in specs.items()}


def for_browser(spec: Spec) -> dict[str, Any]:
    """Return a spec's JSON with its expressions as trees, since browsers do not parse them."""
    declared = spec.model_dump(mode="json")
    if not spec.has_logic:
        return declared
    return declared | {"trees": spec.trees, "unknown_functions": spec.unknown_functions}


def note_contact(tx: Session, terminal: Terminal, call: Call, device: str) -> bool:
    """Store the state that a terminal reports, and end the sign-ins of operators who have left.

    Return True if the operator that it names is no longer signed in.
    """
    now = clock.now()
    proven = sign_ins.by_proof(tx, [call.proof, *call.signed_out])
    if ended_ids := [proven[proof].id for proof in call.signed_out if proof in proven]:
        sign_ins.end(tx, SignIn.id.in_(ended_ids))
    tx.connection().execute(
        update(Terminal)
        .where(Terminal.id == terminal.id)
        .values(
            contact_at=now,
            waiting=call.waiting,
            skew_seconds=device_time.skew_seconds(call.sent_at, now),
            sign_in_id=proven[call.proof].id if call.proof in proven else None,
            device=device,
        )
    )
    return call.proof in proven and not proven[call.proof].is_current


def news_for(tx: Session, terminal: Terminal, book: Book, call: Call) -> News:
    """Return what a terminal needs to go on working with no network."""
    terminal_ids = terminals.with_predecessors(tx, terminal)
    records = _own_records(tx, terminal_ids)
    versions = {book.version, *(record.version for record in records)}
    history = None
    if book.policy.replies:
        history = terminal_history.news_for(tx, book, terminal_ids, call.cursor, call.proof)
        versions.update(record.version for record in history.records)
    versions -= set(call.known_versions)
    if not call.known_versions:
        # It has just enrolled, and may hold a draft or waiting records of any version.
        versions.update(range(1, book.version))
    specs = {version: spec for version in versions if (spec := books.spec_at(tx, book, version))}
    served = photo_answers.for_terminals(tx, book)
    answers_follow = bool(served and photo_answers.needs_server(served))
    bands = book.policy.bands if served or history else {}
    return News(
        terminal=terminal.name,
        title=book.title,
        version=book.version,
        specs=specs,
        records=records,
        history=history,
        subjects=sharing.offer(tx, book),
        model=served.run_id if served and not answers_follow else None,
        answers_follow=answers_follow,
        decayed=bool(served and served.decay),
        flattened=bool(served and served.flattened),
        bands={key: in_order(target_bands) for key, target_bands in bands.items()},
        costs=book.policy.costs if served else {},
    )


def _own_records(tx: Session, terminal_ids: list[int]) -> list[OwnRecord]:
    """Return the terminal's records that were sent back, and then its other recent ones."""
    by_uuid = {
        row.id: row
        for query in (_SENT_BACK, _RECENT)
        for terminal_id in terminal_ids
        for row in tx.connection().execute(query, {"terminal": terminal_id})
    }
    return [
        OwnRecord(
            **row._asdict(),
            request=row.comment and send_backs.request_name(row.comment, row.sent_back_at),
        )
        for row in by_uuid.values()
    ]
