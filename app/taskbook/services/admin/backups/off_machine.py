"""How the backups that leave the machine stand, for the server's status."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.messages import Message
from taskbook.messages.status import BackupNotSent, NoRecoveryKey, RecoveryKeyUnchecked
from taskbook.services.admin.backups import copy_names, encryption, recovery_keys
from taskbook.tables import BackupRemote, RecoveryKey


class SentCopy(NamedTuple):
    address: str
    made_at: datetime


@dataclass(frozen=True)
class OffMachine:
    key: RecoveryKey | None
    addresses: list[str]  # Where the workers are set to send backups.
    remotes: list[BackupRemote]  # Those of them that have been tried.

    @property
    def key_name(self) -> str | None:
        return encryption.name_of(self.key.public_key) if self.key else None

    @property
    def last_copy(self) -> SentCopy | None:
        newest = (copy for remote in self.remotes for copy in _copies_at(remote)[:1])
        return max(newest, key=lambda copy: copy.made_at, default=None)

    def problems(self) -> Iterator[Message]:
        if self.key is None or self.key.given_at is None:
            if self.addresses:
                yield NoRecoveryKey()
            return
        for remote in self.remotes:
            if remote.failure:
                yield BackupNotSent(cause=remote.failure)
        if clock.now() - self.key.given_at > recovery_keys.TRUSTED_FOR:
            yield RecoveryKeyUnchecked(days=recovery_keys.TRUSTED_FOR.days)


def of_server(tx: Session, addresses: Iterable[str | None]) -> OffMachine:
    """Return how sending stands at these places, of which None stands for none."""
    in_use = sorted(set(filter(None, addresses)))
    remotes = filter(None, (tx.get(BackupRemote, address) for address in in_use))
    return OffMachine(recovery_keys.in_use(tx), in_use, list(remotes))


def copies(tx: Session) -> list[SentCopy]:
    """Return the backups that were last seen off the machine, also at places no longer in use."""
    return [copy for remote in tx.scalars(select(BackupRemote)) for copy in _copies_at(remote)]


def _copies_at(remote: BackupRemote) -> list[SentCopy]:
    """Return the backups that were last seen at one place, the newest first."""
    found = reversed(copy_names.copies_among(remote.copies.split()))
    return [SentCopy(f"{remote.address}/{copy.name}", copy.made_at) for copy in found]
