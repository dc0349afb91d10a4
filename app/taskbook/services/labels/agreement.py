"""The job that compares the experts with each other and with the model, and weights their votes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.methods.agreement import krippendorff_alpha
from taskbook.methods.arrays import Floats
from taskbook.services.accounts import users
from taskbook.services.books import usable
from taskbook.services.books.usable import STANDING
from taskbook.services.jobs import analyses
from taskbook.services.labels import reworks, verdicts, weights
from taskbook.services.labels.agreement_report import Agreement, ExpertSummary, TargetAgreement
from taskbook.services.labels.reliability import Reliability
from taskbook.services.labels.reworks import Plan
from taskbook.services.labels.voting import Voting, voting_on
from taskbook.spec import Target
from taskbook.tables import Book, Label, Prediction, Record, Rework, ReworkKind, Source, User

MOST_LABELS_COMPARED = 100_000
# New weights move every panel's verdict, so they wait until the number of shared records has
# changed by this share.
CHANGE_TO_REWEIGH = 0.05


class _ExpertLabel(NamedTuple):
    """An expert's label, beside what the model said of the same record."""

    record_id: int
    user_id: int
    value: Any
    seconds: float | None
    predicted: Any


def _has_a_panel(tx: Session, book: Book) -> bool:
    return book.policy.quorum > 1


@analyses.register(Agreement, kept_fresh_if=_has_a_panel, rest=timedelta(seconds=30))
def refresh(db: Database, book_id: int) -> None:
    """Compare the experts again. If their weights have changed, bring the verdicts in line."""
    measured = analyses.refresh(db, book_id, compute).weights
    with db.write() as tx:
        if measured != weights.of_book(tx, book_id):
            weights.replace(tx, book_id, measured)
            reworks.begin(tx, tx.get_one(Book, book_id), ReworkKind.WEIGHTS)
    # Before the next comparison, or new weights could come faster than they are applied.
    reworks.finish(db, book_id)


@reworks.plans(ReworkKind.WEIGHTS)
def _plan_weighing(tx: Session, book: Book, rework: Rework) -> Plan:
    """Plan to decide again on each record that several experts have labelled."""
    shared = (
        select(Record.id)
        .join(Label, STANDING)
        .where(Record.book_id == book.id, Label.source == Source.EXPERT)
        .group_by(Record.id)
        .having(func.count(Label.user_id.distinct()) > 1)
    )
    return Plan(tx.scalars(shared), _weigh_again, reworks.slice_on_every_target(book))


