"""A terminal's regular contact: it reports its state, and gets what is new for it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, field_serializer
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.accounts import endings, sign_ins
from taskbook.services.books import books, terminals
from taskbook.services.records import device_time
from taskbook.services.records.device_time import DeviceTime
from taskbook.services.subjects import sharing
from taskbook.services.subjects.sharing import Offer
from taskbook.services.transfer import own_records, photo_answers, terminal_history
from taskbook.services.transfer.own_records import OwnRecord
from taskbook.services.transfer.terminal_history import Asker, Cursor, HistoryNews
from taskbook.spec import Spec
from taskbook.spec.bands import Band, in_order
from taskbook.spec.text import Line
from taskbook.tables import Book, SignIn, Terminal

# In the order of their ids, so that two groups of contacts cannot deadlock. Posts do not wait.
_LOCKING = (
    select(Terminal.id)
    .where(Terminal.id.in_(bindparam("terminals")))
    .order_by(Terminal.id)
    .with_for_update(key_share=True)
)


class Call(BaseModel):
    sent_at: DeviceTime
    waiting: Annotated[int, Field(ge=0, le=10**9)]  # The entries in its outbox.
    known_versions: list[int] = Field(default=[], max_length=1000)
    proof: Line | None = None  # Of the sign-in of its operator.
    # The proofs of operators who signed out while there was no network.
    signed_out: list[Line] = Field(default=[], max_length=100)
    cursor: Cursor | None = None  # Of its copy of past records.


class Contact(NamedTuple):
    """One terminal's call, from the browser that is known as `device`."""

    terminal: Terminal
    book: Book
    call: Call
    device: str


class News(BaseModel):
    terminal: str
    as_of: datetime  # By the server's clock.
    recheck: str  # When this changes, the terminal checks its copies of sent records.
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


class Heard(NamedTuple):
    """What a contact is answered with."""

    news: News
    operator_has_left: bool  # The operator that it names is no longer signed in.


def for_browser(spec: Spec) -> dict[str, Any]:
    """Return a spec's JSON with its expressions as trees, since browsers do not parse them."""
    declared = spec.model_dump(mode="json")
    if not spec.has_logic:
        return declared
    return declared | {"trees": spec.trees, "unknown_functions": spec.unknown_functions}


class _Report(NamedTuple):
    """The columns of `Terminal` that a contact sets."""

    id: int
    contact_at: datetime
    waiting: int
    skew_seconds: float
    sign_in_id: int | None
    device: str


def note_contacts(tx: Session, contacts: Sequence[Contact]) -> None:
    """Store the states that terminals report, and end the sign-ins of operators who have left."""
    now = clock.now()
    left = [proof for contact in contacts for proof in contact.call.signed_out]
    proven = sign_ins.by_proof(tx, [*left, *(contact.call.proof for contact in contacts)])
    if ended_ids := [proven[proof].id for proof in left if proof in proven]:
        endings.end(tx, SignIn.id.in_(ended_ids))
    reports = {
        terminal.id: _Report(
            id=terminal.id,
            contact_at=now,
            waiting=call.waiting,
            skew_seconds=device_time.skew_seconds(call.sent_at, now),
            sign_in_id=proven[call.proof].id if call.proof in proven else None,
            device=device,
        )
        for terminal, _, call, device in contacts
    }
    tx.connection().execute(_LOCKING, {"terminals": list(reports)}).all()
    db.update_many(tx, Terminal, db.columns_of(list(reports.values())))


def news_for(tx: Session, contacts: Sequence[Contact]) -> list[Heard]:
    """Return what each terminal needs to go on working with no network."""
    proven = sign_ins.by_proof(tx, (contact.call.proof for contact in contacts))
    lineages = terminals.lineages(tx, {contact.terminal.id for contact in contacts})
    listed = own_records.Listed(tx, {id_ for lineage in lineages.values() for id_ in lineage})
    # A book may have changed between two lookups of it, so each copy counts as a book of its own.
    positions_by_book: defaultdict[Book, list[int]] = defaultdict(list)
    for position, contact in enumerate(contacts):
        positions_by_book[contact.book].append(position)

    heard = {}
    for book, positions in positions_by_book.items():
        askers = [
            Asker(lineages[terminal.id], call.cursor, proven.get(call.proof))
            for terminal, _, call, _ in (contacts[position] for position in positions)
        ]
        histories = terminal_history.news_for(tx, book, askers)
        for_all = _news_of_book(tx, book)
        spec_at = cache(partial(books.spec_at, tx, book))
        for position, asker, history in zip(positions, askers, histories, strict=True):
            terminal, _, call, _ = contacts[position]
            records = listed.of(asker.terminal_ids)
            versions = _versions_lacking(book, call, records, history)
            news = News(
                terminal=terminal.name,
                as_of=clock.now(),
                recheck=terminal.recheck or "",
                specs={version: spec for version in versions if (spec := spec_at(version))},
                records=records,
                history=history,
                **for_all,
            )
            has_left = asker.operator is not None and not asker.operator.is_current
            heard[position] = Heard(news, has_left)
    return [heard[position] for position in range(len(contacts))]


def _news_of_book(tx: Session, book: Book) -> dict[str, Any]:
    """Return those fields of `News` that are the same for all the book's terminals."""
    served = photo_answers.for_terminals(tx, book)
    answers_follow = bool(served and photo_answers.needs_server(served))
    bands = book.policy.bands if served or book.policy.replies else {}
    return {
        "title": book.title,
        "version": book.version,
        "subjects": sharing.offer(tx, book),
        "model": served.run_id if served and not answers_follow else None,
        "answers_follow": answers_follow,
        "decayed": bool(served and served.decay),
        "flattened": bool(served and served.flattened),
        "bands": {key: in_order(target_bands) for key, target_bands in bands.items()},
        "costs": book.policy.costs if served else {},
    }


def _versions_lacking(
    book: Book, call: Call, records: Sequence[OwnRecord], history: HistoryNews | None
) -> set[int]:
    """Return the versions of the spec that a terminal needs for these records, and lacks."""
    versions = {book.version, *(record.version for record in records)}
    if history:
        versions.update(record.version for record in history.records)
    if not call.known_versions:
        # It has just enrolled, and may hold a draft or waiting records of any version.
        versions.update(range(1, book.version))
    return versions.difference(call.known_versions)
