"""What a new quorum, or a new way of agreeing, does to the records that have votes.

It holds for open targets, and verdicts already reached stand.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, case, exists, func, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import standing, verdicts
from taskbook.services.labels.standing import StandingLabel
from taskbook.spec.policy import Policy
from taskbook.tables import Book, Label, Record, Rework, ReworkKind, Source, Verdict

# The settings by which votes become verdicts.
SETTINGS = {"quorum", "stop_at_agreement", "agree_within"}

_PENDING = (
    select(Rework)
    .filter_by(book_id=bindparam("book_id"), kind=ReworkKind.QUORUM)
    .order_by(Rework.id)
)
_ITS_VERDICT = (Verdict.record_id == Label.record_id) & (Verdict.target == Label.target)


def catch_up(tx: Session, book: Book, record_ids: Collection[int]) -> None:
    """Apply the changes that are still on their way to these locked records.

    Whatever changes their labels calls this first, and so finds them as it would afterwards.
    """
    for rework in tx.scalars(_PENDING, {"book_id": book.id}).all():
        apply(tx, book, [id_ for id_ in record_ids if id_ > rework.after_id], rework)


def apply(tx: Session, book: Book, record_ids: Collection[int], rework: Rework) -> None:
    """Look again at the votes on locked records, by the settings of one change. Safe to repeat."""
    _note_enough_votes(tx, record_ids)
    is_settled = exists().where(_ITS_VERDICT, Verdict.source != Source.RULE)
    open_targets = (
        select(Label.record_id, Label.target, func.max(Label.id))
        .join(Record, STANDING)
        .where(db.one_of(tx, Label.record_id, record_ids), Label.source == Source.EXPERT)
        .where(Label.target.in_([target.key for target in book.spec.targets]), ~is_settled)
        .group_by(Label.record_id, Label.target)
    )
    newest_vote = {(record_id, key): id_ for record_id, key, id_ in tx.execute(open_targets)}
    if not newest_vote:
        return
    # The settings may have changed again since. A later vote was cast under the later ones.
    as_they_were = {place for place, id_ in newest_vote.items() if id_ <= rework.newest_id}
    if as_they_were:
        verdicts.settle(tx, book, as_they_were, policy=Policy.model_validate(rework.settings))
    if voted_since := newest_vote.keys() - as_they_were:
        verdicts.settle(tx, book, voted_since)
    # Again, for the verdicts just reached: an Undo must find them if a label reopens them.
    _note_enough_votes(tx, record_ids)


def _note_enough_votes(tx: Session, record_ids: Collection[int]) -> None:
    """Note on the votes of each verdict that they were enough, so that it outlasts a new quorum.

    They may be fewer than the quorum at which they were cast, if that was lowered since. The votes
    that they replaced get the same note, as an Undo brings those back.
    """
    vote_count = func.count(case((~verdicts.REPLACED, 1)))
    fewer_than_noted = (
        select(Label.record_id, Label.target)
        .join(Record, STANDING)
        .join(Verdict, _ITS_VERDICT)
        .where(db.one_of(tx, Label.record_id, record_ids))
        .where(Verdict.source.in_([Source.EXPERT, Source.PANEL]))
        .where(Label.source == Source.EXPERT, Label.value.is_not(None))
        .group_by(Label.record_id, Label.target)
        .having(vote_count < func.max(Label.quorum))
    )
    places = tx.execute(fewer_than_noted).all()
    if not places:
        return
    labels = verdicts.standing_labels(tx, {record_id for record_id, _ in places})
    if notes := [note for record_id, key in places for note in _notes(labels[record_id, key])]:
        noting = update(Label).filter_by(id=bindparam("label")).values(quorum=bindparam("votes"))
        tx.connection().execute(noting, notes)


def _notes(labels: Sequence[StandingLabel]) -> list[dict[str, int]]:
    """Return each of a settled target's labels that asks for more votes than settled it."""
    votes = len(standing.votes_in(labels))
    if not votes or standing.ruling_in(labels):
        return []
    return [{"label": label.id, "votes": votes} for label in labels if (label.quorum or 0) > votes]