def _weigh_again(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
    which = verdicts.every_target(book, verdicts.lock(tx, record_ids))
    verdicts.settle(tx, book, which, keep_settled=True)


def compute(tx: Session, book: Book) -> Agreement:
    """Return the comparison on each of the book's targets."""
    in_force = weights.of_book(tx, book.id)
    everyone = {user.id: user for user in users.everyone(tx)}
    return Agreement(
        targets={
            target.key: _compare(
                voting_on(target),
                _newest_labels(tx, book, target),
                in_force.get(target.key),
                everyone,
            )
            for target in book.spec.targets
        }
    )


def _newest_labels(tx: Session, book: Book, target: Target) -> list[_ExpertLabel]:
    """Return the experts' newest standing labels on the target, oldest first."""
    its_prediction = (Prediction.record_id == Record.id) & (Prediction.target == target.key)
    newest_first = (
        select(Label.record_id, Label.user_id, Label.value, Label.seconds, Prediction.value)
        .join(Record, STANDING)
        .outerjoin(Prediction, its_prediction & Prediction.is_shown(book.id))
        .where(usable.in_book(book), Label.target == target.key, Label.source == Source.EXPERT)
        .where(Label.user_id.is_not(None), ~verdicts.REPLACED)
        .order_by(Label.id.desc())
        .limit(MOST_LABELS_COMPARED)
    )
    return [_ExpertLabel._make(row) for row in reversed(tx.execute(newest_first).all())]


def _compare(
    voting: Voting,
    labels: Sequence[_ExpertLabel],
    reliability: Reliability | None,
    everyone: Mapping[int, User],
) -> TargetAgreement:
    """Compare the votes on one target. `reliability` is that in force, and is renewed if due."""
    by_expert: defaultdict[int, list[_ExpertLabel]] = defaultdict(list)
    for label in labels:
        by_expert[label.user_id].append(label)
    user_ids = list(by_expert)
    votes, predictions = _tabulate(voting.target, labels, user_ids)
    is_shared = np.count_nonzero(~np.isnan(votes), axis=1) > 1
    shared = votes[is_shared]
    if reliability is None or abs(len(shared) / reliability.records - 1) >= CHANGE_TO_REWEIGH:
        reliability = voting.measure_reliability(shared, user_ids)

    experts = []
    all_pairs: list[Floats] = [np.empty((2, 0))]
    for column, user_id in enumerate(user_ids):
        pairs = _pair_up(shared[:, column], np.delete(shared, column, axis=1))
        all_pairs.append(pairs)
        experts.append(
            _summarise(
                voting, everyone[user_id], by_expert[user_id], votes[:, column], pairs, reliability
            )
        )

    # The model is compared on the same records as the experts are, if there are any.
    compared = is_shared if is_shared.any() else slice(None)
    return TargetAgreement(
        shared_records=len(shared),
        alpha=krippendorff_alpha(shared, voting.scale),
        among_experts=_closeness(voting, np.hstack(all_pairs)),
        model_against_experts=_closeness(voting, _pair_up(predictions[compared], votes[compared])),
        experts=sorted(experts, key=lambda expert: expert.name),
        reliability=reliability,
    )


def _tabulate(
    target: Target, labels: Sequence[_ExpertLabel], user_ids: Sequence[int]
) -> tuple[Floats, Floats]:
    """Return the codes of the votes, as (records, experts), and of each record's prediction.

    An expert's later vote on a record replaces their earlier one.
    """
    record_ids = {label.record_id for label in labels}
    row_of = {record_id: row for row, record_id in enumerate(record_ids)}
    column_of = {user_id: column for column, user_id in enumerate(user_ids)}
    cast = [label for label in labels if label.value is not None]
    rows = [row_of[label.record_id] for label in cast]
    columns = [column_of[label.user_id] for label in cast]

    votes = np.full((len(record_ids), len(user_ids)), np.nan)
    votes[rows, columns] = target.to_columns([label.value for label in cast])[:, 0]
    predictions = np.full(len(record_ids), np.nan)
    predictions[rows] = target.to_columns([label.predicted for label in cast])[:, 0]
    return votes, predictions


def _summarise(
    voting: Voting,
    expert: User,
    labels: Sequence[_ExpertLabel],
    votes: Floats,
    pairs: Floats,
    reliability: Reliability | None,
) -> ExpertSummary:
    """Describe one expert from their labels, their column of votes, and its pairs with others'."""
    times = [label.seconds for label in labels if label.seconds is not None]
    errors = reliability.errors if reliability else {}
    bias, spread = errors.get(expert.id, (None, None))
    return ExpertSummary(
        name=expert.name,
        simulated=expert.simulated,
        votes=np.count_nonzero(~np.isnan(votes)),
        abstentions=len([label for label in labels if label.value is None]),
        seconds=float(np.median(times)) if times else None,
        against_others=_closeness(voting, pairs),
        bias=bias,
        spread=spread,
        confusions=voting.confusions(pairs),
    )


def _pair_up(codes: Floats, others: Floats) -> Floats:
    """Return (2, pairs): each record's code beside every code of `others` on the same record."""
    rows, columns = np.nonzero(~np.isnan(others) & ~np.isnan(codes)[:, None])
    return np.array([codes[rows], others[rows, columns]])


def _closeness(voting: Voting, pairs: Floats) -> float | None:
    return voting.closeness(pairs) if pairs.size else None
