"""All that a book holds of a subject, in one search."""

import hashlib
from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskbook.services.admin.erasure import levels, mentions, rows, traces
from taskbook.services.admin.erasure.levels import NamingLevel
from taskbook.services.admin.erasure.mentions import Mention
from taskbook.services.admin.erasure.rows import LooseRows
from taskbook.services.admin.erasure.scopes import Scope
from taskbook.services.admin.erasure.traces import Traces
from taskbook.tables import Conflict, Label, Revision


@dataclass(frozen=True)
class Findings:
    traces: Traces
    loose: LooseRows
    mentions: list[Mention]
    levels: list[NamingLevel]

    @property
    def digest(self) -> str:
        """Changes if erasing would take other records or texts than those that were shown."""
        found = self.traces
        texts = sorted(mention.text for mention in self.mentions)
        shown = (sorted(found.spellings), found.erased_ids, sorted(found.corrected), texts)
        names = (found.registered, sorted(found.names.names))
        return hashlib.sha256(repr((shown, names, self.levels)).encode()).hexdigest()

    @property
    def record_ids(self) -> set[int]:
        """Every record by whose revisions or labels something was found."""
        rows = (mention.row for mention in self.mentions)
        mentioning = (row.record_id for row in rows if isinstance(row, Revision | Conflict | Label))
        found = self.traces
        return {*found.erased_ids, *found.corrected, *mentioning, *self.loose.strayed.values()}

    @property
    def is_empty(self) -> bool:
        found = self.traces
        in_records = (found.record_ids, found.corrected, found.conflicts, self.mentions)
        beside_them = (self.loose.answer_ids, self.loose.waiting_ids, self.levels, found.registered)
        return not any((*in_records, *beside_them))


def search(tx: Session, scope: Scope, subject: str) -> Findings:
    found = traces.find(tx, scope, subject)
    return Findings(
        found,
        rows.find_loose(tx, scope, found),
        mentions.find(tx, scope, found),
        levels.find(tx, scope.book, found),
    )
