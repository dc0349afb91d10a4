"""A subject's name in what people wrote about other records, and in the book's own texts."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages import Verbatim
from taskbook.messages.alerts import RunFailed
from taskbook.services.admin.erasure.names import Names
from taskbook.services.admin.erasure.scopes import Scope
from taskbook.services.admin.erasure.traces import Traces, conflicts_in, versions
from taskbook.services.books import books, languages, usable
from taskbook.services.subjects import register
from taskbook.spec.fields.families import TextField
from taskbook.spec.rows import Place, holders, put, value_at
from taskbook.tables import (
    Alert,
    AuditEvent,
    Book,
    Label,
    Record,
    RegisteredSubject,
    Remark,
    Revision,
    Run,
    SendBack,
    Terminal,
    WaitingFact,
)

READ_AT_ONCE = 5000

# Whether a text, or any among a document's values, names the subject.
Test = Callable[[object], bool]


class Mention(NamedTuple):
    """A note or a comment that names the subject."""

    row: Any  # A revision, conflict or registered subject, or else a row with a `comment`.
    key: str | None  # The note's key among the row's values. None for a comment.
    within: Place = ()  # If `key` is a repeat's, where the note lies among its rows.

    @property
    def text(self) -> str:
        if self.key is None:
            return str(self.row.comment)
        return str(value_at(self.row.values, (self.key, *self.within)))


def find(tx: Session, scope: Scope, traces: Traces) -> list[Mention]:
    """Return the notes and comments that name the subject, beside those of its own records."""
    erased_ids = set(traces.erased_ids)
    references = traces.references

    def is_its_own(row: Any) -> bool:
        if isinstance(row, RegisteredSubject):
            return row.folded_name in traces.folded_names
        if isinstance(row, WaitingFact):
            return row.folded_reference in references
        return row.record_id in erased_ids

    naming = where(tx, scope, traces.names.are_in)
    return [mention for mention in naming if not is_its_own(mention.row)]


def where(tx: Session, scope: Scope, names_it: Test) -> list[Mention]:
    """Return the notes and comments that pass a test."""
    searches = (_notes, _notes_in_rows, _comments, _fixed_notes)
    return [mention for search in searches for mention in search(tx, scope, names_it)]


def _note_keys(tx: Session, book: Book) -> set[str]:
    return {
        field.key
        for spec in versions(tx, book)
        for field in spec.entered.values()
        if isinstance(field, TextField) and field not in (spec.subject_field, spec.reference_field)
    }


def _fixed_notes(tx: Session, scope: Scope, names_it: Test) -> Iterator[Mention]:
    """Search the notes among the register's fixed values."""
    keys = sorted(_note_keys(tx, scope.book))
    for entry in register.entries(tx, scope.book).values() if keys else ():
        for key in keys:
            if names_it(entry.values.get(key)):
                yield Mention(tx.get_one(RegisteredSubject, entry.id), key)


def _notes(tx: Session, scope: Scope, names_it: Test) -> Iterator[Mention]:
    conflicts = conflicts_in(tx, scope.book)
    for key in sorted(_note_keys(tx, scope.book)):
        note = db.json_member(tx, Revision.values, key, "text")
        written = scope.revisions(Revision.record_id, Revision.number, note)
        rows = tx.execute(written.where(note != "").execution_options(yield_per=READ_AT_ONCE))
        naming = [(record_id, number) for record_id, number, text in rows if names_it(text)]
        yield from (Mention(tx.get_one(Revision, identity), key) for identity in naming)
        yield from (Mention(row, key) for row in conflicts if names_it(row.values.get(key)))


def _notes_in_rows(tx: Session, scope: Scope, names_it: Test) -> Iterator[Mention]:
    repeats = [field for field in books.whole_spec(tx, scope.book).context if field.inner_fields]
    if not repeats:
        return
    written = scope.revisions(Revision.record_id, Revision.number, Revision.values)
    stored = tx.execute(written.execution_options(yield_per=READ_AT_ONCE))
    naming = [(record_id, number) for record_id, number, values in stored if names_it(values)]
    rows: list[Any] = [tx.get_one(Revision, identity) for identity in naming]
    for row in [*conflicts_in(tx, scope.book), *rows]:
        for (key, *within), field, holder in holders(repeats, row.values):
            if isinstance(field, TextField) and names_it(holder[field.key]):
                yield Mention(row, str(key), tuple(within))


def _comments(tx: Session, scope: Scope, names_it: Test) -> Iterator[Mention]:
    queries: list[Select[Any]] = [
        select(Label).join(Record).where(scope.records, Label.comment != ""),
        select(Remark).where(usable.of_book(Remark.record_id, scope.book), Remark.comment != ""),
        select(SendBack).where(
            usable.of_book(SendBack.record_id, scope.book), SendBack.comment != ""
        ),
        select(WaitingFact).filter_by(book_id=scope.book.id).where(WaitingFact.comment != ""),
    ]
    for commented in queries:
        rows = tx.scalars(commented.execution_options(yield_per=READ_AT_ONCE))
        yield from (Mention(row, None) for row in rows if names_it(row.comment))


def blank(mentions: Sequence[Mention], names: Names) -> None:
    """Take the names out of these notes and comments, and leave the rest of each."""
    for mention in mentions:
        text = names.blank(mention.text)
        if mention.key is None:
            mention.row.comment = text
        else:
            values = deepcopy(mention.row.values)
            put(values, (mention.key, *mention.within), text)
            mention.row.values = values


def blank_events(tx: Session, book: Book, names: Names) -> None:
    """Take the names out of the file names in the audit trail, and out of the causes of failures.

    The rest of the trail is left alone, so that erasing cannot hide who did what.
    """
    in_book = select(AuditEvent).filter_by(book_id=book.id)
    has_file = db.json_member(tx, AuditEvent.detail, "file", "text").is_not(None)
    for event in tx.scalars(in_book.where(has_file | AuditEvent.reason.is_not(None))).all():
        if names.are_in(event.detail.get("file")):
            event.detail = event.detail | {"file": names.blank(event.detail["file"])}
        event.reason = _blanked(event.reason, names)
    for run in tx.scalars(select(Run).where(Run.book_id == book.id, Run.failure.is_not(None))):
        run.failure = _blanked(run.failure, names)
    for alert in tx.scalars(select(Alert).filter_by(book_id=book.id, kind=RunFailed.kind)):
        if isinstance(alert.message, RunFailed):
            cause = _blanked(alert.message.cause, names)
            alert.message = alert.message.model_copy(update={"cause": cause})
        else:
            alert.message = _blanked(alert.message, names)


def _blanked(message: Any, names: Names) -> Any:
    return Verbatim(text=names.blank(message.text)) if isinstance(message, Verbatim) else message


def in_titles(tx: Session, book: Book, names: Names) -> list[str]:
    """Return the book's own texts that name the subject. Erasing leaves them as they are."""
    terminals = tx.scalars(select(Terminal.name).filter_by(book_id=book.id))
    fields = (text for field in book.spec.fields for text in (field.name, field.help))
    texts = [book.slug, book.title, book.description, book.policy.guide, *fields, *terminals]
    texts += [text for by_language in languages.translations(book) for text in by_language.values()]
    return [names.excerpt(text) for text in texts if names.are_in(text)]
