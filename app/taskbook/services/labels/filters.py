"""Criteria that pick out some of the queue, and the filter that each expert has set with them."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pydantic
from sqlalchemy import ColumnElement, Text, and_, cast, delete, exists, select, true
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid
from taskbook.services.books import books, terminals, usable
from taskbook.spec.text import Name
from taskbook.tables import Book, ChosenFilter, Record, Revision, StoredPhoto, Terminal, User


class Criteria(pydantic.BaseModel, frozen=True):
    """A record matches if it meets all that are given. Days are those of `Record.observed_at`."""

    terminal: Annotated[int, pydantic.Field(ge=1, lt=2**63)] | None = None
    since: date | None = None
    until: date | None = None
    level: tuple[Name, bool | Name] | None = None  # A field's key, and the value that it must have.
    has_photo: bool = False

    def __bool__(self) -> bool:
        return any(self.model_dump().values())

    @property
    def level_as_typed(self) -> str:
        """The value of its level's option in a form."""
        return json.dumps(self.level) if self.level else ""


EVERYTHING = Criteria()


@dataclass(frozen=True)
class Choices:
    """What criteria can name in a book, each with its title."""

    terminals: dict[int, str]
    levels: dict[str, str]  # By `Criteria.level_as_typed`.
    has_photos: bool


def choices(tx: Session, book: Book) -> Choices:
    """Return what can be asked for. A dropped level is among it, as old records still have it."""
    fields = books.whole_spec(tx, book).entered.values()
    return Choices(
        terminals={
            terminal.id: terminal.name + (" (revoked)" if terminal.revoked_at else "")
            for terminal in terminals.of_book(tx, book)
        },
        levels={
            Criteria(level=(field.key, level)).level_as_typed: f"{field.name}: {title}"
            for field in fields
            for level, title in field.distinct_titles.items()
        },
        has_photos=any(field.names_a_file for field in fields),
    )


def check(tx: Session, book: Book, criteria: Criteria) -> None:
    """Refuse criteria that name what the book has never had, or that no record could meet."""
    offered = choices(tx, book)
    if criteria.terminal and criteria.terminal not in offered.terminals:
        raise Invalid("The book has no such terminal.")
    if criteria.level and criteria.level_as_typed not in offered.levels:
        raise Invalid("The book has no such level.")
    if criteria.since and criteria.until and criteria.since > criteria.until:
        raise Invalid("The first day is after the last, so no record could match.")


def matching(tx: Session, book: Book, criteria: Criteria) -> ColumnElement[bool]:
    """Match the records that meet the criteria."""
    conditions: list[ColumnElement[bool]] = []
    if criteria.terminal:
        conditions.append(Record.terminal_id.in_(_same_device(tx, criteria.terminal)))
    if criteria.since or criteria.until:
        conditions.append(usable.observed_within(book, criteria.since, criteria.until))
    if criteria.has_photo:
        # A photo that a correction removed is still stored, for the record's history.
        is_current = cast(Revision.values, Text).contains(StoredPhoto.digest)
        its_photo = StoredPhoto.record_id == Record.id
        conditions.append(exists().where(its_photo, usable.CURRENT_REVISION, is_current))
    if criteria.level:
        key, level = criteria.level
        is_yes_or_no = isinstance(level, bool)
        value = db.json_member(tx, Revision.values, key, "boolean" if is_yes_or_no else "text")
        its_value = select(value).where(usable.CURRENT_REVISION).correlate(Record)
        conditions.append(its_value.scalar_subquery() == level)
    return and_(true(), *conditions)


def chosen_by(tx: Session, book: Book, user: User) -> Criteria:
    """Return the filter on the user's queue, which is false if they have set none."""
    chosen = tx.get(ChosenFilter, (book.id, user.id))
    return Criteria.model_validate(chosen.criteria) if chosen else EVERYTHING


def choose(tx: Session, book: Book, user: User, criteria: Criteria) -> None:
    """Filter the user's queue until they choose again. Empty criteria clear the filter."""
    check(tx, book, criteria)
    if not criteria:
        tx.execute(delete(ChosenFilter).filter_by(book_id=book.id, user_id=user.id))
        return
    stored = {"criteria": criteria.model_dump(mode="json")}
    new = db.upsert(tx, ChosenFilter).values(book_id=book.id, user_id=user.id, **stored)
    tx.execute(new.on_conflict_do_update(index_elements=["book_id", "user_id"], set_=stored))


def _same_device(tx: Session, terminal_id: int) -> list[int]:
    """Return the ids of all the terminals that one device has been, before and since."""
    newest_id = tx.get_one(Terminal, terminal_id).successor_id or terminal_id
    return terminals.with_predecessors(tx, tx.get_one(Terminal, newest_id))
