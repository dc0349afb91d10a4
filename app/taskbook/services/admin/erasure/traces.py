"""Finding a subject's records, and the other rows that name it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.admin.erasure import registered
from taskbook.services.admin.erasure.cases import CaseMatcher
from taskbook.services.admin.erasure.names import Names, is_distinctive
from taskbook.services.admin.erasure.scopes import Scope
from taskbook.services.books import usable
from taskbook.services.records import subjects
from taskbook.services.subjects import register
from taskbook.spec import Spec, Values
from taskbook.spec.text import folded
from taskbook.tables import (
    Book,
    Conflict,
    Label,
    LoggedAnswer,
    Question,
    Record,
    Revision,
    SpecVersion,
)


@dataclass(frozen=True)
class Traces:
    """Where a subject is in a book. References are folded."""

    folded_names: set[str]  # The one that was asked for, and any that are merged with it.
    registered: list[str]  # Those of them that the register has, as it spells them.
    display_names: list[str]  # Those that are its alone.
    spellings: Counter[str]  # The number of records under each.
    record_ids: list[int]
    question_ids: list[int]  # Records that put the values of one of those to the experts.
    # Other records that a correction took from the subject, with the revisions that named it.
    corrected: dict[int, list[int]]
    conflicts: list[Conflict]  # Those on other records.
    cases: list[Values]  # Every set of values that was ever sent for it.
    own_references: set[str]  # All that it ever went by, and that no other record has now.
    shared_references: set[str]  # Those that both its records and others have now.
    reference_keys: set[str]  # Of the fields that have held references.

    @property
    def erased_ids(self) -> list[int]:
        return sorted([*self.record_ids, *self.question_ids])

    @property
    def references(self) -> set[str]:
        return self.own_references | self.shared_references

    @property
    def names(self) -> Names:
        """Its names, and those references and display names that text would not hold by chance."""
        others = filter(is_distinctive, [*self.own_references, *self.display_names])
        return Names([*self.folded_names, *self.registered, *self.spellings, *others])


def find(tx: Session, scope: Scope, typed: str) -> Traces:
    """Return the traces of a subject in any spelling, in records of any status or version."""
    book = scope.book
    names = subjects.folded_names(tx, book, typed)
    in_register = register.stored(tx, book, typed)
    specs = versions(tx, book)
    subject_keys = {spec.subject_field.key for spec in specs if spec.subject_field}
    reference_keys = {spec.reference_field.key for spec in specs if spec.reference_field}

    written = tx.scalars(select(Record.subject).where(scope.records).distinct())
    spellings = [text for text in written if text and folded(text) in names]
    named = select(Record.id, Record.subject).where(scope.records, Record.subject.in_(spellings))
    spelling_of = {record_id: str(spelling) for record_id, spelling in tx.execute(named)}
    earlier: dict[int, set[Revision]] = defaultdict(set)
    for revision, spelling, is_current in _naming_revisions(tx, scope, subject_keys, names):
        if is_current:
            spelling_of.setdefault(revision.record_id, spelling)
        earlier[revision.record_id].add(revision)
    renamed = renamings(tx, book)
    for revision in _before_renaming(tx, renamed, names):
        earlier[revision.record_id].add(revision)
    record_ids = sorted(spelling_of)
    corrected = {key: revisions for key, revisions in earlier.items() if key not in spelling_of}

    conflicts = [
        conflict
        for conflict in conflicts_in(tx, book)
        if conflict.record_id in spelling_of
        or names & _folded_texts([conflict.subject, *map(conflict.values.get, subject_keys)])
    ]
    cases = [
        *of_records(tx, select(Revision.values), Revision.record_id, record_ids),
        *(conflict.values for conflict in conflicts),
        *(revision.values for revisions in corrected.values() for revision in revisions),
    ]
    current = _folded_texts(of_records(tx, select(Record.reference), Record.id, record_ids))
    ever = current | _folded_texts(
        [
            *names,  # A lab may send its results under the subject's name.
            *(case.get(key) for case in cases for key in reference_keys),
            *(conflict.reference for conflict in conflicts),
            *(
                reference
                for row in renamed
                if row.record_id in spelling_of or row.record_id in corrected
                for reference in row.renamed.get("reference", ())
            ),
            *of_records(tx, select(Label.reference), Label.record_id, record_ids),
            *_references_asked_under(tx, scope, names),
        ]
    )
    of_others = _held_by_others(tx, book, ever, spelling_of)
    return Traces(
        names,
        registered=[row.name for row in in_register],
        display_names=registered.own_display_names(tx, book, in_register),
        spellings=Counter(spelling_of.values()),
        record_ids=record_ids,
        question_ids=sorted(set(_questions(tx, scope, cases)) - set(record_ids)),
        corrected={key: [row.number for row in rows] for key, rows in corrected.items()},
        conflicts=[conflict for conflict in conflicts if conflict.record_id not in spelling_of],
        cases=cases,
        own_references=ever - of_others,
        shared_references=current & of_others,
        reference_keys=reference_keys,
    )


def versions(tx: Session, book: Book) -> Sequence[Spec]:
    """Return every published version of the book's spec."""
    return tx.scalars(select(SpecVersion.spec).filter_by(book_id=book.id)).all()


