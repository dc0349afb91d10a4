"""Do new cases differ from the records that a model learnt from?"""

import json
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.methods import differences, likeness
from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.model.scores import common_codes
from taskbook.services.datasets import datasets
from taskbook.services.records import photo_features
from taskbook.services.runs.live import FEWEST_TO_JUDGE
from taskbook.spec import Values
from taskbook.tables import Book, LoggedAnswer

NEWEST_ANSWERS = 2000
MOST_CASES = 200
MOST_TRAINED_PHOTOS = 2000
NOTABLE_DIFFERENCE = 0.25
# For all the columns together. The check is repeated often, so it must be strict.
FALSE_ALARM_RATE = 0.001


class Drift(NamedTuple):
    parameters: list[str]  # The titles of those that differ.
    cases: int  # How many different cases were compared.


def watched_cases(tx: Session, book: Book, run_id: int) -> list[Values]:
    """Return the newest different cases that a run has answered."""
    newest = (
        select(LoggedAnswer.inputs)
        .filter_by(book_id=book.id, run_id=run_id)
        .order_by(LoggedAnswer.id.desc())
        .limit(NEWEST_ANSWERS)
    )
    return list(map(json.loads, list(dict.fromkeys(tx.scalars(newest)))[:MOST_CASES]))


def measure(tx: Session, book: Book, run_id: int) -> Drift:
    """Compare a run's newest different cases with its dataset, a model column at a time."""
    cases = watched_cases(tx, book, run_id)
    if len(cases) < FEWEST_TO_JUDGE:
        return Drift([], len(cases))

    data = datasets.frozen(tx, run_id)
    spec = data.spec
    x = coding.cases(spec, photo_features.attach(tx, book.id, spec, cases))
    # A date is left out: new cases are always later than the records, and all of one season.
    by_position = {
        position: differences.between(x[:, position], data.x[:, position], column.is_categorical)
        for position, column in enumerate(spec.columns)
        if column.is_plain
    }
    for columns in coding.note_columns(spec):
        by_position[columns.start] = _of_words(x[:, columns], data.x[:, columns])
    for parameter, columns in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
        if parameter in spec.photo_parameters:
            by_position[columns.start] = _of_photos(x[:, columns], data.x[:, columns], data.group)
    drifted = set()
    for position, difference in by_position.items():
        is_significant = difference.p_value < FALSE_ALARM_RATE / len(by_position)
        if is_significant and difference.size > NOTABLE_DIFFERENCE:
            drifted.add(spec.column_owners[position])
    return Drift([spec.parameters[owner].name for owner in sorted(drifted)], len(cases))


def _of_words(new: Floats, trained: Floats) -> differences.Difference:
    """Compare new notes with half of the old, by their share of terms that the other half uses."""
    in_half = np.random.default_rng(0).random(len(trained)) < 0.5
    known = common_codes(trained[in_half])

    def known_shares(held: Floats) -> Floats:
        counts = np.count_nonzero(~np.isnan(held), axis=1)
        return np.asarray(np.isin(held, known).sum(axis=1) / np.where(counts, counts, np.nan))

    return differences.between(known_shares(new), known_shares(trained[~in_half]), False)


def _of_photos(new: Floats, trained: Floats, groups: Ints) -> differences.Difference:
    """Compare new photos with half of the old, by how like the nearest of the other half they are.

    The halves share no group, as two photos of one subject are more alike than a new one will be.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(trained[:, 0])))
    rows = rows[:MOST_TRAINED_PHOTOS]
    old = likeness.unit(trained[rows])
    in_half = groups[rows] % 2 == 0

    def nearest(photos: Floats) -> Floats:
        present = photos[~np.isnan(photos[:, 0])]
        return np.asarray((present @ old[in_half].T).max(axis=1, initial=-1))

    return differences.between(nearest(likeness.unit(new)), nearest(old[~in_half]), False)
