"""Keeps a terminal's copy of its past records in step, by sending only what has changed.

The cursor is the book's count of changes. Unlike an id or a time, it grows in the order of commits.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import Executable, bindparam, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.accounts import sign_ins
from taskbook.services.books import access, kept, usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.editing import bases
from taskbook.services.events import changes, restores
from taskbook.services.labels import blinding
from taskbook.services.labels.verdicts import RecordTarget
from taskbook.services.transfer import replies
from taskbook.services.transfer.replies import PastRecord
from taskbook.spec.text import Line
from taskbook.tables import Book, Member, Record, RecordStatus, Role, User

MOST_KEPT = 200


class _Listed(NamedTuple):
    id: int
    uuid: UUID
    status: RecordStatus
    changed_in: int | None


# Built once, as a thousand terminals may call together. Each reads one stretch of an index.
_OWN = (
    select(*(getattr(Record, name) for name in _Listed._fields))
    .where(Record.terminal_id == bindparam("terminal"))
    .limit(MOST_KEPT)
)
_CHANGED = _OWN.where(Record.changed_in > bindparam("since")).order_by(Record.changed_in.desc())
_CHANGED_AND_SHOWN = _CHANGED.where(Record.status.in_(usable.SHOWN))
_NEWEST = _OWN.where(Record.status.in_(usable.SHOWN)).order_by(Record.entered_at.desc())


class Cursor(BaseModel):
    """How far a terminal's copy goes. The terminal sends it back as it came."""

    count: int = Field(ge=0, lt=2**63)
    scope: Line  # A digest of all else that the copy rests on.
    moment: restores.Moment = restores.Moment()  # When it was given.


class HistoryNews(BaseModel):
    cursor: Cursor
    is_whole: bool  # True if `records` take the place of the terminal's copy.
    records: list[PastRecord]
    gone: list[UUID]
    most_kept: int = MOST_KEPT


class Asker(NamedTuple):
    """A device: the terminals that it is and was, its copy's cursor, and who is signed in on it."""

    terminal_ids: Sequence[int]
    cursor: Cursor | None
    operator: sign_ins.Proven | None


class _Due(NamedTuple):
    """What one asker is to be sent. `changed` is None if that is a whole copy."""

    reached: Cursor
    changed: list[_Listed] | None
    record_ids: list[int]
    blinded: frozenset[RecordTarget]


def news_for(tx: Session, book: Book, askers: Sequence[Asker]) -> Sequence[HistoryNews | None]:
    """Return what has changed in each asker's records since its cursor, or else the latest ones.

    There is no history in a book that sends no verdicts back.
    """
    if not book.policy.replies:
        return [None] * len(askers)
    dues = list(_dues(tx, book, askers))
    # Those who may see the same, which is all but the experts, have their records read together.
    wanted: defaultdict[frozenset[RecordTarget], set[int]] = defaultdict(set)
    for due in dues:
        wanted[due.blinded].update(due.record_ids)
    read = {
        blinded: replies.past_records(tx, book, ids, blinded) for blinded, ids in wanted.items()
    }
    return [
        HistoryNews(
            cursor=reached,
            is_whole=changed is None,
            records=[read[blinded][id_] for id_ in sorted(record_ids) if id_ in read[blinded]],
            gone=[row.uuid for row in changed or [] if row.status not in usable.SHOWN],
        )
        for reached, changed, record_ids, blinded in dues
    ]


def _dues(tx: Session, book: Book, askers: Sequence[Asker]) -> Iterator[_Due]:
    # Read before the records, so that a commit in between is sent twice rather than never.
    count, last_erasure = changes.counts(tx, book.id)
    moment = restores.present(tx)
    # An erasure also rewords comments on other records, which nothing else would tell.
    of_book = [book.version, book.policy.show_model, last_erasure]
    # A stop takes back the model's answers, and changes no record.
    of_takeover = [kept.is_running(tx, book)] if book.policy.take_over else []
    user_ids = {asker.operator.user_id for asker in askers if asker.operator}
    experts = _experts_among(tx, book, user_ids)
    for terminal_ids, cursor, operator in askers:
        expert = experts.get(operator.user_id) if operator else None
        # What an expert may see also changes with the clock, so it is worked out at each contact.
        blinded = _blinded(tx, expert, _latest_ids(tx, terminal_ids)) if expert else set()
        scope = bases.digest_of([terminal_ids, *of_book, sorted(blinded), *of_takeover])
        reached = Cursor(count=count, scope=scope, moment=moment)

        changed = _changed_since(tx, terminal_ids, cursor, reached)
        ids = _latest_ids(tx, terminal_ids) if changed is None else [row.id for row in changed]
        if expert:
            blinded = _blinded(tx, expert, ids)
        yield _Due(reached, changed, ids, frozenset(blinded))


def _changed_since(
    tx: Session, terminal_ids: Sequence[int], cursor: Cursor | None, reached: Cursor
) -> list[_Listed] | None:
    """Return the records that changed after the cursor, or None if the copy must be made anew."""
    if cursor is None or cursor.scope != reached.scope or cursor.count > reached.count:
        return None
    # After a restore, the same counts stand for other changes.
    if cursor.moment != reached.moment and restores.any_since(tx, cursor.moment):
        return None
    if cursor.count == reached.count:
        return []
    changed = _read(tx, _CHANGED, terminal_ids, cursor.count)
    return changed if len(changed) < MOST_KEPT else None


def _latest_ids(tx: Session, terminal_ids: Sequence[int]) -> list[int]:
    """Return the records that changed last, and if there is room, the newest of the others."""
    changed = _read(tx, _CHANGED_AND_SHOWN, terminal_ids)
    changed.sort(key=lambda row: (row.changed_in, row.id), reverse=True)
    record_ids = dict.fromkeys(row.id for row in [*changed, *_read(tx, _NEWEST, terminal_ids)])
    return list(record_ids)[:MOST_KEPT]


def _read(
    tx: Session, query: Executable, terminal_ids: Sequence[int], since: int = 0
) -> list[_Listed]:
    return [
        _Listed._make(row)
        for terminal_id in terminal_ids
        for row in tx.connection().execute(query, {"terminal": terminal_id, "since": since})
    ]


def _experts_among(tx: Session, book: Book, user_ids: Collection[int]) -> dict[int, Visit]:
    """Return the visits of those users who vote in the book and are no admins, by their ids."""
    if not user_ids:
        return {}
    voters = select(User).join(Member).where(Member.book_id == book.id, Member.role == Role.EXPERT)
    users = tx.scalars(voters.where(User.id.in_(user_ids))).all()
    visits = (access.part_in(tx, user, book) for user in users)
    return {visit.user.id: visit for visit in visits if visit and not visit.may(Right.MANAGE)}


def _blinded(tx: Session, expert: Visit, record_ids: Sequence[int]) -> set[RecordTarget]:
    """Return those of the records' targets on which the expert has yet to vote."""
    records = select(Record.id).where(db.one_of(tx, Record.id, record_ids))
    return {
        (record_id, key)
        for key, is_to_come in blinding.votes_to_come(expert).items()
        for record_id in tx.scalars(records.where(is_to_come))
    }
