"""Which runs learnt from a subject, and taking it out of their frozen datasets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from sqlalchemy import Row, exists, func, select, update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import NotFound
from taskbook.methods.arrays import Flags
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.services.admin.erasure import levels
from taskbook.services.admin.erasure.levels import NamingLevel
from taskbook.services.admin.erasure.mentions import Mention
from taskbook.services.admin.erasure.names import Names
from taskbook.services.admin.erasure.traces import Traces
from taskbook.services.books import books
from taskbook.services.datasets import datasets, stored
from taskbook.services.runs import retiring
from taskbook.spec import words
from taskbook.spec.columns import NO_WORD
from taskbook.tables import (
    Book,
    Erasure,
    FormerDataset,
    Record,
    RecordStatus,
    RegisteredSubject,
    Revision,
    Run,
    StoredDataset,
    User,
)


@dataclass(frozen=True)
class Cleaning:
    """What is to be taken out of a book's datasets."""

    traces: Traces
    renamed: Sequence[NamingLevel] = ()
    blanked: Sequence[Mention] = ()


# By the id of a dataset's large value: the row that replaces it, or None if it is clean.
Replacements = dict[int, StoredDataset | None]


def learnt_from(tx: Session, book: Book, traces: Traces) -> set[int]:
    """Return the ids of the runs whose dataset holds the subject, or did until it was let go."""
    has_rows = Run.id.in_(select(StoredDataset.run_id)) | Run.id.in_(select(FormerDataset.run_id))
    frozen = select(Run.id, Run.created_at).where(Run.book_id == book.id, has_rows)
    return {
        run.id
        for run in tx.execute(frozen).all()
        if np.isin(stored.record_ids(tx, run.id), _its_then(tx, traces, run.created_at)).any()
    }


def _its_then(tx: Session, traces: Traces, asked_at: datetime) -> list[int]:
    """Return the records that were the subject's for a run that was asked for then."""
    corrected_later = (
        record_id
        for record_id, numbers in traces.corrected.items()
        if asked_at < tx.get_one(Revision, (record_id, max(numbers) + 1)).created_at
    )
    return [*traces.erased_ids, *corrected_later]


def _frozen(tx: Session, book: Book) -> Sequence[Row[Run, int]]:
    """Return each run that has a dataset, with the id of its large value."""
    frozen = select(Run, StoredDataset.whole_id).join(StoredDataset).where(Run.book_id == book.id)
    return tx.execute(frozen.order_by(Run.id)).all()


def _cleaned(tx: Session, run: Run, cleaning: Cleaning) -> Dataset | None:
    """Return a run's dataset without the subject, or None if it holds nothing of it."""
    data = datasets.frozen(tx, run.id)
    is_its = np.isin(data.record_id, _its_then(tx, cleaning.traces, run.created_at))
    spec = levels.renamed(data.spec, cleaning.renamed) if cleaning.renamed else data.spec
    is_name = _terms_of_the_name(data, cleaning.blanked, cleaning.traces.names)
    if not (is_its.any() or is_name.any() or spec.model_dump() != data.spec.model_dump()):
        return None
    data = replace(data, x=np.where(is_name, NO_WORD, data.x))
    return replace(data[~is_its], header=data.header.model_copy(update={"spec": spec}))


def _terms_of_the_name(data: Dataset, mentions: Sequence[Mention], names: Names) -> Flags:
    """Mark the hashes that other records' notes lose when the name is taken out of them."""
    keys = [parameter.key for parameter in data.spec.parameters]
    columns = dict(zip(keys, coding.parameter_columns(data.spec), strict=True))
    is_name = np.zeros(data.x.shape, bool)
    for mention in mentions:
        if mention.key in columns and not isinstance(mention.row, RegisteredSubject):
            before, after = (
                {term.code for term in words.terms(text)}
                for text in (mention.text, names.blank(mention.text))
            )
            note = (data.record_id == mention.row.record_id, columns[mention.key])
            is_name[note] |= np.isin(data.x[note], list(before - after))
    return is_name


def write_replacements(db: Database, book: Book, cleaning: Cleaning) -> Replacements:
    """Write a clean copy of each dataset in short transactions. Nobody sees the copies yet."""
    with db.read() as tx:
        frozen = _frozen(tx, book)
    replacements: Replacements = {}
    for run, value_id in frozen:
        with suppress(NotFound):  # It has just been let go.
            with db.read() as tx:
                data = _cleaned(tx, run, cleaning)
            replacements[value_id] = None if data is None else stored.write(db, run, data)
    return replacements


def clean_datasets(tx: Session, book: Book, cleaning: Cleaning, written: Replacements) -> set[int]:
    """Take the subject out of every frozen dataset, and return the runs that learnt from it."""
    run_ids = _expired_that_learnt(tx, book, cleaning)
    for run, value_id in _frozen(tx, book):
        if replacement := written.get(value_id):
            stored.keep(tx, replacement)
            run_ids.add(run.id)
        elif value_id not in written and (data := _cleaned(tx, run, cleaning)) is not None:
            stored.add(tx, run, data)
            run_ids.add(run.id)
    return run_ids


def _expired_that_learnt(tx: Session, book: Book, cleaning: Cleaning) -> set[int]:
    """Return the runs with no dataset that had one of its records, or a note that named it."""
    expired = select(Run.id, Run.created_at).join(FormerDataset).where(Run.book_id == book.id)
    notes = (mention.row for mention in cleaning.blanked if isinstance(mention.row, Revision))
    naming = [revision.record_id for revision in notes]
    return {
        run_id
        for run_id, asked_at in tx.execute(expired).all()
        if np.isin(
            [*naming, *_its_then(tx, cleaning.traces, asked_at)], stored.record_ids(tx, run_id)
        ).any()
    }


def untraced(tx: Session, book: Book) -> list[Run]:
    """Return the runs that may have learnt from a subject which release 0.1.0 erased.

    It cleaned their datasets and kept no list, so only the times can tell.
    """
    erasure = _last_untraced(tx, book)
    first_at = _first_erased_record_at(tx, book) if erasure else None
    if erasure is None or first_at is None:
        return []
    in_between = (Run.ended_at > first_at) & (Run.created_at < erasure.created_at)
    run_ids = tx.scalars(select(Run.id).where(Run.book_id == book.id, in_between)).all()
    return retiring.with_heirs(tx, book, run_ids)


def retire_untraced(tx: Session, user: User, book: Book) -> list[Run]:
    """Replace and delete the models that `untraced` lists, and return their runs."""
    book = books.locked(tx, book)
    erasure = _last_untraced(tx, book)
    if erasure is None or not untraced(tx, book):
        return []
    stopped = retiring.stop_training(tx, user, book)
    found = untraced(tx, book)
    retiring.begin(tx, user, erasure, {run.id for run in found}, stopped)
    tx.execute(update(Erasure).filter_by(book_id=book.id).values(models_traced=True))
    return found


def _last_untraced(tx: Session, book: Book) -> Erasure | None:
    earlier = select(Erasure).filter_by(book_id=book.id, models_traced=False)
    return tx.scalar(earlier.order_by(Erasure.id.desc()).limit(1))


def _first_erased_record_at(tx: Session, book: Book) -> datetime | None:
    is_erased = ~exists().where(Revision.record_id == Record.id)
    first = select(func.min(Record.received_at)).where(
        Record.book_id == book.id, Record.status == RecordStatus.WITHDRAWN, is_erased
    )
    return tx.scalar(first)
