"""What a learner reads: the model columns, and scores for each parameter that has many codes.

A score is a sparse ridge regression on that parameter alone. A training row gets it from a
regression that did not see the row, or a learner would trust it far more than it deserves.
A photo is read only through its scores, so a learner is not given its many features.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from taskbook.methods import ridge
from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model import coding, encoding
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.scores import AnyScores, Scores, bag, common_codes, with_gaps
from taskbook.spec.columns import CategoricalColumn, ModelColumn, NumericColumn
from taskbook.training import photo_scores
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.photo_scores import Scored

FOLDS = 10
ALPHAS = (0.3, 1.0, 3.0, 10.0, 30.0)
# The penalty on the other parameters, whose part in the verdicts is taken out first.
OTHERS_ALPHA = 10.0
# The scores of all the parameters together, and those of one.
MOST_SCORES = 48
MOST_SCORES_EACH = 12
# A direction with less than this share of the first one's size is no more than rounding.
LEAST_SIZE = 1e-3
WEIGHT_DIGITS = 4


@dataclass(frozen=True)
class Inputs:
    """`columns` and `x` are the dataset's but for photos', and then one for each score."""

    columns: list[ModelColumn]
    x: Floats
    owners: Ints  # By column: the position of its parameter.
    places: Ints  # By column: its position in `Encoder.with_scores`.
    scores: list[AnyScores]
    unknown: Flags  # As `coding.unknown` gives it.

    @classmethod
    def of(cls, data: Dataset, targets: EncodedTargets) -> Self:
        spec = data.spec
        of_photos = (photo_scores.fit(data, own, targets) for own in coding.photo_columns(spec))
        fitted = list(filter(None, [*_fit_wide_parameters(data, targets), *of_photos]))
        tables = [scored.table for scored in fitted]
        columns = [*spec.columns, *(column for scored in fitted for column in scored.columns)]
        is_kept = ~coding.is_of_a_photo(spec)
        places = np.append(np.flatnonzero(is_kept), np.arange(len(is_kept), len(columns)))
        x = data.x if is_kept.all() else data.x[:, is_kept]
        return cls(
            columns=[columns[place] for place in places],
            x=np.hstack([x, *(scored.x for scored in fitted)]) if fitted else x,
            owners=encoding.column_owners(spec, tables)[places],
            places=places,
            scores=tables,
            unknown=coding.unknown(spec, data.x),
        )

    def serving(self, encoder: Encoder) -> Encoder:
        """Return an encoder of these columns as one that reads only the model columns."""
        parts = [
            part.model_copy(update={"source": int(self.places[part.source])})
            for part in encoder.parts
        ]
        return Encoder(parts=parts, scores=self.scores)


def _fit_wide_parameters(data: Dataset, targets: EncodedTargets) -> list[Scored | None]:
    wide = _wide_parameters(data)
    if not wide:
        return []
    unexplained = _unexplained(data, targets, wide)
    count = int(np.clip(MOST_SCORES // len(wide), 1, MOST_SCORES_EACH))
    return [_fit_scores(data, sources, unexplained, count) for sources in wide]


def _wide_parameters(data: Dataset) -> list[list[int]]:
    """Return the model columns of each parameter that needs scores."""
    most = encoding.levels_allowed(data.spec.columns, data.x)
    choices = [
        [source]
        for source, (column, codes) in enumerate(zip(data.spec.columns, data.x.T, strict=True))
        if isinstance(column, CategoricalColumn) and len(np.unique(codes[~np.isnan(codes)])) > most
    ]
    return choices + [list(range(own.start, own.stop)) for own in coding.note_columns(data.spec)]


def _unexplained(data: Dataset, targets: EncodedTargets, wide: list[list[int]]) -> Floats:
    """Return what a linear model of the other parameters leaves of the verdicts, or 0 for none."""
    others = data.x.copy()
    others[:, np.concatenate(wide)] = np.nan
    features = Encoder.fit(data.spec.columns, others).apply(others)
    features -= features.mean(axis=0)
    is_settled = targets.weight > 0
    mean = (targets.wanted * is_settled).sum(axis=0) / np.maximum(is_settled.sum(axis=0), 1)
    centred = (targets.wanted - mean) * is_settled
    return np.asarray(
        (centred - features @ ridge.fit(features, centred, OTHERS_ALPHA)) * is_settled
    )


def _fit_scores(data: Dataset, sources: list[int], y: Floats, most: int) -> Scored | None:
    """Return one parameter's scores, and the rows' own out of fold; or None if it tells nothing."""
    held = data.x[:, sources]
    listed = common_codes(held)
    if not len(listed):
        return None
    design = bag(held, listed)
    folds = data.folds(FOLDS)
    y = _main_directions(design, y, most)
    if not y.size:
        return None
    alpha = min(ALPHAS, key=lambda alpha: _error(design, y, alpha, folds % 3 == 0))
    unseen = np.empty_like(y)
    for fold in np.unique(folds):
        rows = folds == fold
        unseen[rows] = design[rows] @ ridge.fit_sparse(design[~rows], y[~rows], alpha)
    unit = unseen.std(axis=0)
    unit[unit == 0] = 1
    weights = (ridge.fit_sparse(design, y, alpha) / unit).round(WEIGHT_DIGITS)
    table = Scores(sources=sources, codes=listed.astype(int).tolist(), weights=weights.T.tolist())
    named = data.spec.columns[sources[0]]
    column = NumericColumn(named.key, named.name, -np.inf, np.inf)
    return Scored(table, [column] * table.count, with_gaps(unseen / unit, held))


def _main_directions(design: sparse.csr_array, y: Floats, most: int) -> Floats:
    """Return the few mixtures of the outputs that go most with the codes."""
    _, sizes, directions = np.linalg.svd(design.T @ y, full_matrices=False)
    return np.asarray(y @ directions[sizes > LEAST_SIZE * sizes[0]][:most].T)


def _error(design: sparse.csr_array, y: Floats, alpha: float, tested: Flags) -> float:
    weights = ridge.fit_sparse(design[~tested], y[~tested], alpha)
    return float(((design[tested] @ weights - y[tested]) ** 2).sum())
