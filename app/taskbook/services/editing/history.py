"""Reading one record whole: its values, verdicts, and who changed what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import SQLColumnExpression, select
from sqlalchemy.orm import Session

from taskbook.errors import NotFound
from taskbook.services.books import books
from taskbook.services.books.access import Right, Visit
from taskbook.services.labels import blinding, disputes, standing, verdicts
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.records import lookup
from taskbook.spec import Spec
from taskbook.tables import (
    AuditEvent,
    Conflict,
    Import,
    Label,
    Record,
    Revision,
    SendBack,
    Source,
    Terminal,
    User,
    Verdict,
)

OfRecord = TypeVar("OfRecord", Revision, Label, Conflict, SendBack, AuditEvent)


@dataclass(frozen=True)
class History:
    """All that one visitor may see of a record. Each list is oldest first."""

    record: Record
    spec: Spec  # Every field that the book has ever had.
    terminal: Terminal | None
    revisions: Sequence[Revision]
    labels: Sequence[Label]
    standing: dict[str, list[StandingLabel]]  # By target: those of `labels` that count.
    verdicts: dict[str, Verdict]
    hidden: set[str]  # The targets whose verdict is left out until the visitor has voted.
    ruled: set[str]  # The targets that have a ruling.
    changeable_rulings: set[str]  # Those of them that the visitor may rule on again.
    replaced_ids: set[int]  # Of the votes and rulings that a later one has taken the place of.
    conflicts: Sequence[Conflict]
    send_backs: Sequence[SendBack]
    events: Sequence[AuditEvent]
    names: dict[int, str]  # Of the users who appear in it, by id.
    files: dict[int, str]  # The names of the imports' files, by the import's id.

    @property
    def current(self) -> Revision:
        return self.revisions[-1]

    def author_of(self, label: Label) -> str:
        """Name who or what gave a label."""
        if label.user_id:
            return self.names[label.user_id]
        if label.import_id:
            return "an import"
        if label.source is Source.RULE:
            return "the book's rules"
        is_asked = label.target in self.spec.fact_targets.values()
        return "an answer on the form" if is_asked else "a later reading"

    def name_of(self, user_id: int | None) -> str:
        """Name an author. What no user is known to have entered is credited to its terminal."""
        if user_id:
            return self.names[user_id]
        return self.terminal.name if self.terminal else "an import"


def of_record(tx: Session, visit: Visit, uuid: UUID, judging: bool = False) -> History:
    """Return a record's history, less the votes and verdicts that would sway this visitor's own.

    `judging` says that they have come from the labelling form.
    """
    record = lookup.get(tx, visit.book, uuid)
    revisions = _rows(tx, record, Revision, Revision.number)
    if not revisions:
        raise NotFound(f"Record {uuid} has been erased.")
    labels = _rows(tx, record, Label, Label.id)
    conflicts = _rows(tx, record, Conflict, Conflict.id)
    send_backs = _rows(tx, record, SendBack, SendBack.revision)
    events = _rows(tx, record, AuditEvent, AuditEvent.id)
    user_ids = {
        row.user_id for rows in (revisions, labels, conflicts, send_backs, events) for row in rows
    }
    import_ids = {record.import_id} | {
        row.import_id for rows in (revisions, labels) for row in rows
    }
    files = select(Import.id, Import.file_name).where(Import.id.in_(import_ids))
    by_target = {
        key: counted for (_, key), counted in verdicts.standing_labels(tx, [record.id]).items()
    }
    sees_all = visit.may(Right.MANAGE) and not judging
    visible = labels if sees_all else _visible_labels(visit, labels, by_target)
    hidden = blinding.hidden_on(tx, visit, record, judging)
    visible_ids = {label.id for label in visible}
    return History(
        record=record,
        spec=books.whole_spec(tx, visit.book),
        terminal=tx.get(Terminal, record.terminal_id) if record.terminal_id else None,
        revisions=revisions,
        labels=visible,
        standing={
            key: [label for label in counted if label.id in visible_ids]
            for key, counted in by_target.items()
        },
        verdicts={
            key: verdict
            for key, verdict in verdicts.of_record(tx, record).items()
            if key not in hidden
        },
        hidden=hidden,
        ruled={key for key, counted in by_target.items() if standing.ruling_in(counted)},
        changeable_rulings={
            key for key, counted in by_target.items() if disputes.may_change_ruling(visit, counted)
        },
        replaced_ids={
            label.id for counted in by_target.values() for label in standing.replaced_in(counted)
        },
        conflicts=conflicts,
        send_backs=send_backs,
        events=events,
        names=dict(tx.execute(select(User.id, User.name).where(User.id.in_(user_ids))).all()),
        files=dict(tx.execute(files).all()),
    )


def _rows(
    tx: Session, record: Record, table: type[OfRecord], order: SQLColumnExpression[Any]
) -> Sequence[OfRecord]:
    return tx.scalars(select(table).filter_by(record_id=record.id).order_by(order)).all()


def _visible_labels(
    visit: Visit, labels: Sequence[Label], by_target: Mapping[str, Sequence[StandingLabel]]
) -> Sequence[Label]:
    """Return the labels to show. An expert sees others' votes on a target only after voting."""
    user_id = visit.user.id
    voted_targets = {
        key
        for key, counted in by_target.items()
        if any(label.user_id == user_id and label.source is not Source.FACT for label in counted)
    }
    return [
        label
        for label in labels
        if label.user_id == user_id or label.source is Source.FACT or label.target in voted_targets
    ]
