"""Adding, editing, retiring and merging subjects by hand. No record is ever changed."""

from collections.abc import Mapping, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid, InvalidValues, Problem, TooLarge, WrongState
from taskbook.messages.audit import Action
from taskbook.services.events import audit
from taskbook.services.events.audit import Actor
from taskbook.services.subjects import erased, register
from taskbook.services.subjects.register import MAX_SUBJECTS, Entry
from taskbook.spec import BadValue, Spec, Values
from taskbook.spec.text import folded
from taskbook.spec.values import parse_typed
from taskbook.tables import Book, Listing, RegisteredSubject


def read_values(spec: Spec, typed: Mapping[str, str]) -> Values:
    """Return the checked fixed value in each of these boxes, or None for an empty one."""
    fields = [field for field in register.fixable_fields(spec) if field.key in typed]
    values = parse_typed(fields, typed)
    problems = []
    for field in fields:
        try:
            if values[field.key] is not None:
                values[field.key] = field.check(values[field.key])
        except BadValue as error:
            problems.append(Problem(field.key, error.code, str(error)))
    if problems:
        raise InvalidValues(problems)
    return values


def updated(values: Values, changes: Values) -> Values:
    """Return fixed values after some changes, among which None takes a value away."""
    return {key: value for key, value in (values | changes).items() if value is not None}


def insert(tx: Session, book: Book, new: Sequence[Entry]) -> None:
    """Give each of these names a row in the locked register, or refuse if it would be too long."""
    check_room(tx, book, len(new))
    insert_checked(tx, book, new)


def check_room(tx: Session, book: Book, more: int) -> None:
    """Refuse so many more rows if the register would be too long."""
    count = tx.scalar(select(func.count()).where(RegisteredSubject.book_id == book.id)) or 0
    check_size(count + more)


def insert_checked(tx: Session, book: Book, new: Sequence[Entry]) -> None:
    """Like `insert`, for names that have passed `check_room`."""
    columns: db.Columns = {
        "name": [entry.name for entry in new],
        "folded_name": [entry.folded_name for entry in new],
        "display_name": [entry.display_name for entry in new],
        "document": [entry.values for entry in new],
        "listing": [entry.listing for entry in new],
        "book_id": [book.id] * len(new),
    }
    db.insert_many(tx, RegisteredSubject, columns)


def check_size(count: int) -> None:
    if count > MAX_SUBJECTS:
        raise TooLarge(f"A register holds at most {MAX_SUBJECTS:,} subjects. Nothing was added.")


def add(
    tx: Session, actor: Actor, book: Book, name: str, display_name: str, values: Values
) -> tuple[int, bool]:
    """List a subject. Return its id, and whether one of that name was once erased."""
    state = register.locked(tx, book)
    rows = register.stored(tx, book, name)
    if any(row.listing is not Listing.UNLISTED for row in rows):
        raise WrongState(f'The register already has this subject, as "{rows[0].name}".')
    if not rows:
        insert(tx, book, [Entry.unlisted(name)])
    main = register.stored(tx, book, name)[0]
    main.display_name = display_name
    main.values = updated(main.values, values)
    main.listing = Listing.LISTED
    audit.log(tx, actor, Action.SUBJECTS_ADDED, book.id, subjects=1)
    return main.id, erased.unmark(tx, state, name)


def add_from_records(tx: Session, actor: Actor, book: Book) -> int:
    """List every subject that occurs only in records, and return how many they were.

    An erased one, of which a late record has come, is left out.
    """
    state = register.locked(tx, book)
    unlisted = [
        subject.main._replace(listing=Listing.LISTED)
        for subject, _ in register.with_record_counts(tx, book)
        if subject.listing is Listing.UNLISTED
    ]
    erased_names = erased.among(tx, state, [entry.name for entry in unlisted])
    unlisted = [entry for entry in unlisted if entry.name not in erased_names]
    insert(tx, book, [entry for entry in unlisted if entry.id is None])
    set_listings(tx, [entry.id for entry in unlisted if entry.id], Listing.LISTED)
    if unlisted:
        audit.log(tx, actor, Action.SUBJECTS_ADDED, book.id, subjects=len(unlisted))
    return len(unlisted)


def set_listings(tx: Session, ids: Sequence[int], listing: Listing) -> None:
    db.update_many(tx, RegisteredSubject, {"id": ids, "listing": [listing] * len(ids)})


def edit(
    tx: Session, actor: Actor, book: Book, name: str, display_name: str, values: Values, seen: str
) -> int:
    """Change a subject that still has the digest that was `seen`, list it, and return its id."""
    register.locked(tx, book)
    subject = register.named(tx, book, name)
    changes = {key: value for key, value in values.items() if value != subject.values.get(key)}
    is_renamed = display_name != subject.display_name
    if subject.digest != seen and (changes or is_renamed):
        raise WrongState(
            "Someone has changed this subject meanwhile. Nothing was saved. "
            "Compare what you typed with its fixed values above, and save again."
        )
    main, *doubles = _rows(tx, book, name)
    main.values = updated(main.values, changes)
    if is_renamed:
        main.display_name = display_name
    # Or a double would fill the gap again.
    emptied = {key: None for key, value in changes.items() if value is None}
    for double in doubles:
        double.values = updated(double.values, emptied)
        double.display_name = display_name and double.display_name
    if subject.listing is Listing.UNLISTED:
        main.listing = Listing.LISTED
    audit.log(tx, actor, Action.SUBJECT_EDITED, book.id)
    return main.id


def retire(tx: Session, actor: Actor, book: Book, name: str, is_retired: bool) -> int:
    """Take a subject off terminals or put it back, and return its id. Safe to repeat."""
    register.locked(tx, book)
    main = _rows(tx, book, name)[0]
    listing = Listing.RETIRED if is_retired else Listing.LISTED
    if main.listing is not listing:
        main.listing = listing
        action = Action.SUBJECT_RETIRED if is_retired else Action.SUBJECT_RESTORED
        audit.log(tx, actor, action, book.id)
    return main.id


def merge(tx: Session, actor: Actor, book: Book, double_name: str, kept_name: str) -> int:
    """Make two subjects one, under the kept one's name, and return its id. Safe to repeat."""
    register.locked(tx, book)
    if folded(double_name) == folded(kept_name):
        raise Invalid("These are one name: letter case and spacing never count. Name another.")
    double = _rows(tx, book, double_name)[0]
    kept = _rows(tx, book, kept_name)[0]
    if double is kept:
        return kept.id
    if double.folded_name != folded(double_name):
        raise WrongState(
            f'That name is already merged into "{double.name}". '
            "Undo that merge first, or merge that subject instead."
        )
    double.merged_into = kept.folded_name
    audit.log(tx, actor, Action.SUBJECTS_MERGED, book.id)
    return kept.id


def unmerge(tx: Session, actor: Actor, book: Book, double_name: str) -> int:
    """Make a double a subject again, with what had been merged into it. Return its id."""
    register.locked(tx, book)
    rows = _rows(tx, book, double_name)
    double = next(row for row in rows if row.folded_name == folded(double_name))
    if double.merged_into:
        double.merged_into = None
        audit.log(tx, actor, Action.MERGE_UNDONE, book.id)
    return double.id


def _rows(tx: Session, book: Book, name: str) -> list[RegisteredSubject]:
    """Return a subject's rows, main one first. One that only records have is given a row."""
    subject = register.named(tx, book, name)
    if subject.main.id is None:
        insert(tx, book, [subject.main])
    return register.stored(tx, book, name)
