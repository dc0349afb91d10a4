"""Changing how a book is run, and acting on the change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row
from sqlalchemy.orm import Session

from taskbook.services.accounts import users
from taskbook.services.answers import costs
from taskbook.services.books import access, books, terminals, views
from taskbook.services.books.usable import Milestones
from taskbook.services.editing import goals, series_setup
from taskbook.services.events.audit import Actor
from taskbook.services.labels import panel, rules, verdicts, waiting, writer
from taskbook.services.labels.panel import Panel
from taskbook.spec.policy import Policy
from taskbook.tables import Book, Role, Terminal, User

# The settings by which labels become verdicts.
VERDICT_SETTINGS = ("quorum", "stop_at_agreement", "agree_within")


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
    if any(getattr(after, name) != getattr(before, name) for name in VERDICT_SETTINGS):
        waiting.lock(tx, book)
        writer.note_enough_votes(tx, book)
        verdicts.settle_open(tx, book)
        # Again, for the verdicts just reached: an Undo must find them if a label reopens them.
        writer.note_enough_votes(tx, book)
    return after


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
