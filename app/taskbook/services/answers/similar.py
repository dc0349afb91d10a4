"""The settled cases that are most like one that is asked about."""

import numpy as np
from sqlalchemy.orm import Session

from taskbook.methods import distance
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.services.books.access import Visit
from taskbook.services.datasets import datasets
from taskbook.services.labels import blinding
from taskbook.services.records import listing
from taskbook.services.records.listing import ListedRecord
from taskbook.spec import Values

SHOWN = 5
# More are looked up, as some may have been withdrawn or unsettled since the run.
LOOKED_UP = 20
# An asked value may be of any size, and its square must not overflow.
LARGEST_CODE = 1e15


def cases(tx: Session, visit: Visit, run_id: int, case: Values) -> list[ListedRecord]:
    """Return the nearest records in the run's own dataset, nearest first, as they are now."""
    data = datasets.sample(tx, run_id)
    nearest_ids = data.record_id[_distances(data, case).argsort()[:LOOKED_UP]].tolist()
    hidden = blinding.hidden_verdicts(visit)
    records, _ = listing.page(tx, visit.book, listing.TableQuery(), nearest_ids, hidden)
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
