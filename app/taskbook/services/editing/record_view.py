"""A record's history, arranged as its page tells it: revision by revision, with what changed."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from taskbook.messages.audit import Action
from taskbook.services.books import kept, list_titles
from taskbook.services.books.access import Right, Visit
from taskbook.services.editing import (
    cell_conflicts,
    conflict_reviews,
    correction_form,
    history,
    statuses,
)
from taskbook.services.editing.correction_form import CorrectionBoxes
from taskbook.services.editing.file_values import OpenCell
from taskbook.services.editing.history import History
from taskbook.services.labels import fact_changes, standing
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.records import flags, naming, send_backs
from taskbook.spec import Field, Spec, Target, Values
from taskbook.tables import AuditEvent, Conflict, Label, Revision, SendBack, Source

DECISIONS = {
    Action.RECORD_ACCEPTED,
    Action.FACT_MOVED_OUT,
    Action.FACT_MOVED_IN,
    Action.FACT_CHANGE_UNDONE,
    Action.RESULT_ASSIGNED,
    Action.CELL_CONFLICTS_SETTLED,
}


@dataclass(frozen=True)
class ValueChange:
    """A field that differs between two sets of values. None is a gap."""

    field: Field
    old: Any
    new: Any
    where: str = ""  # The rows around it, in words, if it lies in a repeat.


@dataclass(frozen=True)
class RevisionView:
    """A revision, how it differs from the one before, and what people said of it."""

    revision: Revision
    changes: list[ValueChange]
    renamed: dict[str, list[str | None]]  # Like `Revision.renamed`, less what `changes` tells.
    labels: list[Label]
    send_backs: list[SendBack]


@dataclass(frozen=True)
class ConflictView:
    """A conflict, and how its values differ from the record's current ones."""

    conflict: Conflict
    changes: list[ValueChange]
    renamed: dict[str, list[str | None]]


@dataclass(frozen=True)
class FactView:
    """A target's fact, and what can be done with it."""

    target: Target
    fact: StandingLabel | None
    label_id: int  # Of the newest fact, even one that takes the others back. 0 if there is none.
    can_undo: bool


@dataclass(frozen=True)
class RecordView:
    """What a record's page shows."""

    name: str
    history: History
    revisions: list[RevisionView]
    open_conflicts: list[ConflictView]
    reviewed_conflicts: list[ConflictView]
    cell_conflicts: list[OpenCell]
    status_changes: list[AuditEvent]
    decisions: list[AuditEvent]  # What admins did that no revision or label tells of.
    facts: list[FactView]
    form: CorrectionBoxes
    can_send_back: bool
    flagged: flags.Flagged | None
    by_model: Values | None  # If the model keeps it: the answers, or none for one who may vote.


def of_record(tx: Session, visit: Visit, uuid: UUID, judging: bool = False) -> RecordView:
    """Return what the record's page shows this visitor, as `history.of_record` allows."""
    book = visit.book
    past = history.of_record(tx, visit, uuid, judging)
    conflicts = [_conflict_view(past, conflict) for conflict in past.conflicts]
    by_model = kept.answers(tx, book, [past.record.id]).get(past.record.id)
    if by_model and (judging or not visit.may(Right.MANAGE)):
        by_model = {}
    return RecordView(
        name=naming.name_of(
            past.spec, past.record, past.current.values, list_titles.of_book(tx, book)
        ),
        history=past,
        revisions=_revision_views(past),
        open_conflicts=[view for view in conflicts if not view.conflict.reviewed_at],
        reviewed_conflicts=[view for view in conflicts if view.conflict.reviewed_at],
        cell_conflicts=cell_conflicts.of_record(tx, book, past.record),
        status_changes=[
            event for event in past.events if event.action in statuses.ACTIONS.values()
        ],
        decisions=[event for event in past.events if event.action in DECISIONS],
        facts=[
            _fact_view(tx, target, past.standing.get(target.key, []))
            for target in book.spec.targets
            if not fact_changes.is_a_later_reading(book, target.key)
        ],
        form=correction_form.boxes(book.spec, past),
        can_send_back=send_backs.is_possible(tx, past.record),
        flagged=flags.described(tx, book, [past.record.id]).get(past.record.id),
        by_model=by_model,
    )


def _conflict_view(past: History, conflict: Conflict) -> ConflictView:
    current = past.current.values
    changes = _changes(past.spec, current, conflict_reviews.offered(conflict, current))
    names = {
        "subject": [past.record.subject, conflict.subject],
        "reference": [past.record.reference, conflict.reference],
    }
    renamed = {
        kind: [old, new or None]
        for kind, (old, new) in names.items()
        if new not in (None, old or "")
    }
    return ConflictView(conflict, changes, _not_among(renamed, changes))


def _not_among(renamed: Mapping[str, Any], changes: Sequence[ValueChange]) -> dict[str, Any]:
    """Return the changes of subject and reference that no change of a field tells already."""
    told = [[change.old, change.new] for change in changes]
    return {kind: pair for kind, pair in renamed.items() if pair not in told}


def _fact_view(tx: Session, target: Target, labels: Sequence[StandingLabel]) -> FactView:
    newest = standing.newest_fact(labels)
    can_undo = fact_changes.undoable(tx, labels) is not None
    return FactView(target, standing.fact_in(labels), newest.id if newest else 0, can_undo)


def _revision_views(past: History) -> list[RevisionView]:
    labels = defaultdict(list)
    times = [revision.created_at for revision in past.revisions]
    for label in _without_repeats(past.labels):
        # A fact belongs to no revision, and is told with the one of its time.
        labels[label.revision or max(bisect_right(times, label.created_at), 1)].append(label)
    views = []
    previous = past.revisions[0]
    for revision in past.revisions:
        number = revision.number
        changes = _changes(past.spec, previous.values, revision.values)
        requests = [request for request in past.send_backs if request.revision == number]
        renamed = _not_among(revision.renamed or {}, changes)
        views.append(RevisionView(revision, changes, renamed, labels[number], requests))
        previous = revision
    return views


def _without_repeats(labels: Sequence[Label]) -> Iterable[Label]:
    """Leave out the earlier copies of a fact that came back to the record, or was stated again."""
    by_content = {
        (label.target, label.value, label.created_at, label.user_id, label.import_id)
        if label.source is Source.FACT
        else label.id: label
        for label in labels
    }
    return by_content.values()


def _changes(spec: Spec, old: Values, new: Values) -> list[ValueChange]:
    return list(_changes_among(spec.entered.values(), old, new, ""))


def _changes_among(
    fields: Iterable[Field], old: Values, new: Values, where: str
) -> Iterator[ValueChange]:
    for field in fields:
        before, after = old.get(field.key), new.get(field.key)
        if before == after:
            continue
        if not field.inner_fields or len(before or ()) != len(after or ()):
            yield ValueChange(field, before, after, where)
        if field.inner_fields:
            for position, old_row, new_row in _differing_rows(before or [], after or []):
                row = f"{where}{field.name}, row {position + 1}: "
                yield from _changes_among(field.inner_fields, old_row, new_row, row)


def _differing_rows(old: list[Values], new: list[Values]) -> Iterator[tuple[int, Values, Values]]:
    """Pair each changed row with its earlier self. One that only moved up or down is no change."""
    texts = ([json.dumps(row, sort_keys=True) for row in rows] for rows in (old, new))
    matcher = SequenceMatcher(None, next(texts), next(texts))
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            pairs = zip_longest(old[old_start:old_end], new[new_start:new_end])
            for offset, (before, after) in enumerate(pairs):
                position = (old_start if after is None else new_start) + offset
                yield position, before or {}, after or {}
