"""Freezing the records that a run trains on, and reading them back."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby, islice
from uuid import UUID

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import NotFound
from taskbook.model import coding
from taskbook.model.dataset import EXAMPLES_AT_ONCE, Dataset, Example
from taskbook.services.books import form_files, kept, usable
from taskbook.services.datasets import readings, series_windows
from taskbook.services.records import photo_features, same_pictures, subjects
from taskbook.sheets.writing import OutputRow
from taskbook.spec import Spec
from taskbook.spec.calculating import missing_inputs
from taskbook.spec.for_models import for_models
from taskbook.tables import (
    Book,
    DatasetSample,
    Record,
    Revision,
    Run,
    Source,
    StoredDataset,
    Verdict,
)

# As many codes as a page can afford to search.
SAMPLED_VALUES = 200_000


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


def packed(run_id: int, data: Dataset) -> StoredDataset:
    """Return the row that stores a dataset, with a sample of it if it is large."""
    stored = StoredDataset(run_id=run_id, data=data.to_bytes(), sample=None)
    if data.x.size > SAMPLED_VALUES:
        data = _without_photos(data)
        most_rows = SAMPLED_VALUES // data.x.shape[1]
        sampled = np.random.default_rng(0).permutation(len(data))[:most_rows]
        stored.sample = DatasetSample(run_id=run_id, data=data[sampled].to_bytes())
    return stored


def _without_photos(data: Dataset) -> Dataset:
    """Drop the photos, if there are other parameters. Their features would crowd out the rows."""
    spec = data.spec
    others = [field for field in spec.parameters if field not in spec.photo_parameters]
    if not others or not spec.photo_parameters:
        return data
    order = [key for key, field in spec.entered.items() if field in others]
    narrow = Spec(parameters=others, targets=spec.targets, order=order)
    x = data.x[:, ~coding.is_of_a_photo(spec)]
    return replace(data.with_header(spec=narrow, photo_encoder=None), x=x)


def sample(tx: Session, run_id: int) -> Dataset:
    """Return a finished run's dataset, or if it is large a random part, which may lack photos."""
    stored = tx.get(DatasetSample, run_id)
    return Dataset.from_bytes(stored.data) if stored else frozen(tx, run_id)


def frozen(tx: Session, run_id: int) -> Dataset:
    """Return a run's whole dataset."""
    if stored := tx.get(StoredDataset, run_id):
        return Dataset.from_bytes(stored.data)
    raise NotFound(f"Run {run_id} has no dataset yet.")


def rows(tx: Session, run: Run) -> Iterator[OutputRow]:
    """Return a run's frozen dataset as a table, whose rows no longer need the transaction."""
    uuids = select(Record.id, Record.uuid).where(Record.book_id == run.book_id)
    return _rows(frozen(tx, run.id), dict(tx.execute(uuids).all()))


def _rows(data: Dataset, uuids: Mapping[int, UUID]) -> Iterator[OutputRow]:
    targets = data.spec.targets
    columns = [*data.spec.columns, *(target.column for target in targets)]
    keys = [column.key for column in columns]
    weight_names = [f"{target.key} (weight)" for target in targets]
    yield [*keys, *weight_names, "record_id", "record_in_scoring_fifth"]
    for codes, weights, record_id, is_test in zip(
        np.hstack([data.x, data.y]),
        data.weight,
        data.record_id.tolist(),
        data.test_mask.tolist(),
        strict=True,
    ):
        values = coding.values(columns, codes)
        yield [*map(values.get, keys), *weights.tolist(), str(uuids[record_id]), is_test]
