"""A user's own labels and rulings: listing them, and taking them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from uuid import UUID

from sqlalchemy import ColumnElement, Select, and_, exists, select
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import list_titles, usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.books.usable import STANDING
from taskbook.services.events import audit
from taskbook.services.labels import queue, repeats, verdicts, writer
from taskbook.services.records import lookup, naming
from taskbook.tables import Dispute, Label, Record, Revision, Source, Verdict

PAGE = 50
LABELLED_MORE = "You have labelled more since that page was shown, so nothing was taken back."


@dataclass(frozen=True)
class Save:
    """The labels that a user saved on a record with one press, one for each target."""

    record: Record
    record_name: str
    labels: list[Label]

    @property
    def label_id(self) -> int:
        """The id by which an Undo names this save."""
        return max(label.id for label in self.labels)


@dataclass(frozen=True)
class Undone:
    """What an Undo took back, and the user's earlier labels that it brought back into force."""

    save: Save
    restored: list[Label]
    was_done_before: bool = False


@dataclass(frozen=True)
class OwnLabel:
    """One of a user's labels, and what its target has come to."""

    label: Label
    record: Record
    record_name: str
    stands: bool  # False if the record has been given other values since.
    verdict: Verdict | None
    is_disputed: bool


@dataclass(frozen=True)
class OwnLabelsPage:
    rows: list[OwnLabel]
    has_more: bool


def page(tx: Session, visit: Visit, number: int) -> OwnLabelsPage:
    """Return a page of the user's labels, newest first, less those that they have replaced."""
    newest = _newest_first(visit).where(~verdicts.REPLACED).offset((number - 1) * PAGE)
    label_ids = [label.id for label in tx.scalars(newest.limit(PAGE + 1))]
    its_verdict = (Verdict.record_id == Record.id) & (Verdict.target == Label.target)
    is_disputed = exists().where(Dispute.record_id == Record.id, Dispute.target == Label.target)
    listed = (
        select(Label, Record, Revision.values, STANDING, Verdict, is_disputed)
        .join_from(Label, Record)
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(Verdict, its_verdict)
        .where(Label.id.in_(label_ids[:PAGE]))
        .order_by(Label.id.desc())
    )
    rows = [
        OwnLabel(
            label,
            record,
            naming.name_of(visit.book.spec, record, values, list_titles.of_book(tx, visit.book)),
            stands,
            verdict,
            disputed,
        )
        for label, record, values, stands, verdict, disputed in tx.execute(listed)
    ]
    return OwnLabelsPage(rows, len(label_ids) > PAGE)


def last_save(tx: Session, visit: Visit) -> Save | None:
    """Return what Undo would take back: the user's newest save that still stands."""
    label = tx.scalar(_newest_first(visit, STANDING).limit(1))
    if label is None:
        return None
    record = tx.get_one(Record, label.record_id)
    return _as_save(tx, visit, record, _saved_with(label, _standing_on(tx, visit, record)))


def undo(tx: Session, visit: Visit, uuid: UUID, label_id: int | None, only_last: bool) -> Undone:
    """Take back the save that stored this label, or else the user's last on the record.

    Its labels stay in the history. `only_last` is for the queue's Undo: it holds the record for
    the user, and refuses if they have saved anything since, as the page must then be an old one.
    """
    queue.lock(tx, visit.book)
    record = lookup.get(tx, visit.book, uuid, for_update=True)
    standing = _standing_on(tx, visit, record)
    named = tx.scalar(select(Label).where(by_user(visit), Label.id == (label_id or 0)))
    if label_id is None and standing:
        named = standing[-1]
    if named is None or named.record_id != record.id:
        raise WrongState("You have no label on this record to take back.")
    if named.retracted:
        return Undone(_as_save(tx, visit, record, [named]), [], was_done_before=True)
    if named not in standing:
        raise WrongState("The record has been corrected, so that label no longer counts anyway.")
    saved = _saved_with(named, standing)
    last = last_save(tx, visit) if only_last else None
    if last and last.label_id > saved[-1].id:
        raise WrongState(LABELLED_MORE)
    leaving = _with_copies(saved, standing)
    writer.retract(tx, visit.book, Label.id.in_([label.id for label in leaving]))
    audit.log(tx, visit.user, Action.LABELS_TAKEN_BACK, visit.book.id, record)
    if only_last or label_id is None:
        queue.claim(tx, visit.user, record)
    places = {(label.target, label.source) for label in saved}
    remaining = [label for label in standing if label not in leaving]
    restored = [label for label in remaining if (label.target, label.source) in places]
    return Undone(_as_save(tx, visit, record, saved), _last_on_each_target(restored))


def by_user(visit: Visit) -> ColumnElement[bool]:
    """Match what the user gave as a label or a ruling, on the book's present targets."""
    own = and_(
        Label.user_id == visit.user.id,
        Label.import_id.is_(None),
        Label.reference.is_(None),
        Label.target.in_([target.key for target in visit.book.spec.targets]),
    )
    if visit.may(Right.MANAGE):
        # An admin's other facts, such as one that was moved, are undone on the record's page.
        return own & ((Label.source != Source.FACT) | Label.submission.is_not(None))
    return own


def _newest_first(visit: Visit, *conditions: ColumnElement[bool]) -> Select[Label]:
    in_book = usable.where_record(Label.record_id, usable.in_book(visit.book), *conditions)
    return select(Label).where(by_user(visit), ~Label.retracted, in_book).order_by(Label.id.desc())


def _standing_on(tx: Session, visit: Visit, record: Record) -> Sequence[Label]:
    own = select(Label).join(Record, STANDING).where(by_user(visit))
    return tx.scalars(own.where(Label.record_id == record.id).order_by(Label.id)).all()


def _saved_with(named: Label, standing: Sequence[Label]) -> list[Label]:
    """Return the labels that came from the same page or request as this one, oldest first."""
    return [
        label
        for label in standing
        if label.created_at == named.created_at
        or (named.submission and label.submission == named.submission)
    ]


def _with_copies(saved: Sequence[Label], standing: Sequence[Label]) -> set[Label]:
    """Add the equal labels just before these, which would else keep their values in force."""
    leaving = set(saved)
    for label in saved:
        if not label.second_look:
            before = [old for old in standing if old.target == label.target and old.id < label.id]
            leaving.update(takewhile(partial(repeats.say_the_same, label), reversed(before)))
    return leaving


def _as_save(tx: Session, visit: Visit, record: Record, labels: Sequence[Label]) -> Save:
    values = tx.get_one(Revision, (record.id, record.revision)).values
    name = naming.name_of(visit.book.spec, record, values, list_titles.of_book(tx, visit.book))
    return Save(record, name, _last_on_each_target(labels))


def _last_on_each_target(labels: Sequence[Label]) -> list[Label]:
    return list({label.target: label for label in labels}.values())
