"""Rules that label records while experts are away, and the limit that calls the experts back."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, Select, Subquery, and_, exists, func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, one_of
from taskbook.errors import Refusal
from taskbook.messages.audit import Action
from taskbook.services.books import books, usable
from taskbook.services.books.usable import STANDING
from taskbook.services.events import audit, changes
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Result
from taskbook.services.labels import reworks, verdicts, writer
from taskbook.services.labels.reworks import Plan
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records import quality_index
from taskbook.spec import Spec, Target
from taskbook.spec.index import Index
from taskbook.spec.rules import INDEX, Procedure, Rule
from taskbook.tables import Book, Label, Record, Revision, Rework, ReworkKind, Source, User, Verdict

# The recent verdicts are the newer half, but no fewer than this.
FEWEST_RECENT = 20
RECORDS_A_FETCH = 5000

# True for a label that the book's own rules gave, as against one that an export brought.
_BY_OWN_RULES = (Label.source == Source.RULE) & Label.import_id.is_(None)


class RulesApplied(Result):
    """Holds nothing. Storing it marks up to which change of the book the rules were applied."""

    kind = "rules"


@dataclass(frozen=True)
class RuleShare:
    """How many of the recent verdicts on the first target rest on rules, and what share may."""

    recent: int = 0
    by_rule: int = 0
    allowed_share: float = 1.0

    @property
    def excess(self) -> int:
        """How many must be reviewed before training goes on."""
        return max(0, self.by_rule - int(self.allowed_share * self.recent))


def procedure_of(tx: Session, book: Book, target: Target, rules: Sequence[Rule]) -> Procedure:
    """Return rules ready to apply, or refuse them. They see the quality index as it is now."""
    if index := _index_used(book, rules):
        return Procedure(book.spec, target, rules, quality_index.for_rules(tx, book, index).j)
    return Procedure(book.spec, target, rules)


def fit(book: Book, spec: Spec, target: Target) -> bool:
    """Return True if the book's rules for a target could be applied under this spec."""
    try:
        _check(book, spec, target, book.policy.rules.get(target.key, []))
    except Refusal:
        return False
    return True


def _check(book: Book, spec: Spec, target: Target, rules: Sequence[Rule]) -> None:
    """Refuse what `procedure_of` would, without reading the records that the index is scaled by."""
    if index := _index_used(book, rules):
        quality_index.check_for_rules(book, index)
        Procedure(spec, target, rules, lambda values: math.nan)
    else:
        Procedure(spec, target, rules)


def _index_used(book: Book, rules: Sequence[Rule]) -> Index | None:
    return book.policy.index if any(INDEX in rule.when + rule.then for rule in rules) else None


def save(tx: Session, user: User, book: Book, target: Target, rules: Sequence[Rule]) -> None:
    """Replace a target's rules. Once that is committed, their labels replace the old ones'."""
    book = books.locked(tx, book)
    _check(book, book.spec, target, rules)
    by_target = dict(book.policy.rules)
    old_rules = by_target.pop(target.key, None)
    if rules:
        by_target[target.key] = list(rules)
    books.store_policy(tx, user, book, {"rules": by_target})
    if rules or old_rules:
        reworks.begin(tx, book, ReworkKind.RULES, target=target.key, newest_id=writer.newest_id(tx))


