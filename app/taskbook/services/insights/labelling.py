"""What the labelling page shows of one record.

It lives apart from `services.labels` because it needs a record's history and the serving model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.model.answer import Answer
from taskbook.services.books.access import Visit
from taskbook.services.editing import history
from taskbook.services.editing.history import History
from taskbook.services.jobs import analyses
from taskbook.services.labels import (
    offering,
    queue,
    queue_views,
    relabelling,
    rules,
    second_looks,
    standing,
)
from taskbook.services.labels.order import Order
from taskbook.services.labels.queue_views import OwnQueue
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.records import photo_features, send_backs
from taskbook.services.runs import serving
from taskbook.spec import Target, Values
from taskbook.tables import Book, Record, Revision, Source

# A shorter queue will be finished anyway, so it goes oldest first.
WORTH_ORDERING = 20
# An order stays good for a while: one more label changes little.
REORDER_AFTER = timedelta(minutes=1)
# That of photos rests on a model of its own, which gains from every few verdicts.
REORDER_PHOTOS_AFTER = timedelta(seconds=20)
# The keys 1 to 9 press them.
MOST_BUTTONS = 9


class NextPhoto(NamedTuple):
    """A photo of the record that is likely to come next, which the browser fetches meanwhile."""

    uuid: UUID
    digest: str


@dataclass(frozen=True)
class CaseToJudge:
    """A record, the targets to judge it on, and the state of the queue that it came from."""

    history: History
    targets: list[Target]
    other_targets: list[Target]  # The experts' targets that the form leaves out.
    own_labels: dict[str, StandingLabel]  # By target: what this user said last.
    ruled: set[str]  # The targets that a ruling has settled.
    model_answer: Answer | None  # None unless the book shows it, and its photos have been read.
    replaceable: set[str]  # The targets with a fact that this user's label would replace.
    second_look: bool
    own_queue: OwnQueue | None  # None on a second look.
    waiting: int
    rule_verdicts_to_review: int
    can_send_back: bool
    next_photos: list[NextPhoto]
    shown_at: float  # In Unix time. The form sends it back, to time the expert.

    @property
    def last_fact(self) -> int:
        """The id of the record's newest fact, or 0. The form sends it back."""
        facts = (label for label in self.history.labels if label.source is Source.FACT)
        return max((fact.id for fact in facts), default=0)

    @property
    def earlier_comment(self) -> StandingLabel | None:
        """The user's vote whose comment a change starts from, if those shown have just one."""
        earlier = filter(None, (self.own_labels.get(target.key) for target in self.targets))
        by_comment = {
            (label.comment, label.to_operator): label
            for label in earlier
            if label.comment and label.value is not None
        }
        return next(iter(by_comment.values())) if len(by_comment) == 1 else None

    @property
    def takes_one_press(self) -> bool:
        """Whether the whole judgement is a choice between a few buttons."""
        return len(self.targets) == 1 and 0 < len(self.targets[0].options) <= MOST_BUTTONS


def case_to_judge(
    db: Database, visit: Visit, uuid: UUID, second_look: bool, only: Sequence[str] = ()
) -> CaseToJudge:
    """Return what an expert needs to judge a record, and ask for a long queue to be ordered.

    `only` names the targets to judge, if the expert has chosen them.
    """
    with db.read() as tx:
        case = _read_case(tx, visit, uuid, second_look, only)
    if case.waiting > WORTH_ORDERING and not second_look:
        rest = REORDER_PHOTOS_AFTER if visit.book.spec.photo_parameters else REORDER_AFTER
        analyses.want(db, visit.book, Order, rest=rest)
    return case


def _read_case(
    tx: Session, visit: Visit, uuid: UUID, second_look: bool, only: Sequence[str]
) -> CaseToJudge:
    book = visit.book
    record_history = history.of_record(tx, visit, uuid)
    if second_look:
        own_queue = None
        waiting = second_looks.count(tx, book)
        model_answer = None
    else:
        own_queue = queue_views.own_queue(tx, visit)
        waiting = own_queue.in_all.number
        model_answer = _model_answer(tx, book, record_history.current.values)
    judged = queue.judged_targets(book) or list(book.spec.targets)
    chosen = [target for target in book.spec.targets if target.key in only]
    # If no target needs this expert's vote, all may be judged again.
    targets = chosen or queue.targets_for(tx, book, visit.user, record_history.record) or judged
    own_labels = {
        key: label
        for key, labels in record_history.standing.items()
        for label in standing.answers_in(labels)
        if label.user_id == visit.user.id
    }
    return CaseToJudge(
        history=record_history,
        targets=targets,
        other_targets=[target for target in judged if target not in targets],
        own_labels={} if second_look else own_labels,
        ruled=record_history.ruled,
        model_answer=model_answer,
        replaceable={
            key
            for key, labels in record_history.standing.items()
            if standing.fact_in(labels) and relabelling.may_replace(visit, labels, on_page=True)
        },
        second_look=second_look,
        own_queue=own_queue,
        waiting=waiting,
        rule_verdicts_to_review=rules.share_of_verdicts(tx, book).excess,
        can_send_back=send_backs.is_possible(tx, record_history.record),
        next_photos=[] if second_look else _next_photos(tx, visit, record_history.record),
        shown_at=clock.now().timestamp(),
    )


def _next_photos(tx: Session, visit: Visit, record: Record) -> list[NextPhoto]:
    keys = [field.key for field in visit.book.spec.photo_fields]
    following = offering.likely_after(tx, visit.book, visit.user, record) if keys else None
    if following is None:
        return []
    values = tx.get_one(Revision, (following.id, following.revision)).values
    return [NextPhoto(following.uuid, values[key]) for key in keys if key in values]


def _model_answer(tx: Session, book: Book, values: Values) -> Answer | None:
    if not (book.policy.experts_see_model and serving.answers_cases(tx, book)):
        return None
    served = serving.served(tx, book)
    [case] = photo_features.attach(tx, book.id, served.bundle.spec, [values])
    if not photo_features.is_ready(served.bundle.spec, case):
        return None
    [answer] = served.answer([case], explain=False)
    return answer
