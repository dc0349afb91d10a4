"""Which runs learnt from a subject, and taking it out of their frozen datasets."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np
from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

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
    Record,
    RecordStatus,
    RegisteredSubject,
    Revision,
    Run,
    StoredDataset,
    User,
)


def cleaned_datasets(
    tx: Session, book: Book, traces: Traces, renamed: list[NamingLevel], blanked: list[Mention]
) -> Iterator[tuple[int, Dataset]]:
    """Yield the id of each run whose dataset holds the subject, and that dataset without it."""
    corrected_at = {
        record_id: tx.get_one(Revision, (record_id, max(numbers) + 1)).created_at
        for record_id, numbers in traces.corrected.items()
    }
    frozen = select(Run.id, Run.created_at).join(StoredDataset).where(Run.book_id == book.id)
    for run_id, asked_at in tx.execute(frozen.order_by(Run.id)).all():
        data = datasets.frozen(tx, run_id)
        its_then = [record_id for record_id, time in corrected_at.items() if asked_at < time]
        is_its = np.isin(data.record_id, [*traces.erased_ids, *its_then])
        spec = levels.renamed(data.spec, renamed) if renamed else data.spec
        is_name = _terms_of_the_name(data, blanked, traces.names)
        if is_its.any() or is_name.any() or spec.model_dump() != data.spec.model_dump():
            data = replace(data, x=np.where(is_name, NO_WORD, data.x))
            header = data.header.model_copy(update={"spec": spec})
            yield run_id, replace(data[~is_its], header=header)


def _terms_of_the_name(data: Dataset, mentions: list[Mention], names: Names) -> Flags:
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


def clean_datasets(
    tx: Session, book: Book, traces: Traces, renamed: list[NamingLevel], blanked: list[Mention]
) -> set[int]:
    """Take the subject out of every frozen dataset, and return the ids of those runs."""
    run_ids = set()
    for run_id, data in cleaned_datasets(tx, book, traces, renamed, blanked):
        stored.add(tx, tx.get_one(Run, run_id), data)
        run_ids.add(run_id)
    return run_ids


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
