"""Settling a conflict: keeping the stored values, using the others, or keeping both."""

from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import InvalidValues, NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import books, form_files
from taskbook.services.editing import corrections, merging, revising
from taskbook.services.editing.revising import Update
from taskbook.services.events import audit
from taskbook.services.labels import entered_facts
from taskbook.services.records import files, flags, photos, writer
from taskbook.services.records.receipts import Checker, Entry
from taskbook.services.records.writer import RecordRow
from taskbook.spec import Values
from taskbook.spec.calculating import recalculated
from taskbook.tables import Book, Conflict, Record, Revision, User

Resolution = Literal["keep", "replace", "both"]


def resolve(
    tx: Session, user: User, book: Book, uuid: UUID, conflict_id: int, choice: Resolution
) -> None:
    """Keep the stored values, replace them by the conflicting ones, or make those a new record."""
    record = corrections.lock(tx, book, uuid)
    conflict = tx.get(Conflict, conflict_id)
    if conflict is None or conflict.record_id != record.id or conflict.reviewed_at:
        raise NotFound("This conflict has been reviewed already.")
    conflict.reviewed_at = clock.now()
    if choice == "replace":
        current = tx.get_one(Revision, (record.id, record.revision))
        values = offered(conflict, current.values)
        if conflict.contested is not None:
            _refuse_if_inapplicable(book, values, current.values)
            values = _by_the_logic(tx, book, record, conflict, values, current.values)
        update = Update(
            record.id,
            values,
            max(conflict.version, current.version),
            subject=conflict.subject,
            reference=conflict.reference,
        )
        revising.revise(tx, book, [update], conflict.user_id)
        flags.check_chosen(tx, book, record, record.id, former=current.values)
    elif choice == "both":
        _create_twin(tx, book, record, conflict)
    audit.log(tx, user, Action.CONFLICT_REVIEWED, book.id, record, choice=choice)


def offered(conflict: Conflict, current: Values) -> Values:
    """Return what the record's values would be if the conflict's were used."""
    if conflict.contested is None:
        return conflict.values
    return merging.overlay(current, conflict.values, conflict.contested["keys"])


def _refuse_if_inapplicable(book: Book, values: Values, current: Values) -> None:
    """Refuse values that would newly fill a field which does not apply, after later changes."""
    for key, field in book.spec.entered.items():
        was_so_already = values.get(key) == current.get(key) and not field.applies(current)
        if key in values and not field.applies(values) and not was_so_already:
            raise WrongState(
                f'The record has changed since, so "{field.name}" would not apply to it. '
                "Nothing was changed. Correct the record by hand, then keep the stored values."
            )


def _by_the_logic(
    tx: Session, book: Book, record: Record, conflict: Conflict, values: Values, current: Values
) -> Values:
    """Return the values with what follows from them worked out again, or refuse them."""
    spec = books.spec_at(tx, book, conflict.version) or book.spec
    if not spec.has_logic:
        return values
    try:
        return spec.check(values, current, form_files.lists_of(tx, book, spec), record.entered_at)
    except InvalidValues as error:
        problem = error.problems[0]
        field = spec.all_fields.get(problem.key)
        raise WrongState(
            f'The record has changed since, so "{field.name if field else problem.key}" would not '
            f"fit it: {problem.message} Nothing was changed. Correct the record by hand, then "
            "keep the stored values."
        ) from None


def _create_twin(tx: Session, book: Book, record: Record, conflict: Conflict) -> None:
    """Make a new record of a conflict's values, as if it had been entered when they arrived."""
    entry = Entry.model_construct(
        version=conflict.version,
        values=conflict.values,
        subject=conflict.subject,
        reference=conflict.reference,
    )
    checked = Checker(tx, book).check(entry, record, stored=conflict.values)
    spec = books.spec_at(tx, book, conflict.version) or book.spec
    values = recalculated(spec, checked.values, form_files.lists_of(tx, book, spec))
    keeps_subject = conflict.contested is not None and conflict.subject is None
    twin = RecordRow(
        book_id=record.book_id,
        uuid=uuid4(),
        version=checked.version,
        values=values,
        user_id=conflict.user_id,
        received_at=conflict.created_at,
        entered_at=conflict.created_at,
        observed_at=checked.observed_at or conflict.created_at,
        subject=record.subject if keeps_subject else checked.subject,
        reference=checked.reference,
        terminal_id=record.terminal_id,
        photos=photos.named_in(tx, record, checked.values),
    )
    [twin_id] = writer.create(tx, [twin])
    assert twin_id is not None
    files.store(tx, twin_id, files.named_in(tx, record, values))
    entered_facts.catch_up(tx, book, Record.uuid == twin.uuid)
    flags.check_chosen(tx, book, record, twin_id, former={})
