"""Ending sign-ins for good. Their rows stay, for their proofs."""

from sqlalchemy import ColumnElement, case, literal, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.services.events import ledger
from taskbook.tables import LedgerKind, SignIn


def end(tx: Session, which: ColumnElement[bool]) -> None:
    """End the sign-ins that meet a condition, also any that only the clock has ended so far."""
    now = literal(clock.now(), SignIn.expires_at.type)
    sooner = case((SignIn.expires_at > now, now), else_=SignIn.expires_at)
    ending = update(SignIn).where(which, ~SignIn.ended).values(ended=True, expires_at=sooner)
    ledger.add(tx, LedgerKind.SIGN_IN, *tx.scalars(ending.returning(SignIn.digest)))
