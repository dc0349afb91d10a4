"""A book's goal: checking it, storing it, and dropping it with its target or level."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy.orm import Session

from taskbook.errors import Invalid, InvalidValues, Problem
from taskbook.model.coding import level_name
from taskbook.services.books import books
from taskbook.services.events.audit import Actor
from taskbook.spec import Spec
from taskbook.spec.goals import Find, Goal
from taskbook.spec.policy import Policy
from taskbook.tables import Book


def save(tx: Session, actor: Actor, book: Book, goal: Goal | None) -> None:
    """Replace the book's goal, or with None remove it."""
    book = books.locked(tx, book)
    books.store_policy(tx, actor, book, _settings(book, goal))


def patched(book: Book, changes: Policy) -> dict[str, Any]:
    """Return the settings for the goal in `changes`, if any. A book has one goal at a time."""
    if changes.goal and changes.goal_error:
        raise Invalid("A book has one goal. Send goal or goal_error, and not both.")
    if changes.goal:
        return _settings(book, changes.goal)
    return {"goal": None} if changes.goal_error else {}


def _settings(book: Book, goal: Goal | None) -> dict[str, Any]:
    first = book.spec.targets[0]
    if goal and book.series:
        raise Invalid("A series has no learning curve, so it can have no goal.")
    if goal and (cause := goal.unsuited_to(first)):
        raise InvalidValues([Problem("goal", "unsuited", cause)])
    if isinstance(goal, Find):
        goal = goal.model_copy(update={"level": level_name(first.parse(goal.level))})
    return {"goal": goal, "goal_error": None}


def lost_in(book: Book, draft: Spec) -> Iterator[str]:
    """Say so if the goal would go when the draft is published."""
    first = book.spec.targets[0]
    goal = book.policy.goal_for(first)
    if goal and (cause := goal.unsuited_to(draft.targets[0])):
        yield f"The goal is dropped: {goal.in_words(first)}. {cause}"


def drop_if_lost(tx: Session, actor: Actor, book: Book, draft: Spec) -> None:
    """Forget a goal that the draft, which is about to be published, has no place for."""
    if any(lost_in(book, draft)):
        save(tx, actor, book, None)
