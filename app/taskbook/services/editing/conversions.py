"""Changing a field's kind: a new field takes its place, and is filled from the old values.

The old field is retired with its values, and every vote stands.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Select, exists, func, or_, select, true
from sqlalchemy.orm import Session, aliased

from taskbook import db
from taskbook.db import Database
from taskbook.errors import Invalid, WrongState, problems_in
from taskbook.messages.audit import Action
from taskbook.services.books import books, usable, views
from taskbook.services.editing import drafts, revising
from taskbook.services.editing.revising import Update
from taskbook.services.events import audit
from taskbook.services.jobs import slicing
from taskbook.services.labels import reworks, rules, verdicts, writer
from taskbook.services.labels.reworks import Plan
from taskbook.services.records import saved_views
from taskbook.spec import Field, Spec, conversions
from taskbook.spec.conversions import NewKind, Use, converted
from taskbook.tables import Book, Label, Record, Revision, Rework, ReworkKind, Source, User

# Records that come late under an old version are looked for among so many of the newest.
NEWEST_IDS = 20_000


@dataclass(frozen=True)
class Proposal:
    """What the change would do."""

    old: Field
    new: Field
    spec: Spec
    filled: int  # Records that would get a value.
    lost: Counter[str]  # The old values that the new kind cannot take, with their records.
    obstacles: list[str]
    settings_ended: list[str]


def propose(tx: Session, book: Book, key: str, kind: NewKind) -> Proposal:
    """Return what giving a field this kind would do, or refuse."""
    spec = book.spec
    old = next((field for field in conversions.convertible(spec) if field.key == key), None)
    if old is None:
        raise Invalid("The book has no such field, or its kind has been changed already.")
    if conversions.is_of_kind(old, kind):
        raise Invalid(f'"{old.name}" is of that kind already.')
    if spec.target(key) and kind not in conversions.TARGET_KINDS:
        raise Invalid("A target is a number, a choice, or yes or no.")
    whole = books.whole_spec(tx, book)
    uses = list(_uses(tx, book, whole, old))
    declared = conversions.declare(whole, old, kind, uses)
    try:
        new_spec = Spec.model_validate(conversions.replaced(spec, old, declared))
    except ValidationError as error:
        causes = " ".join(problem.message for problem in problems_in(error))
        raise Invalid(f'"{old.name}" cannot change its kind as the form is. {causes}') from None
    [new] = (field for field in new_spec.fields if field.key == declared["key"])
    lost: Counter[str] = Counter()
    for field, value, records in uses:
        if converted(field, new, value) is None:
            lost[field.show_in_table(value)] += records
    filled = sum(use.records for use in uses) - lost.total()
    obstacles = drafts.effects(tx, book, new_spec).obstacles + _rules_in_the_way(book, new_spec)
    if lost and not filled:
        obstacles.append("The new kind can take none of the values. Choose another kind.")
    return Proposal(old, new, new_spec, filled, lost, obstacles, _settings_ended(book, old))


def _uses(tx: Session, book: Book, whole: Spec, old: Field) -> Iterator[Use]:
    """Count the field's values, in order, and then those that its earlier kinds had to leave."""
    fields = conversions.lineage(whole, old)
    for position, field in enumerate(fields):
        records = select(Record.id).join(Revision, usable.CURRENT_REVISION)
        if position:
            records = _only_in(tx, whole, field, fields[:position], true())
        values = records.where(usable.in_book(book))
        each = values.add_columns(views.column(tx, whole, field).label("value")).subquery()
        counted = select(each.c.value, func.count()).where(each.c.value.is_not(None))
        for value, count in sorted(tx.execute(counted.group_by(each.c.value))):
            yield Use(field, value, count)


def _rules_in_the_way(book: Book, spec: Spec) -> list[str]:
    return [
        f'The rules for "{target.name}" use this field. Change them first, under Label, Rules.'
        for target in spec.targets
        if rules.fit(book, book.spec, target) and not rules.fit(book, spec, target)
    ]


def _settings_ended(book: Book, old: Field) -> list[str]:
    policy = book.policy
    by_target: dict[str, Mapping[str, Any]] = {
        "rules": policy.rules,
        "advice": policy.bands,
        "costs": policy.costs,
    }
    ended = [name for name, settings in by_target.items() if settings.get(old.key)]
    return ended + (["goal"] if policy.goal and policy.goal.target == old.key else [])


