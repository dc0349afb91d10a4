"""What a correction's sender was looking at, and which corrections have been taken already.

A sender with no network numbers each correction as if its last had made the next revision. Once
someone else has corrected the record, that number names values which the sender never saw.
"""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import InvalidValues, Problem
from taskbook.services.accounts import tokens
from taskbook.services.events import restores
from taskbook.services.events.audit import Actor
from taskbook.services.records.receipts import Correction
from taskbook.spec import Values
from taskbook.tables import Record, Revision, TakenCorrection, Terminal

DIGEST_LENGTH = 16
# In place of a digest: no value matches it, so the field conflicts unless both sides agree.
IN_DOUBT = "?"


@dataclass(frozen=True)
class Base:
    """The values that a correction started from."""

    revision: Revision  # The last that its sender is known to have seen.
    digests: dict[str, str]  # Of each value, by key. An absent key is a gap.

    @classmethod
    def of(cls, revision: Revision) -> "Base":
        return cls(revision, digests_of(revision.values))

    def had(self, key: str, value: Any) -> bool:
        """Return True if the field had this value. None is a gap."""
        return self.digests.get(key) == (None if value is None else digest_of(value))


def digest_of(value: Any) -> str:
    """Return a short hash of JSON, in which 6 and 6.0 are one number."""
    canonical = json.loads(json.dumps(value), parse_int=float)
    return tokens.digest(json.dumps(canonical, sort_keys=True))[:DIGEST_LENGTH]


def digests_of(values: Values) -> dict[str, str]:
    return {key: digest_of(value) for key, value in values.items()}


def sender_id(sender: Actor) -> int | None:
    """Return the user who sends a correction, or None for a terminal."""
    return None if sender is None or isinstance(sender, Terminal) else sender.id


def find(
    tx: Session, sender: Actor, record: Record, replaces: int, follows_own: bool | None
) -> Base | None:
    """Return a correction's base, or None if the record has been erased.

    `follows_own` is as in `Correction`. Raise `InvalidValues` if there is no such revision.
    """
    if tx.get(Revision, (record.id, record.revision)) is None:
        return None
    named = tx.get(Revision, (record.id, replaces)) if replaces <= record.revision else None
    own = None if follows_own is False else _last_taken(tx, sender, record, replaces - 1)
    if own and (follows_own or not named or not _may_have_read(sender, own, replaces)):
        return Base(tx.get_one(Revision, (record.id, own.base_revision)), own.digests)
    if follows_own and replaces > 1:
        # The correction before it was discarded, or came before these were remembered.
        named = tx.get(Revision, (record.id, min(replaces - 1, record.revision)))
    if named is None:
        message = f"The record has no revision {replaces}."
        raise InvalidValues([Problem("replaces", "no_revision", message)])
    return Base.of(named)


def across_restore(
    tx: Session, sender: Actor, record: Record, correction: Correction
) -> Base | None:
    """Return the base of a correction whose revision a restore has lost, or else None.

    Its number may now be that of values which its sender never saw. So it starts from its sender's
    last correction that has come since, or from the last revision that outlived the restore.
    """
    read_at, replaces = correction.read_at, correction.replaces
    if read_at is None or replaces == 1 or (restores.last_at(tx) or read_at) <= read_at:
        return None
    if correction.follows_own and _last_taken(tx, sender, record, replaces - 1):
        return None
    # The first is as it was entered, even if it has been sent again since.
    was_seen = (Revision.created_at <= read_at) | (Revision.number == 1)
    revisions = select(Revision).filter_by(record_id=record.id).where(was_seen)
    seen = tx.scalar(revisions.order_by(Revision.number.desc()).limit(1))
    if seen is None or seen.number >= replaces:
        return None
    taken = select(TakenCorrection).filter_by(record_id=record.id, sender_id=sender_id(sender))
    since = taken.where(TakenCorrection.created_at > read_at, TakenCorrection.replaces < replaces)
    if own := tx.scalar(since.order_by(TakenCorrection.id.desc()).limit(1)):
        return Base(tx.get_one(Revision, (record.id, own.base_revision)), own.digests)
    return Base.of(seen)


def in_doubt(
    tx: Session, sender: Actor, record: Record, replaces: int, base: Base, sent: Values
) -> Base:
    """Return the base of a terminal that does not say whether it follows its own correction.

    A value that repeats its last correction's, against the base, may be a change or a leftover.
    """
    own = _last_taken(tx, sender, record, replaces - 1)
    if own is None:
        return base
    sent_digests = digests_of(sent)
    doubts = {
        key: IN_DOUBT
        for key in own.digests.keys() | base.digests.keys()
        if own.digests.get(key) == sent_digests.get(key) != base.digests.get(key)
    }
    return Base(base.revision, base.digests | doubts)


def was_stored_unnoted(
    tx: Session, record: Record, replaces: int, sent: Values, user_id: int | None
) -> bool:
    """Return True for the retry of a correction from before format 0004, which has no note."""
    if replaces >= record.revision:
        return False
    successor = tx.get_one(Revision, (record.id, replaces + 1))
    if (successor.values, successor.user_id, successor.import_id) != (sent, user_id, None):
        return False
    noted = select(TakenCorrection.id).filter_by(record_id=record.id, left_at=successor.number)
    return tx.scalar(noted.limit(1)) is None


def _last_taken(
    tx: Session, sender: Actor, record: Record, replaces: int
) -> TakenCorrection | None:
    taken = select(TakenCorrection).filter_by(
        record_id=record.id, sender_id=sender_id(sender), replaces=replaces
    )
    return tx.scalar(taken.order_by(TakenCorrection.id.desc()).limit(1))


def _may_have_read(sender: Actor, own: TakenCorrection, number: int) -> bool:
    """Return True if the sender can have read this revision since its own correction."""
    if own.left_at > number:
        return False
    if not isinstance(sender, Terminal):
        return True
    return sender.contact_at is not None and sender.contact_at > own.created_at
