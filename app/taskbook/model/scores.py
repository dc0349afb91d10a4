"""Scores: a few numbers that stand for a parameter with too many codes for a feature each."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from taskbook.methods.arrays import Floats
from taskbook.model.packed import Packed

# A code in fewer rows than this gets no weight, which would be that one record's verdict.
FEWEST_ROWS = 2
# Of one parameter. It keeps a bundle small, however many words the notes have.
MOST_CODES = 3000


class Scores(BaseModel):
    """Each score is the sum of a case's codes' weights, over the root of how many codes it has.

    A code that is not listed weighs nothing. With no code at all, the scores are gaps.
    """

    sources: list[int]  # The model columns that hold the codes, all of one parameter.
    codes: list[int]  # In rising order.
    weights: list[list[float]]  # (scores, codes)

    @property
    def count(self) -> int:
        return len(self.weights)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.codes, dtype=float), np.array(self.weights).T

    def apply(self, x: Floats) -> Floats:
        """Return (rows, scores) for codes (rows, model columns)."""
        listed, weights = self._arrays
        held = x[:, self.sources]
        return with_gaps(bag(held, listed) @ weights, held)


class Projection(BaseModel):
    """A photo's scores. Each weighs how its features differ from a typical photo's, or is a gap."""

    first: int  # The model column of the photo's first feature.
    weights: Packed  # (scores, features)
    typical: Packed  # (features,)
    offsets: list[float]  # The typical photo's scores.

    @property
    def count(self) -> int:
        return self.weights.shape[0]

    @property
    def sources(self) -> range:
        return range(self.first, self.first + self.weights.shape[1])

    def apply(self, x: Floats) -> Floats:
        """Return (rows, scores) for codes (rows, model columns)."""
        features = x[:, self.first : self.sources.stop]
        return np.asarray((features - self.typical.array) @ self.weights.array.T + self.offsets)


AnyScores = Scores | Projection


def common_codes(held: Floats) -> Floats:
    """Return, in rising order, the codes that enough of these rows hold to be learnt from."""
    codes, counts = np.unique(held[~np.isnan(held)], return_counts=True)
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_CODES])
    return np.asarray(codes[commonest[counts[commonest] >= FEWEST_ROWS]])


def bag(held: Floats, listed: Floats) -> sparse.csr_array:
    """Return (rows, listed codes): what each weight counts for, in rows that hold these codes."""
    places = np.minimum(np.searchsorted(listed, held), len(listed) - 1)
    is_listed = listed[places] == held
    rows, _ = np.nonzero(is_listed)
    shares = 1 / np.sqrt(np.count_nonzero(~np.isnan(held), axis=1)[rows])
    return sparse.csr_array((shares, (rows, places[is_listed])), shape=(len(held), len(listed)))


def with_gaps(scores: Floats, held: Floats) -> Floats:
    """Return the scores, with gaps in the rows that hold no code."""
    return np.where(np.isnan(held).all(axis=1, keepdims=True), np.nan, scores)
