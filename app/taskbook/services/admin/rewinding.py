"""Pulls back the stored times that were left in the future when the clock was set back.

Whatever waits for one of them would otherwise wait for as long again. Jobs' times are pulled back
by `leases.rewind`. Times that are history, such as a record's, stay as they were.
"""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, exists, select, true, update
from sqlalchemy.orm import InstrumentedAttribute

from taskbook import clock
from taskbook.db import UNSYNCHRONISED, Database
from taskbook.services.accounts import sign_ins
from taskbook.services.labels import queue
from taskbook.services.runs import photo_progress
from taskbook.tables import (
    AlertDelivery,
    AskedPhoto,
    Claim,
    HeldPhoto,
    Import,
    ImportStatus,
    PhotoFeatures,
    PhotoReading,
    SignIn,
    SignInAttempt,
    Token,
)

Time = InstrumentedAttribute[Any]


class _Limit(NamedTuple):
    """A column, how far ahead it can rightly be, and the others that are pulled back with it."""

    column: Time
    ahead: timedelta = timedelta()
    along: tuple[Time, ...] = ()
    among: ColumnElement[bool] = true()

    def is_passed(self, now: datetime) -> ColumnElement[bool]:
        return and_(self.among, self.column > now + self.ahead + clock.SKEW)


_LIMITS = [
    # What waits its turn.
    _Limit(AlertDelivery.created_at, along=(AlertDelivery.due_at,)),
    _Limit(AlertDelivery.tried_at),
    _Limit(PhotoReading.retry_at, max(photo_progress.RETRY_AFTER)),
    # What lasts only so long.
    _Limit(Claim.expires_at, queue.CLAIM_LASTS),
    _Limit(SignIn.expires_at, sign_ins.LIFETIME),
    _Limit(HeldPhoto.held_at),
    _Limit(PhotoFeatures.asked_at),
    _Limit(Import.created_at, among=Import.status == ImportStatus.PREVIEWED),
    # What a rate is counted from.
    _Limit(SignInAttempt.created_at),
    _Limit(AskedPhoto.created_at),
    _Limit(Token.used_at),
]


def pull_back(db: Database) -> None:
    """Give each time that lies further ahead than it can the latest value that it could have."""
    with db.read() as tx:
        now = clock.now()
        passed = [
            limit for limit in _LIMITS if tx.scalar(select(exists().where(limit.is_passed(now))))
        ]
    for limit in passed:
        with db.write() as tx:
            now = clock.now()
            latest = dict.fromkeys((limit.column, *limit.along), now + limit.ahead)
            pulling = update(limit.column.class_).where(limit.is_passed(now)).values(latest)
            tx.execute(pulling, execution_options=UNSYNCHRONISED)
