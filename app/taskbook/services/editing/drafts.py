"""Changing a book while it is in use: a draft, its effects, and publishing it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.model import coding
from taskbook.services.answers import costs
from taskbook.services.books import books, usable, views
from taskbook.services.books.usable import Milestones
from taskbook.services.editing import goals, lost_levels
from taskbook.services.editing.lost_levels import Checked
from taskbook.services.events import audit
from taskbook.services.events.audit import Actor
from taskbook.services.labels import entered_facts, reworks, verdicts
from taskbook.services.labels.reworks import Plan
from taskbook.services.runs import runs, serving
from taskbook.spec import Spec, Target, changes
from taskbook.tables import Book, Record, Rework, ReworkKind, SpecVersion

RECORDS_MARKED_A_SLICE = 10_000


class ModelEffect(StrEnum):
    """What publishing a draft means for the serving model."""

    NONE_SERVES = auto()
    STILL_FITS = auto()  # Its inputs and targets stay the same.
    OUTDATED = auto()  # It answers from the fields that it knows, until the next run.


@dataclass(frozen=True)
class Effects:
    """What publishing a draft would do, and the `obstacles` that forbid it."""

    before: Milestones | None
    after: Milestones | None
    records: int
    on_records: list[str]
    on_model: ModelEffect
    obstacles: list[str]


def published_keys(tx: Session, book: Book) -> dict[str, list[Any]]:
    """Return each key ever published, with those of its levels. A draft cannot rename them."""
    whole = books.whole_spec(tx, book)
    fields = (*whole.all_fields.values(), *whole.targets)
    of_fields = {field.key: list(getattr(field, "titles_by_key", ())) for field in fields}
    return {group.key: [] for group in book.spec.groups} | of_fields


def save(tx: Session, actor: Actor, book: Book, draft: Spec | None) -> None:
    """Keep a draft of the book's next version, or with None discard it."""
    books.locked(tx, book).draft = draft
    audit.log(tx, actor, Action.DRAFT_SAVED if draft else Action.DRAFT_DISCARDED, book.id)


def effects(tx: Session, book: Book, draft: Spec) -> Effects:
    """Return what publishing the draft would do, and change nothing."""
    return Effects(
        before=Milestones.if_any(book.spec),
        after=Milestones.if_any(draft),
        records=usable.count_records(tx, book),
        on_records=effects_on_records(book, draft),
        on_model=_effect_on_model(tx, book, draft),
        obstacles=_obstacles(tx, book, draft),
    )


def effects_on_records(book: Book, draft: Spec) -> list[str]:
    """Return, in words, what the draft changes and which settings it would end."""
    return [
        *changes.described(book.spec, draft),
        *costs.lost_in(book, draft),
        *goals.lost_in(book, draft),
    ]


def publish(tx: Session, actor: Actor, book: Book, checked: Checked | None = None) -> int:
    """Make the saved draft the book's next version, and return its number."""
    book = books.locked(tx, book)
    if book.draft is None:
        raise WrongState("There is no draft. It may have been published already.")
    book = publish_spec(tx, actor, book, book.draft, checked)
    book.draft = None
    return book.version


def publish_spec(
    tx: Session, actor: Actor, book: Book, spec: Spec, checked: Checked | None = None
) -> Book:
    """Make an admin's own spec the next version, which imports may not widen. Return the book."""
    book = books.locked(tx, book)
    add_version(tx, actor, book, spec, checked)
    book.inferred = False
    return book


def add_version(
    tx: Session, actor: Actor, book: Book, draft: Spec, checked: Checked | None = None
) -> None:
    """Give a locked book its next version. Terminals may go on using any earlier one."""
    if obstacles := _obstacles(tx, book, draft, checked):
        raise WrongState(" ".join(["Nothing was published.", *obstacles]))
    targets_change = _target_keys(draft) != _target_keys(book.spec)
    gives_new_facts = _fact_givers(draft) and _fact_givers(draft) != _fact_givers(book.spec)
    goals.drop_if_lost(tx, actor, book, draft)
    book.version += 1
    book.spec = draft
    tx.add(SpecVersion(book_id=book.id, version=book.version, spec=draft))
    views.rebuild(tx, book, books.whole_spec(tx, book))
    if targets_change:
        reworks.begin(tx, book, ReworkKind.TARGETS)
    if gives_new_facts:
        reworks.begin(tx, book, ReworkKind.ENTERED_FACTS)
    audit.log(tx, actor, Action.VERSION_PUBLISHED, book.id, version=book.version)
    costs.drop_retired(tx, actor, book)


@reworks.plans(ReworkKind.TARGETS)
def _plan_new_targets(tx: Session, book: Book, rework: Rework) -> Plan:
    def mark_settled(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        verdicts.mark_settled(tx, book, db.one_of(tx, Record.id, verdicts.lock(tx, record_ids)))

    return Plan(_record_ids(tx, book), mark_settled, RECORDS_MARKED_A_SLICE)


@reworks.plans(ReworkKind.ENTERED_FACTS)
def _plan_entered_facts(tx: Session, book: Book, rework: Rework) -> Plan:
    def give_facts(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        entered_facts.catch_up(tx, book, db.one_of(tx, Record.id, record_ids))

    return Plan(_record_ids(tx, book), give_facts, reworks.slice_on_every_target(book))


def _record_ids(tx: Session, book: Book) -> Iterable[int]:
    return tx.scalars(select(Record.id).where(Record.book_id == book.id))


def _target_keys(spec: Spec) -> set[str]:
    return {target.key for target in spec.targets}


def _fact_givers(spec: Spec) -> dict[str, Target | None]:
    return {key: spec.target(target_key) for key, target_key in spec.fact_targets.items()}


def _effect_on_model(tx: Session, book: Book, draft: Spec) -> ModelEffect:
    if serving.run_id(tx, book) is None:
        return ModelEffect.NONE_SERVES
    if coding.layout(draft) == coding.layout(book.spec):
        return ModelEffect.STILL_FITS
    return ModelEffect.OUTDATED


def _obstacles(tx: Session, book: Book, draft: Spec, checked: Checked | None = None) -> list[str]:
    """Return the reasons that the draft cannot be published, as a refusal gives them."""
    whole = books.whole_spec(tx, book)
    obstacles = list(changes.forbidden(whole, draft))
    obstacles += [problem.message for problem in draft.logic_problems()]
    if not draft.parameters and (serving.run_id(tx, book) or runs.under_way(tx, book)):
        obstacles.append("The book has a model, or is training one, so it must keep a parameter.")
    return obstacles + lost_levels.obstacles(tx, book, draft, checked)
