"""A book's training sample as arrays, settled or not, for analyses to work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model import coding
from taskbook.model.dataset import Dataset, Example
from taskbook.services.books import usable
from taskbook.services.records import same_pictures, subjects
from taskbook.spec import EncodableField, Spec
from taskbook.spec.columns import ModelColumn, PhotoColumn
from taskbook.spec.fields.photo import Photo
from taskbook.tables import Book, Record, Revision, Source, Verdict

# Of a larger book, only the newest records are read.
MOST_CELLS = 5_000_000
ROWS_AT_ONCE = 5000
# A record with no reference or subject goes by this many characters of its UUID.
SHORT_UUID = 8
# So many of a digest's hex digits fit a code exactly.
DIGEST_DIGITS = 13


@dataclass(frozen=True)
class Frame:
    """One row for each record, the oldest first. `spec/columns.py` says what the codes are."""

    spec: Spec
    total: int  # The records in the sample, of which the frame may hold only some.
    ids: Ints
    terminal_ids: Ints  # 0 where there is none.
    x: Floats  # (rows, `spec.columns`)
    y: Floats  # (rows, targets). NaN where unsettled, or settled only by a rule.

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def nominal(self) -> Flags:
        """For each column of `scaled`, whether it holds levels."""
        return coding.nominal(self.spec)

    @cached_property
    def scaled(self) -> Floats:
        """`x` as `methods.distance` takes it."""
        return coding.scaled(self.spec, self.x)

    def codes_of(self, fields: Sequence[EncodableField]) -> Floats:
        """Return the columns of `x` or `y` that stand for these parameters or targets."""
        parameters = zip(self.spec.parameters, coding.parameter_columns(self.spec), strict=True)
        by_key = {parameter.key: self.x[:, columns] for parameter, columns in parameters}
        for position, target in enumerate(self.spec.targets):
            by_key[target.key] = self.y[:, position : position + 1]
        return np.hstack([by_key[field.key] for field in fields])

    def sample(self, most: int, among: Flags | None = None) -> Ints:
        """Return up to `most` random rows, in order. The choice repeats."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        return np.sort(np.random.default_rng(0).permutation(rows)[:most])


class _WhichPhoto(Photo):
    """A photo as one code, which is equal for the same picture and says nothing more.

    No analysis of a frame reads features, which would be most of its size and may be still to come.
    """

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [PhotoColumn(self.key, self.name, 0)]

    def to_columns(self, values: Sequence[str | None]) -> Floats:
        codes = [int(digest[:DIGEST_DIGITS], 16) if digest else np.nan for digest in values]
        return np.array(codes, float)[:, None]


class RecordName(NamedTuple):
    uuid: str
    name: str


def load(tx: Session, book: Book, spec: Spec | None = None) -> Frame:
    """Return the book's training sample, or as many of its newest records as fit.

    A `spec` with the book's targets may name other fields to read as parameters.
    """
    spec = _with_narrow_photos(spec or book.spec)
    query = _newest_first(book).limit(MOST_CELLS // (len(spec.columns) + len(spec.targets)))
    blocks = [_as_arrays(spec, [])]  # Gives an empty book's arrays their shapes.
    for rows in tx.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions():
        blocks.append(_as_arrays(spec, rows))
    ids, terminal_ids, x, y = (np.concatenate(parts)[::-1] for parts in zip(*blocks, strict=True))
    total = tx.execute(select(func.count()).where(usable.in_sample(book))).scalar_one()
    return Frame(spec, total, ids, terminal_ids, x, y)


def _with_narrow_photos(spec: Spec) -> Spec:
    parameters = [
        _WhichPhoto(**field.model_dump()) if field.names_a_file else field
        for field in spec.parameters
    ]
    return with_parameters(spec, parameters)


def with_parameters(spec: Spec, parameters: list[EncodableField]) -> Spec:
    """Return a spec to `load` by: this one, but with other parameters."""
    if parameters == spec.parameters:
        return spec
    return Spec.model_construct(parameters=parameters, targets=spec.targets)


def _newest_first(book: Book) -> Select[*tuple[Any, ...]]:
    """Select each record's id, its terminal's id, its values, and then each target's verdict."""
    verdicts = (
        select(Verdict.value)
        .where(Verdict.record_id == Record.id, Verdict.target == target.key)
        .where(Verdict.source != Source.RULE)
        .scalar_subquery()
        for target in book.spec.targets
    )
    return (
        select(Record.id, func.coalesce(Record.terminal_id, 0), Revision.values, *verdicts)
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_sample(book))
        .order_by(Record.entered_at.desc(), Record.id.desc())
    )


def _as_arrays(spec: Spec, rows: Sequence[Sequence[Any]]) -> tuple[Ints, Ints, Floats, Floats]:
    """Return rows of `_newest_first` as a frame's `ids`, `terminal_ids`, `x` and `y`."""
    target_keys = [target.key for target in spec.targets]
    ids = np.array([row[0] for row in rows], int)
    terminal_ids = np.array([row[1] for row in rows], int)
    x = coding.matrix(spec.parameters, (row[2] for row in rows))
    y = coding.matrix(spec.targets, (dict(zip(target_keys, row[3:], strict=True)) for row in rows))
    return ids, terminal_ids, x, y


def test_mask(tx: Session, book: Book, ids: Ints) -> Flags:
    """Return which of these records will score a model once they are settled."""
    rows = tx.execute(
        select(Record.id, Record.subject, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(Record.id.in_(ids.tolist()))
    )
    first_spellings = subjects.first_spellings(tx, book)
    examples = {
        record_id: Example(values, {}, record_id, first_spellings.get(spelling))
        for record_id, spelling, values in rows
    }
    copies = same_pictures.sharing(tx, book)
    examples |= {copy.record_id: copy for copy in copies}  # Only these need their features.
    in_order = (examples[record_id] for record_id in ids.tolist())
    return Dataset.of(book.spec, in_order, copies=copies).test_mask


def names(tx: Session, ids: Ints) -> list[RecordName]:
    """Return each record's UUID, and what to call it."""
    query = select(Record.id, Record.uuid, func.coalesce(Record.reference, Record.subject))
    by_id = {}
    for some_ids in db.slices(ids.tolist()):
        for record_id, uuid, name in tx.execute(query.where(Record.id.in_(some_ids))):
            by_id[record_id] = RecordName(str(uuid), name or str(uuid)[:SHORT_UUID])
    return [by_id[record_id] for record_id in ids.tolist()]
