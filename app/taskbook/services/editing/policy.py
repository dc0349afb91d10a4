"""Changing how a book is run, and acting on the change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, exists, select
from sqlalchemy.orm import Session

from taskbook.services.accounts import users
from taskbook.services.answers import costs
from taskbook.services.books import access, books, terminals, views
from taskbook.services.books.usable import Milestones
from taskbook.services.editing import goals, series_setup
from taskbook.services.events.audit import Actor
from taskbook.services.labels import panel, quorums, reworks, rules, verdicts, writer
from taskbook.services.labels.panel import Panel
from taskbook.services.labels.reworks import Plan
from taskbook.spec.policy import Policy
from taskbook.tables import Book, Label, Record, Rework, ReworkKind, Role, Source, Terminal, User


@dataclass(frozen=True)
class SettingsView:
    """What the settings page shows beside the book's own policy."""

    members: Sequence[Row[User, Role]]
    users: list[User]  # Those who can be given a role. The server's admins need none.
    terminals: Sequence[Terminal]
    milestones: Milestones | None
    sql_view: str
    panel: Panel


def view(tx: Session, book: Book) -> SettingsView:
    """Return what the settings page shows."""
    return SettingsView(
        members=access.members(tx, book),
        users=[user for user in users.everyone(tx) if user.role is not Role.ADMIN],
        terminals=terminals.of_book(tx, book),
        milestones=Milestones.if_any(book.trained_spec),
        sql_view=views.view_name(book),
        panel=panel.of_book(tx, book),
    )


def change(tx: Session, actor: Actor, book: Book, changes: Mapping[str, Any]) -> Policy:
    """Change the policy. A new quorum holds for open records; verdicts already reached stand."""
    book = books.locked(tx, book)
    before = book.policy
    after = books.store_policy(tx, actor, book, changes)
    if after.index and after.index != before.index:
        after.index.check_suits(book.spec)
    settings = after.model_dump(mode="json", include=quorums.SETTINGS)
    if settings != before.model_dump(mode="json", include=quorums.SETTINGS):
        reworks.begin(
            tx, book, ReworkKind.QUORUM, settings=settings, newest_id=writer.newest_id(tx)
        )
    return after


@reworks.plans(ReworkKind.QUORUM)
def _plan_new_quorum(tx: Session, book: Book, rework: Rework) -> Plan:
    def apply(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        quorums.apply(tx, book, verdicts.lock(tx, record_ids), rework)

    has_vote = exists().where(Label.record_id == Record.id, Label.source == Source.EXPERT)
    voted_on = select(Record.id).where(Record.book_id == book.id, has_vote)
    return Plan(tx.scalars(voted_on), apply, reworks.slice_on_every_target(book))


def patch(tx: Session, user: User, book: Book, changes: Policy) -> Policy:
    """Like `change`, for the settings that `changes` was given, the series and rules included.

    Those two need more than storing: a series gains its target, and old rules lose their labels.
    Costs are changed a target at a time.
    """
    book = books.locked(tx, book)
    if changes.series:
        series_setup.set_up(tx, user, book, changes.series)
    elif "series" in changes.model_fields_set:
        series_setup.stop(tx, user, book)
    if "rules" in changes.model_fields_set:
        for target in book.spec.targets:
            rules.save(tx, user, book, target, changes.rules.get(target.key, []))
    settings = changes.model_dump(exclude_unset=True)
    if "costs" in settings:
        settings["costs"] = costs.patched(book, changes.costs)
    settings |= goals.patched(book, changes)
    return change(tx, user, book, settings)