def change_kind(database: Database, user: User, book: Book, key: str, kind: NewKind) -> Proposal:
    """Publish the version with the new field, and have the records filled in."""
    with database.read() as tx:
        proposal = propose(tx, book, key, kind)
    if proposal.obstacles:
        raise WrongState(" ".join(["Nothing was changed.", *proposal.obstacles]))
    with database.write() as tx:
        current = books.locked(tx, book)
        if current.version != book.version:
            raise WrongState("The design has changed meanwhile, so nothing was done. Check again.")
        if current.draft:
            raise WrongState("The book has a draft. Publish or discard it first, in the designer.")
        drafts.publish_spec(tx, user, current, proposal.spec)
        saved_views.follow(tx, current, proposal.old.key, proposal.new.key)
        reworks.begin(tx, current, ReworkKind.CONVERSION, target=proposal.new.key)
        detail = {"field": proposal.old.name, "to": conversions.KIND_TITLES[kind]}
        audit.log(tx, user, Action.KIND_CHANGED, book.id, None, None, **detail)
    return proposal


@reworks.plans(ReworkKind.CONVERSION)
def _plan(tx: Session, book: Book, rework: Rework) -> Plan:
    whole = books.whole_spec(tx, book)
    [new] = (field for field in whole.fields if field.key == rework.target)
    unfilled = _unfilled(tx, whole, new, Record.book_id == book.id)
    ids = (record_id for _, records in unfilled for record_id in tx.scalars(records))
    return Plan(ids, partial(_fill, new=new))


def catch_up(database: Database, book: Book) -> None:
    """Fill in the records that a terminal or a file has since sent with only an old field."""
    for new in (field for field in book.spec.fields if field.made_from):
        with database.read() as tx:
            if reworks.under_way(tx, book.id):
                return
            whole = books.whole_spec(tx, book)
            is_recent = Record.id > (tx.scalar(select(func.max(Record.id))) or 0) - NEWEST_IDS
            recent = usable.among(is_recent, usable.in_book(book))
            ids = [
                record_id
                for old, late in _unfilled(tx, whole, new, recent)
                for record_id, value in tx.execute(late.add_columns(views.column(tx, whole, old)))
                if converted(old, new, value) is not None
            ]

        def fill(tx: Session, part: Sequence[int], new: Field = new) -> None:
            _fill(tx, books.locked(tx, book), part, new)

        slicing.work_through(database, ids, fill)


def _unfilled(
    tx: Session, whole: Spec, new: Field, records: ColumnElement[bool]
) -> Iterator[tuple[Field, Select[int]]]:
    """Yield each field that `new` comes from, with the records that are to be filled from it."""
    fields = conversions.lineage(whole, new)
    for position, old in enumerate(fields[1:], start=1):
        yield old, _only_in(tx, whole, old, fields[:position], records)


def _only_in(
    tx: Session, whole: Spec, old: Field, later: Sequence[Field], records: ColumnElement[bool]
) -> Select[int]:
    """Select the records that have something of the old field, and have never had a later one."""
    current = select(Record.id).join(Revision, usable.CURRENT_REVISION).where(records)
    if whole.target(old.key):
        its_labels = exists().where(Label.record_id == Record.id)
        says_something = Label.value.is_not(None) | (Label.source != Source.FACT)
        had_one = its_labels.where(Label.target.in_([field.key for field in later]), says_something)
        return current.where(its_labels.where(Label.target == old.key), ~had_one)
    any_revision = aliased(Revision)
    values = (db.json_member(tx, any_revision.values, field.key, "text") for field in later)
    had_one = exists().where(
        any_revision.record_id == Record.id, or_(*(value.is_not(None) for value in values))
    )
    has_old = db.json_member(tx, Revision.values, old.key, "text").is_not(None)
    return current.where(has_old, ~had_one)


def _fill(tx: Session, book: Book, record_ids: Sequence[int], new: Field) -> None:
    whole = books.whole_spec(tx, book)
    is_listed = db.one_of(tx, Record.id, verdicts.lock(tx, record_ids))
    for old, unfilled in _unfilled(tx, whole, new, is_listed):
        if whole.target(new.key):
            _copy_labels(tx, book, tx.scalars(unfilled).all(), old, new)
            continue
        stored = tx.execute(unfilled.add_columns(Revision.values, Revision.as_written))
        updates = [
            Update(record_id, values | {new.key: value}, book.version, written, says_the_same=True)
            for record_id, values, written in stored
            if (value := converted(old, new, values[old.key])) is not None
        ]
        revising.revise(tx, book, updates, user_id=None)


def _copy_labels(
    tx: Session, book: Book, record_ids: Sequence[int], old: Field, new: Field
) -> None:
    """Give the new target each fact, vote and ruling of the old one."""
    labels = verdicts.standing_labels(tx, record_ids)
    current = select(Record.id, Record.revision).where(db.one_of(tx, Record.id, record_ids))
    copies = []
    for record_id, revision in tx.execute(current).all():
        for label in labels[record_id, old.key]:
            changes: dict[str, Any] = {
                "target": new.key,
                "value": converted(old, new, label.value),
                "revision": None if label.source is Source.FACT else revision,
            }
            is_lost = changes["value"] is None and label.value is not None
            if label.source is Source.FACT or not (is_lost or label.source is Source.RULE):
                copies.append(writer.restated(label)._replace(low=None, high=None, **changes))
    writer.add(tx, book, copies)
