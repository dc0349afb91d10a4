"""Freezing the records that a run trains on, and reading them back."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.model import coding
from taskbook.model.dataset import EXAMPLES_AT_ONCE, Dataset, Example
from taskbook.services.books import form_files, kept, usable
from taskbook.services.datasets import readings, series_windows, stored
from taskbook.services.jobs import pieces
from taskbook.services.records import photo_features, same_pictures, subjects
from taskbook.sheets.writing import OutputRow
from taskbook.spec.calculating import missing_inputs
from taskbook.spec.for_models import for_models
from taskbook.tables import Book, Record, Revision, Run, Source, StoredDataset, Verdict


def freeze(tx: Session, book: Book, tolerant: bool = True) -> Dataset:
    """Return the sample's records that have a verdict, or the windows of the book's series.

    The dataset says which it holds, and training picks its strategy by that.
    A record whose photo is not yet encoded is left out: a run first waits for those.
    """
    if series := book.series:
        return series_windows.dataset(readings.load(tx, book, series), series, book.trained_spec)
    return Dataset.of(
        for_models(book.spec),
        _with_features(tx, book, _examples(tx, book)),
        tolerances=book.policy.tolerances if tolerant else {},
        forward=book.policy.forward_split,
        keep_outliers=book.policy.keep_outliers,
        copies=same_pictures.sharing(tx, book),
    )


def _with_features(tx: Session, book: Book, examples: Iterator[Example]) -> Iterator[Example]:
    if not book.spec.photo_parameters:
        yield from examples
    while some := list(islice(examples, EXAMPLES_AT_ONCE)):
        cases = photo_features.attach(tx, book.id, book.spec, [example.values for example in some])
        for example, case in zip(some, cases, strict=True):
            if photo_features.is_ready(book.spec, case):
                yield replace(example, values=case)


def _examples(tx: Session, book: Book) -> Iterator[Example]:
    keys = [target.key for target in book.spec.targets]
    is_dated = book.policy.forward_split or not book.policy.ignore_dates
    first_spellings = subjects.first_spellings(tx, book)
    lists = form_files.lists_of(tx, book, book.spec)
    row_for_each_verdict = (
        select(
            Record.id,
            Record.subject,
            Record.observed_at,
            Revision.values.label("values"),
            Revision.version,
            Verdict.target,
            Verdict.value,
            Verdict.weight,
            Verdict.source,
            kept.IS_HAND_PICKED.label("is_hand_picked"),
        )
        .join(Revision, usable.CURRENT_REVISION)
        .join(Verdict, (Verdict.record_id == Record.id) & Verdict.target.in_(keys))
        .where(usable.in_sample(book))
        .order_by(Record.entered_at, Record.id)
        .execution_options(yield_per=EXAMPLES_AT_ONCE)
    )
    for record_id, group in groupby(tx.execute(row_for_each_verdict), key=lambda row: row.id):
        verdicts = list(group)
        values = verdicts[0].values
        if book.spec.calculates and verdicts[0].version < book.version:
            values = values | missing_inputs(book.spec, values, lists)
        yield Example(
            values=values,
            verdicts={verdict.target: verdict.value for verdict in verdicts},
            record_id=record_id,
            subject=first_spellings.get(verdicts[0].subject),
            time=verdicts[0].observed_at.timestamp() if is_dated else 0.0,
            weights={verdict.target: verdict.weight for verdict in verdicts},
            by_rule=frozenset(
                verdict.target for verdict in verdicts if verdict.source is Source.RULE
            ),
            hand_picked=frozenset(verdict.target for verdict in verdicts if verdict.is_hand_picked),
        )


def sample(tx: Session, run_id: int) -> Dataset:
    """Return a finished run's dataset, or if it is large a random part, which may lack photos."""
    return Dataset.from_bytes(pieces.whole(tx, stored.row_of(tx, run_id).sample_id))


def frozen(tx: Session, run_id: int) -> Dataset:
    """Return a run's whole dataset, or refuse."""
    return Dataset.from_bytes(pieces.whole(tx, stored.row_of(tx, run_id).whole_id))


def find(tx: Session, run_id: int) -> Dataset | None:
    """Return a run's whole dataset, if it has one."""
    return frozen(tx, run_id) if tx.get(StoredDataset, run_id) else None


def rows(tx: Session, run: Run) -> Iterator[OutputRow]:
    """Yield a run's frozen dataset as a table, for as long as the transaction lasts."""
    for number, data in enumerate(stored.in_slices(tx, run.id)):
        if number == 0:
            yield _headings(data)
        yield from _rows(tx, data)


def _headings(data: Dataset) -> OutputRow:
    keys = [column.key for column in data.spec.columns] + [
        target.key for target in data.spec.targets
    ]
    weight_names = [f"{target.key} (weight)" for target in data.spec.targets]
    return [*keys, *weight_names, "record_id", "record_in_scoring_fifth"]


def _rows(tx: Session, data: Dataset) -> Iterator[OutputRow]:
    columns = [*data.spec.columns, *(target.column for target in data.spec.targets)]
    keys = [column.key for column in columns]
    is_its = db.one_of(tx, Record.id, data.record_id.tolist())
    uuids = dict(tx.execute(select(Record.id, Record.uuid).where(is_its)).all())
    for codes, weights, record_id, is_test in zip(
        np.hstack([data.x, data.y]),
        data.weight,
        data.record_id.tolist(),
        data.test_mask.tolist(),
        strict=True,
    ):
        values = coding.values(columns, codes)
        yield [*map(values.get, keys), *weights.tolist(), str(uuids[record_id]), is_test]