@reworks.plans(ReworkKind.RULES)
def _plan_new_rules(tx: Session, book: Book, rework: Rework) -> Plan:
    """Plan to retract the old rules' labels, and give the present ones', a record at a time."""
    is_old = _BY_OWN_RULES & (Label.target == rework.target) & (Label.id <= rework.newest_id)
    has_old = exists().where(Label.record_id == Record.id, is_old, ~Label.retracted)
    concerned = (Record.book_id == book.id) & has_old
    labeller = _Labeller.of(tx, book, rework.target or "")

    def replace_labels(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        verdicts.lock(tx, record_ids)
        writer.retract(tx, book, one_of(tx, Label.record_id, record_ids), is_old)
        if labeller:
            labeller.label(tx, book, record_ids)

    if labeller and not rework.newest_id:
        # Records that no rule fits come up each time, so they are weeded out with no lock held.
        return Plan((label.record_id for label in labeller.new_labels(tx, book)), replace_labels)
    if labeller:
        concerned |= within_reach(book, labeller.target)
    return Plan(tx.scalars(select(Record.id).where(concerned)), replace_labels)


def _has_rules(tx: Session, book: Book) -> bool:
    return bool(book.policy.rules)


@analyses.register(RulesApplied, kept_fresh_if=_has_rules)
def apply(db: Database, book_id: int) -> None:
    """Let each target's rules label the records that have no value for it yet."""
    # After any rework, which would otherwise be followed by one with nothing left to do.
    with reworks.read_when_done(db, book_id) as tx:
        book = tx.get_one(Book, book_id)
        changes_at_start = changes.count(tx, book_id)
        due = [key for key in book.policy.rules if _would_label(tx, book, key)]
    if due:
        with db.write() as tx:
            for key in due:
                reworks.begin(tx, book, ReworkKind.RULES, target=key)
        reworks.finish(db, book_id)
    analyses.refresh(db, book_id, lambda tx, book: RulesApplied(), as_of=changes_at_start)


def _would_label(tx: Session, book: Book, key: str) -> bool:
    labeller = _Labeller.of(tx, book, key)
    return labeller is not None and any(labeller.new_labels(tx, book))


def within_reach(book: Book, target: Target) -> ColumnElement[bool]:
    """Match the records that the target's rules may label, and those that they have labelled."""
    is_settled = exists().where(
        Verdict.record_id == Record.id, Verdict.target == target.key, Verdict.source != Source.RULE
    )
    has_other_label = exists().where(
        STANDING,
        Label.target == target.key,
        Label.source != Source.FACT,
        Label.value.is_not(None),
        ~verdicts.REPLACED,
        ~_BY_OWN_RULES,
    )
    return usable.in_sample(book) & usable.OPEN & ~is_settled & ~has_other_label


@dataclass(frozen=True)
class _Labeller:
    """One target's rules as they were when it was made, ready to apply."""

    target: Target
    rules: Sequence[Rule]
    procedure: Procedure

    @classmethod
    def of(cls, tx: Session, book: Book, key: str) -> Self | None:
        """Return None if there are no rules, or they no longer fit. Their page says why not."""
        target = book.spec.target(key)
        if target and (rules := book.policy.rules.get(key)):
            with suppress(Refusal):
                return cls(target, rules, procedure_of(tx, book, target, rules))
        return None

    def new_labels(
        self, tx: Session, book: Book, record_ids: Sequence[int] | None = None
    ) -> Iterator[LabelRow]:
        """Yield a label for each record, or each of these, that has no value and fits a rule."""
        key = self.target.key
        has_verdict = exists().where(Verdict.record_id == Record.id, Verdict.target == key)
        is_unlabelled = and_(within_reach(book, self.target), ~has_verdict)
        current = select(Record.id, Record.revision, Revision.values).join(
            Revision, usable.CURRENT_REVISION
        )
        if record_ids is None:
            unlabelled = current.where(is_unlabelled).execution_options(yield_per=RECORDS_A_FETCH)
        else:
            listed = one_of(tx, Record.id, record_ids)
            unlabelled = current.where(usable.among(listed, is_unlabelled))
        with tx.execute(unlabelled) as rows:
            for record_id, revision, values in rows:
                if outcome := self.procedure.apply(values):
                    _, value = outcome
                    now = clock.now()
                    yield LabelRow(record_id, key, value, Source.RULE, now, revision=revision)

    def label(self, tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        """Store the new labels of locked records, unless these rules have been replaced."""
        key = self.target.key
        if book.policy.rules.get(key) != self.rules or book.spec.target(key) is None:
            return
        if labels := list(self.new_labels(tx, book, record_ids)):
            writer.add(tx, book, labels)
            audit.log(tx, None, Action.RULES_APPLIED, book.id, count=len(labels))


def share_of_verdicts(tx: Session, book: Book) -> RuleShare:
    """Return how far the recent verdicts rest on rules."""
    if book.spec.targets[0].key not in book.policy.rules:
        return RuleShare()
    recent = _recent_verdicts(tx, book)
    counts = select(func.count(), func.count().filter(recent.c.source == Source.RULE))
    total, by_rule = tx.execute(counts.select_from(recent)).one()
    return RuleShare(total, by_rule, book.policy.rule_percent / 100)


def to_review(tx: Session, book: Book) -> Select[int]:
    """Select the ids of the records whose verdict is recent, and rests on a rule."""
    recent = _recent_verdicts(tx, book)
    return select(recent.c.record_id).where(recent.c.source == Source.RULE)


def _recent_verdicts(tx: Session, book: Book) -> Subquery:
    return (
        select(Verdict.record_id, Verdict.source)
        .where(usable.with_first_verdict(book))
        .order_by(Verdict.settled_at.desc(), Verdict.record_id.desc())
        .limit(max(FEWEST_RECENT, usable.count_trainable(tx, book) // 2))
        .subquery()
    )
