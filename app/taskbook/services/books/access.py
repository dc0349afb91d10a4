"""Who may do what in a book. Every page and route gets its book from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from sqlalchemy import Row, delete, or_, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Forbidden
from taskbook.messages.audit import Action
from taskbook.services.books import books
from taskbook.services.events import audit, changes, ledger
from taskbook.services.events.audit import Actor
from taskbook.tables import Book, LedgerKind, Member, Role, Terminal, User


class Right(StrEnum):
    """Something that a role allows in a book."""

    ASK = auto()  # Get the model's answers.
    WATCH = auto()  # See the dashboards, which show no single record.
    ENTER = auto()  # Send records.
    READ = auto()  # See records.
    LABEL = auto()
    MANAGE = auto()


RIGHTS = {
    Role.ADMIN: frozenset(Right),
    Role.EXPERT: frozenset({Right.ASK, Right.WATCH, Right.READ, Right.LABEL}),
    Role.OPERATOR: frozenset({Right.ASK, Right.WATCH, Right.ENTER}),
    Role.VIEWER: frozenset({Right.ASK, Right.WATCH}),
}
TERMINAL_RIGHTS = frozenset({Right.ASK, Right.ENTER})


@dataclass(frozen=True)
class Visit:
    """Someone in a book, with their rights there."""

    actor: User | Terminal
    book: Book
    rights: frozenset[Right]

    @property
    def user(self) -> User:
        """The actor, for what only a person may do."""
        if isinstance(self.actor, Terminal):
            raise Forbidden("A terminal may not do this.")
        return self.actor

    def may(self, right: Right) -> bool:
        return right in self.rights


def visit(tx: Session, actor: User | Terminal, slug: str, right: Right) -> Visit:
    """Admit the actor to a book, or refuse if they lack this right there."""
    return require(part_in(tx, actor, books.find(tx, slug)), slug, right)


def part_in(tx: Session, actor: User | Terminal, book: Book | None) -> Visit | None:
    """Return the actor's visit to the book, or None if there is no book or they have no role."""
    if book and not book.deleted_at and (rights := _rights(tx, actor, book)):
        return Visit(actor, book, rights)
    return None


def require(part: Visit | None, slug: str, right: Right) -> Visit:
    """Return the visit if it has this right. Someone with no part is not told of the book."""
    if part is None:
        raise books.no_such_book(slug)
    if right not in part.rights:
        title = part.book.title
        raise Forbidden(f'Your role in "{title}" does not allow this. Ask one of its admins.')
    return part


def visits(
    tx: Session,
    user: User,
    search: str = "",
    skip: int = 0,
    most: int | None = None,
    archived: bool = False,
) -> list[Visit]:
    """Return visits to the books in use, or the archived ones, that the user has a part in.

    With `search`, only to those that have it in their title, short name or description.
    """
    listed = select(Book).order_by(Book.title, Book.id).offset(skip).limit(most)
    listed = listed.where(Book.deleted_at.is_(None), Book.archived_at.is_not(None) == archived)
    if user.role is not Role.ADMIN:
        listed = listed.join(Member).where(Member.user_id == user.id)
    if search:
        texts = (Book.title, Book.slug, Book.description)
        listed = listed.where(or_(*(db.contains(text, search) for text in texts)))
    return [Visit(user, book, _rights(tx, user, book)) for book in tx.scalars(listed).all()]


def require_server_admin(actor: User | Terminal) -> User:
    """Return the actor if they are an admin of the whole server, or else refuse."""
    if isinstance(actor, User) and actor.role is Role.ADMIN:
        return actor
    raise Forbidden("Only an admin of the server may do this.")


def _rights(tx: Session, actor: User | Terminal, book: Book) -> frozenset[Right]:
    if isinstance(actor, Terminal):
        return TERMINAL_RIGHTS if actor.book_id == book.id else frozenset()
    if actor.role is Role.ADMIN:
        return RIGHTS[Role.ADMIN]
    member = tx.get(Member, (book.id, actor.id))
    return RIGHTS[member.role] if member else frozenset()


def members(tx: Session, book: Book) -> Sequence[Row[User, Role]]:
    """Return the book's members with their roles, by name."""
    with_roles = select(User, Member.role).join(Member).where(Member.book_id == book.id)
    return tx.execute(with_roles.order_by(User.name)).all()


def set_member(tx: Session, actor: Actor, book: Book, user: User, role: Role | None) -> None:
    """Give a user a role in the book, or with None take it away."""
    before = tx.scalar(select(Member.role).filter_by(book_id=book.id, user_id=user.id))
    if role is None:
        tx.execute(delete(Member).where(Member.book_id == book.id, Member.user_id == user.id))
    else:
        new = db.upsert(tx, Member).values(book_id=book.id, user_id=user.id, role=role)
        key = ["book_id", "user_id"]
        tx.execute(new.on_conflict_do_update(index_elements=key, set_={"role": role}))
    changes.note(tx, book.id)  # Its forecast goes by its experts.
    ledger.add(tx, LedgerKind.MEMBER, f"{ledger.key_of(book)} {ledger.key_of(user)}", role=role)
    audit.log(
        tx, actor, Action.ROLE_SET, book.id, name=user.name, role=role, before={"role": before}
    )