def conflicts_in(tx: Session, book: Book) -> Sequence[Conflict]:
    return tx.scalars(select(Conflict).where(usable.of_book(Conflict.record_id, book))).all()


def of_records(
    tx: Session, query: Select[Any], record_id: Any, record_ids: Sequence[int]
) -> Iterator[Any]:
    """Yield what a query selects of these records, however many they are."""
    for some_ids in db.slices(record_ids):
        yield from tx.scalars(query.where(record_id.in_(some_ids))).all()


def _folded_texts(values: Collection[object] | Iterator[object]) -> set[str]:
    return {folded(value) for value in values if isinstance(value, str)} - {""}


def _naming_revisions(
    tx: Session, scope: Scope, keys: Collection[str], names: set[str]
) -> Iterator[tuple[Revision, str, bool]]:
    """Yield each revision that names the subject, with its spelling and whether it is current."""
    for key in keys:
        name: ColumnElement[str] = db.json_member(tx, Revision.values, key, "text")
        written = tx.scalars(scope.revisions(name).distinct())
        if spellings := [text for text in written if text and folded(text) in names]:
            naming = scope.revisions(Revision, Record.revision).where(name.in_(spellings))
            for revision, current in tx.execute(naming).all():
                yield revision, revision.values[key], revision.number == current


def renamings(tx: Session, book: Book) -> Sequence[Any]:
    """Return each revision that changed its record's subject or reference, oldest first."""
    in_book = usable.of_book(Revision.record_id, book)
    renaming = select(Revision.record_id, Revision.number, Revision.renamed)
    renaming = renaming.where(Revision.renamed.is_not(None), in_book)
    return tx.execute(renaming.order_by(Revision.number)).all()


def _before_renaming(tx: Session, renamed: Sequence[Any], names: set[str]) -> Iterator[Revision]:
    """Yield the revisions that a record had while it was the subject's, named in them or not."""
    named_since: dict[int, int] = {}
    for row in renamed:
        if "subject" not in row.renamed:
            continue
        old, _ = row.renamed["subject"]
        if folded(old or "") in names:
            for number in range(named_since.get(row.record_id, 1), row.number):
                yield tx.get_one(Revision, (row.record_id, number))
        named_since[row.record_id] = row.number


def _references_asked_under(tx: Session, scope: Scope, names: set[str]) -> list[str | None]:
    asked = select(LoggedAnswer.subject, LoggedAnswer.reference).where(scope.answers)
    with_both = asked.where(LoggedAnswer.subject.is_not(None), LoggedAnswer.reference.is_not(None))
    return [row.reference for row in tx.execute(with_both) if folded(row.subject) in names]


def _held_by_others(
    tx: Session, book: Book, references: set[str], record_ids: Collection[int]
) -> set[str]:
    holders = select(Record.id, Record.folded_reference).filter_by(book_id=book.id)
    return {
        row.folded_reference
        for some in db.slices(sorted(references))
        for row in tx.execute(holders.where(Record.folded_reference.in_(some)))
        if row.id not in record_ids
    }


def _questions(tx: Session, scope: Scope, cases: Sequence[Values]) -> list[int]:
    """Return the questions with one of these cases. They name no subject."""
    asked = scope.revisions(Revision.record_id, Revision.values.label("asked"))
    asked = asked.join(Question, Question.record_id == Record.id).where(Record.subject.is_(None))
    matcher = CaseMatcher(cases)
    return [row.record_id for row in tx.execute(asked) if matcher.matches(row.asked)]
