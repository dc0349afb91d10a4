"""Which recovery key the backups are encrypted for.

A key is in use only once an admin has given it from their own computer. So it cannot be one that
exists only on the server, and would be lost with it.
"""

from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import lock
from taskbook.errors import Invalid
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import encryption
from taskbook.services.events import audit
from taskbook.tables import RecoveryKey, User

# After this long, the admins are asked to show that they still have it.
TRUSTED_FOR = timedelta(days=180)


def in_use(tx: Session) -> RecoveryKey | None:
    return tx.scalar(select(RecoveryKey).where(RecoveryKey.given_at.is_not(None)))


def ever_used(tx: Session) -> list[str]:
    """Return the public half of every key that has been in use."""
    return list(tx.scalars(select(RecoveryKey.public_key)))


def give(tx: Session, user: User, text: str, may_replace: bool) -> str:
    """Use the key in `text`, of which only the public half is stored, and return its name."""
    [secret, *others] = encryption.keys_in(text)
    if others:
        raise Invalid("That holds several keys. Give only one.")
    public_key = str(secret.to_public())
    lock(tx, "recovery key")
    current = in_use(tx)
    is_new = current is None or current.public_key != public_key
    if current and is_new and not may_replace:
        raise Invalid(
            f"That is the key {encryption.name_of(public_key)}, but backups are encrypted for "
            f"{encryption.name_of(current.public_key)}. To change keys, tick the box."
        )
    set_aside(tx)
    tx.merge(RecoveryKey(public_key=public_key, given_at=clock.now()))
    action = Action.RECOVERY_KEY_SET if is_new else Action.RECOVERY_KEY_CHECKED
    audit.log(tx, user, action, key=encryption.name_of(public_key))
    return encryption.name_of(public_key)


def set_aside(tx: Session) -> None:
    """Use no key, so that nothing leaves the machine until an admin gives one."""
    tx.execute(update(RecoveryKey).values(given_at=None))
