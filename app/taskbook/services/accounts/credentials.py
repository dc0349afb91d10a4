"""What lets someone in as a user, listed so that each can be revoked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.messages.audit import Action
from taskbook.services.accounts import endings, sign_ins, tokens
from taskbook.services.events import audit
from taskbook.spec.numbers import Ordinal
from taskbook.tables import SignIn, Token, TokenKind, User


@dataclass(frozen=True)
class Credentials:
    """A user's current sign-ins and API tokens, newest first."""

    sign_ins: Sequence[SignIn]
    tokens: Sequence[Token]


class Revocation(BaseModel):
    """Names the credential to revoke."""

    kind: Literal["sign-in", "token"]
    id: Ordinal


def of_user(tx: Session, user: User) -> Credentials:
    current = select(SignIn).where(SignIn.user_id == user.id, sign_ins.is_current())
    api_tokens = select(Token).filter_by(user_id=user.id, kind=TokenKind.API)
    return Credentials(
        tx.scalars(current.order_by(SignIn.id.desc())).all(),
        tx.scalars(api_tokens.order_by(Token.id.desc())).all(),
    )


def revoke(tx: Session, actor: User, owner: User, revocation: Revocation) -> None:
    """End one of the owner's credentials. Harmless to repeat, or if it is not the owner's."""
    if revocation.kind == "token":
        is_theirs = (Token.user_id == owner.id) & (Token.kind == TokenKind.API)
        tokens.revoke_where(tx, is_theirs & (Token.id == revocation.id))
    else:
        endings.end(tx, (SignIn.id == revocation.id) & (SignIn.user_id == owner.id))
    audit.log(
        tx,
        actor,
        Action.TOKEN_REVOKED if revocation.kind == "token" else Action.SIGN_IN_REVOKED,
        name=owner.name,
    )
