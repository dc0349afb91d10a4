"""The settled cases that are most like one that is asked about."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.methods import distance, likeness
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.datasets import datasets
from taskbook.services.labels import blinding
from taskbook.services.records import listing, photo_features
from taskbook.services.records.listing import ListedRecord
from taskbook.spec import Values
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import Record, Revision

SHOWN = 5
# More are looked up, as some may have been withdrawn or unsettled since the run.
LOOKED_UP = 20
# A photo is compared with those of so many settled records, the newest, a few at a time.
NEWEST_PHOTOS = 5000
COMPARED_AT_ONCE = 500
# An asked value may be of any size, and its square must not overflow.
LARGEST_CODE = 1e15


def cases(tx: Session, visit: Visit, run_id: int, case: Values) -> list[ListedRecord]:
    """Return the nearest records in the run's own dataset, nearest first, as they are now."""
    data = datasets.sample(tx, run_id)
    nearest_ids = data.record_id[_distances(data, case).argsort()[:LOOKED_UP]].tolist()
    return _with_verdicts(tx, visit, nearest_ids)


def photos(tx: Session, visit: Visit, key: str, photo: EncodedPhoto) -> list[ListedRecord]:
    """Return the settled records whose photo in this field looks most like one, nearest first."""
    newest = (
        select(Record.id, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_book(visit.book), Record.settled)
        .order_by(Record.entered_at.desc(), Record.id.desc())
        .limit(NEWEST_PHOTOS)
    )
    # A picture that several records have is shown once.
    record_ids = {values[key]: id_ for id_, values in tx.execute(newest) if key in values}
    digests = list(record_ids)
    [asked] = likeness.unit(photo.features[None])
    alike: dict[str, float] = {}
    for start in range(0, len(digests), COMPARED_AT_ONCE):
        some = digests[start : start + COMPARED_AT_ONCE]
        if found := photo_features.find(tx, visit.book.id, some):
            rows = likeness.unit(np.stack([other.features for other in found.values()]))
            alike.update(zip(found, (rows @ asked).tolist(), strict=True))
    nearest = sorted(alike, key=alike.__getitem__, reverse=True)[:LOOKED_UP]
    listed = _with_verdicts(tx, visit, [record_ids[digest] for digest in nearest])
    return [record for record in listed if key in record.values]


def _with_verdicts(tx: Session, visit: Visit, nearest_ids: list[int]) -> list[ListedRecord]:
    """Return the first few of these records that have a verdict which the visitor may see."""
    hidden = blinding.hidden_verdicts(visit)
    records = listing.among(tx, visit.book, nearest_ids, hidden)
    settled = [listed for listed in records if listed.verdicts]
    return sorted(settled, key=lambda listed: nearest_ids.index(listed.record.id))[:SHOWN]


def _distances(data: Dataset, case: Values) -> Floats:
    """Return each row's HEOM distance from the case, by the parameters that the case has."""
    spec = data.spec
    case_codes = coding.cases(spec, [case]).clip(-LARGEST_CODE, LARGEST_CODE)
    scaled = coding.scaled(spec, np.vstack([case_codes, data.x]))
    owners = (spec.parameters[spec.column_owners[at]] for at, _ in spec.column_reaches)
    known = np.array([parameter.key in case for parameter in owners])
    [distances] = distance.heom(scaled[:1, known], scaled[1:, known], coding.nominal(spec)[known])
    squares = distances**2
    for columns in coding.note_columns(spec):
        unlikeness = 1 - _likeness(case_codes[0, columns], data.x[:, columns])
        squares += distance.WIDEST_NOMINAL**2 * unlikeness
    return np.asarray(np.sqrt(squares))


def _likeness(asked: Floats, held: Floats) -> Floats:
    """Return, from 0 to 1, how far each row's note has the terms of the asked one."""
    shared = np.isin(held, asked).sum(axis=1)
    sizes = np.count_nonzero(~np.isnan(held), axis=1) * np.count_nonzero(~np.isnan(asked))
    return np.asarray(shared / np.sqrt(np.maximum(sizes, 1)))
