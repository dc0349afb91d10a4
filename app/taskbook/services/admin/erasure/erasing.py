"""Showing what erasing a subject would take, and then taking it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, slices
from taskbook.errors import NotFound, Unavailable, WrongState, printable
from taskbook.messages.audit import Action
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.services.admin.erasure import (
    files,
    learning,
    levels,
    mentions,
    names,
    registered,
    rows,
    scopes,
    scrubbing,
    sent_forms,
    traces,
)
from taskbook.services.admin.erasure.files import SearchedUploads
from taskbook.services.admin.erasure.findings import Findings, search
from taskbook.services.admin.erasure.learning import Cleaning
from taskbook.services.admin.erasure.marks import Marks
from taskbook.services.admin.erasure.mentions import Mention
from taskbook.services.admin.erasure.traces import Traces
from taskbook.services.books import books, importing, sent_copies, usable
from taskbook.services.books.sent_copies import Fate
from taskbook.services.events import audit, changes
from taskbook.services.labels import waiting
from taskbook.services.records import saved_views
from taskbook.services.runs import retiring, serving
from taskbook.services.transfer.imports import erasing as imports_erasing
from taskbook.services.transfer.imports import turns
from taskbook.tables import Analysis, Book, Conflict, Erasure, Record, Revision, Run, User

LISTED_MENTIONS = 20


@dataclass(frozen=True)
class Preview:
    """What an admin is asked to confirm."""

    findings: Findings
    uploads: SearchedUploads
    naming_imports: int
    titles: list[str]  # The book's own texts that name the subject, and will stay.
    runs: list[Run]  # Those whose models will be deleted.
    serving_goes: bool
    can_train: bool  # Whether enough usable records will be left.

    @property
    def excerpts(self) -> list[str]:
        wanted = self.findings.traces.names
        listed = self.findings.mentions[:LISTED_MENTIONS]
        return [wanted.excerpt(mention.text) for mention in listed]

    @property
    def mentions_are_likely(self) -> bool:
        """False if other text may hold the name by chance."""
        return all(map(names.is_distinctive, self.findings.traces.folded_names))


def preview(tx: Session, book: Book, subject: str) -> Preview:
    """Return what erasing a subject would take, or refuse if nothing holds it."""
    findings = search(tx, scopes.whole(book), subject)
    found = findings.traces
    uploads = files.search_uploads(tx, book, found)
    naming_ids = {row.id for row in files.naming_imports(tx, book, found.names)}
    naming_imports = len(naming_ids - set(uploads.holding))
    if findings.is_empty and not naming_imports and not uploads.holding:
        raise NotFound(f'No record has the subject "{printable(subject)}". Nothing was erased.')
    runs = retiring.with_heirs(tx, book, learning.learnt_from(tx, book, found))
    is_usable = select(Record.id).where(usable.toward_milestones(book))
    usable_erased = len(list(traces.of_records(tx, is_usable, Record.id, found.erased_ids)))
    return Preview(
        findings,
        uploads,
        naming_imports,
        titles=mentions.in_titles(tx, book, found.names),
        runs=runs,
        serving_goes=serving.run_id(tx, book) in {run.id for run in runs},
        can_train=usable.count_usable(tx, book) - usable_erased >= FEWEST_GROUPS,
    )


def erase(
    db: Database, user: User | None, book: Book, subject: str, digest: str, with_mentions: bool
) -> Erasure:
    """Erase a subject, provided that its findings still have the `digest` that was confirmed.

    Each record leaves a tombstone, which keeps a late retry or the same file from bringing it
    back. `with_mentions` also takes the name out of other records' notes, and out of the design.
    """
    importing.complete(db, book.id)
    # Writers must not wait for what is slow: searching, and copying datasets and snapshots.
    with db.read() as tx:
        watermark = scopes.watermark(tx, book)
        expected = search(tx, scopes.whole(book), subject)
        _require(expected, digest)
        clean_upload_ids = files.search_uploads(tx, book, expected.traces).clean
        marks = Marks.of(tx, book, expected.traces, with_mentions)
    replacements = learning.write_replacements(db, book, _cleaning(expected, with_mentions))
    found = expected.traces
    rewritten = imports_erasing.rewrite(db, book, found.record_ids, found.references)
    with db.write() as tx:
        book = books.locked(tx, book)  # First, as an import that is finishing takes it first too.
        turns.stop_others(tx, book)  # Before the search, which must see all that they staged.
        stopped = retiring.stop_training(tx, user, book)
        changes.begin_erasure(tx, book.id)
        _lock_records(tx, book, expected.traces)
        scope = scopes.since(tx, book, watermark, expected.record_ids, expected.loose.answer_ids)
        findings = search(tx, scope, subject)
        _require(findings, digest)
        erasure = _note(tx, user, book, len(findings.traces.record_ids))
        marks.add_to_ledger(tx)
        cleaning = _cleaning(findings, with_mentions)
        found = findings.traces
        imports_erasing.forget(tx, book, found.record_ids, found.references, rewritten)
        run_ids = learning.clean_datasets(tx, book, cleaning, replacements)
        _recall_copies(tx, book, cleaning)
        mentions.blank(cleaning.blanked, findings.traces.names)
        sent_forms.erase(tx, book, findings.traces, _record_ids(cleaning.blanked))
        _delete(tx, book, findings, clean_upload_ids)
        if cleaning.renamed:
            levels.rename(tx, book, cleaning.renamed)
        retiring.begin(tx, user, erasure, run_ids, stopped)
        erasure.deleted_at = clock.now()  # Last, as a backup begun before the commit holds it.
    with suppress(Unavailable):  # It is erased, and the worker tries this again.
        scrubbing.scrub(db)
    return erasure


def erase_if_held(db: Database, book: Book, subject: str, with_mentions: bool) -> bool:
    """Erase a subject without asking anyone. Return False if the book holds nothing of it."""
    with db.read() as tx:
        book = tx.get_one(Book, book.id)
        findings = search(tx, scopes.whole(book), subject)
    if not findings.is_empty:
        erase(db, None, book, subject, findings.digest, with_mentions)
    return not findings.is_empty


def _require(findings: Findings, digest: str) -> None:
    if findings.digest != digest:
        raise WrongState("The subject's records have changed. Nothing was erased: check again.")


def _cleaning(findings: Findings, with_mentions: bool) -> Cleaning:
    if with_mentions:
        return Cleaning(findings.traces, findings.levels, findings.mentions)
    return Cleaning(findings.traces)


def _recall_copies(tx: Session, book: Book, cleaning: Cleaning) -> None:
    """Have terminals drop their copies of the records that name the subject."""
    found = cleaning.traces
    reworded = {*found.corrected, *_record_ids(cleaning.blanked)}
    reworded.update(conflict.record_id for conflict in found.conflicts)
    sent_copies.note_fate(tx, book, found.erased_ids, Fate.ERASED)
    sent_copies.note_fate(tx, book, reworded, Fate.REWORDED)
    sent_copies.recheck_all(tx, book)  # A conflict may have come from any of them.


def _record_ids(blanked: Sequence[Mention]) -> list[int]:
    """Return the records whose own values held these mentions."""
    holders = (mention.row for mention in blanked)
    return [row.record_id for row in holders if isinstance(row, Revision | Conflict)]


def _lock_records(tx: Session, book: Book, found: Traces) -> None:
    """Keep corrections, labels and late results away from the subject's records."""
    waiting.lock(tx, book)
    for record_ids in slices(sorted([*found.erased_ids, *found.corrected])):
        locking = select(Record.id).where(Record.id.in_(record_ids)).order_by(Record.id)
        tx.execute(locking.with_for_update())


def _note(tx: Session, user: User | None, book: Book, records: int) -> Erasure:
    erasure = Erasure(
        book_id=book.id,
        user_id=audit.user_id(user),
        records=records,
        deleted_at=clock.now(),
        in_pages=True,
        in_log=True,
        models_traced=True,
    )
    tx.add(erasure)
    tx.flush()
    audit.log(tx, user, Action.SUBJECT_ERASED, book.id, records=records)
    return erasure


def _delete(tx: Session, book: Book, findings: Findings, clean_upload_ids: list[int]) -> None:
    found = findings.traces
    source_ids = files.sources(tx, found, findings.loose.waiting_ids)
    files.erase(tx, book, found.names, source_ids, clean_upload_ids)
    files.forget_readings(tx, book, found.names)
    rows.erase(tx, book, found, findings.loose)
    registered.erase(tx, book, found.folded_names)
    mentions.blank_events(tx, book, found.names)
    saved_views.forget(tx, book, found.names.are_in)
    tx.execute(delete(Analysis).filter_by(book_id=book.id))
