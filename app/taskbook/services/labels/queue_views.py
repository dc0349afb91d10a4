"""What pages say of the queue: an expert's filter and counts, and the parts that are given out."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.books.access import Visit
from taskbook.services.labels import filters, panel, parts, queue, second_looks
from taskbook.services.labels.filters import Choices, Criteria
from taskbook.services.labels.parts import Part
from taskbook.tables import Book, User


@dataclass(frozen=True)
class Count:
    """A number of records. Counting stops early in a long queue."""

    number: int
    is_more: bool  # True if there are more than `number`.


@dataclass(frozen=True)
class OwnQueue:
    """One expert's queue, as its heading describes it."""

    criteria: Criteria
    choices: Choices
    matching: Count
    in_all: Count  # With those that the filter leaves out.
    own_parts: list[Criteria]


@dataclass(frozen=True)
class EmptyQueue:
    """What is left when no record is free for an expert."""

    held_by_others: int
    second_looks: int


@dataclass(frozen=True)
class PartsView:
    parts: list[tuple[Part, Count]]  # Each with the records in it that wait for its expert.
    experts: list[User]  # Those who can be given one.
    choices: Choices
    criteria: Criteria  # The admin's own filter, from which a new part starts.


def own_queue(tx: Session, visit: Visit) -> OwnQueue:
    """Return the user's filter and parts, and how many records wait for them."""
    book = visit.book
    user = visit.user
    criteria = filters.chosen_by(tx, book, user)
    in_all = _count(tx, visit, user, filters.EVERYTHING)
    return OwnQueue(
        criteria=criteria,
        choices=filters.choices(tx, book),
        matching=_count(tx, visit, user, criteria) if criteria else in_all,
        in_all=in_all,
        own_parts=[part.criteria for part in parts.of_book(tx, book) if part.expert.id == user.id],
    )


def what_is_left(tx: Session, book: Book, user: User) -> EmptyQueue:
    """Return what remains for an expert for whom `offering.claim_next` found nothing."""
    held = queue.count_waiting(tx, book, user, criteria=filters.chosen_by(tx, book, user))
    return EmptyQueue(held, second_looks.count(tx, book))


def parts_view(tx: Session, visit: Visit) -> PartsView:
    """Return what is given to whom, and what a new part can be made of."""
    book = visit.book
    people = panel.of_book(tx, book)
    may_label = select(User).where(User.id.in_(people.experts + people.admins))
    return PartsView(
        parts=[
            (part, _count(tx, visit, part.expert, part.criteria))
            for part in parts.of_book(tx, book)
        ],
        experts=list(tx.scalars(may_label.order_by(User.id.in_(people.admins), User.name))),
        choices=filters.choices(tx, book),
        criteria=filters.chosen_by(tx, book, visit.user),
    )


def count_kept_for_others(tx: Session, visit: Visit) -> Count:
    """Return how many records would wait for the user, were they not in others' parts."""
    return _capped(queue.count_kept_for_others(tx, visit.book, visit.user, queue.MOST_COUNTED + 1))


def _count(tx: Session, visit: Visit, expert: User, criteria: Criteria) -> Count:
    return _capped(queue.count_waiting(tx, visit.book, expert, queue.MOST_COUNTED + 1, criteria))


def _capped(counted: int) -> Count:
    return Count(min(counted, queue.MOST_COUNTED), is_more=counted > queue.MOST_COUNTED)
