"""Do new cases differ from the records that a model learnt from?"""

import json
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.methods import differences
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.scores import common_codes
from taskbook.services.datasets import datasets
from taskbook.services.runs.live import FEWEST_TO_JUDGE
from taskbook.tables import Book, LoggedAnswer

NEWEST_ANSWERS = 2000
MOST_CASES = 200
NOTABLE_DIFFERENCE = 0.25
# For all the columns together. The check is repeated often, so it must be strict.
FALSE_ALARM_RATE = 0.001


class Drift(NamedTuple):
    parameters: list[str]  # The titles of those that differ.
    cases: int  # How many different cases were compared.


def measure(tx: Session, book: Book, run_id: int) -> Drift:
    """Compare a run's newest different cases with its dataset, a model column at a time."""
    newest = (
        select(LoggedAnswer.inputs)
        .filter_by(book_id=book.id, run_id=run_id)
        .order_by(LoggedAnswer.id.desc())
        .limit(NEWEST_ANSWERS)
    )
    cases = list(dict.fromkeys(tx.scalars(newest)))[:MOST_CASES]
    if len(cases) < FEWEST_TO_JUDGE:
        return Drift([], len(cases))

    data = datasets.frozen(tx, run_id)
    spec = data.spec
    x = coding.cases(spec, map(json.loads, cases))
    # A date is left out: new cases are always later than the records, and all of one season.
    by_position = {
        position: differences.between(x[:, position], data.x[:, position], column.is_categorical)
        for position, column in enumerate(spec.columns)
        if column.is_plain
    }
    for columns in coding.note_columns(spec):
        by_position[columns.start] = _of_words(x[:, columns], data.x[:, columns])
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
