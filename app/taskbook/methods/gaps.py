"""Fills gaps, and doubts cells, by a low-dimensional model of the table.

The linear model is iterative principal components: fill the gaps, find the components, and fill
again from the cells that are present. The non-linear one does so for several overlapping pieces
of the table at once, so that it can follow a bend.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from taskbook.methods.arrays import Flags, Floats, Ints

ROUNDS = 20
FITTED_ROWS = 3000
ROWS_AT_ONCE = 2000
# Components that together hold less than this share of the variance are noise.
NOISE_SHARE = 0.005
MOST_PIECES = 6
DOUBT_SIGMAS = 5


@dataclass(frozen=True)
class _Piece:
    share: float
    centre: Floats
    precision: Floats

    @classmethod
    def of(cls, share: float, centre: Floats, covariance: Floats) -> "_Piece":
        variances, components = np.linalg.eigh(covariance)
        noise = np.cumsum(variances) < NOISE_SHARE * variances.sum()
        variances[noise] = variances[noise].mean() if noise.any() else 0
        return cls(share, centre, components / np.maximum(variances, 1e-6) @ components.T)

    def complete(self, z: Floats) -> tuple[Floats, Floats, list[tuple[Ints, Ints, Floats]]]:
        """Return the rows filled, each one's log likelihood, and how unsure each filling is."""
        missing = np.isnan(z)
        offsets, counts = np.nan_to_num(z - self.centre), missing.sum(axis=1)
        log_volume = np.full(len(z), np.linalg.slogdet(self.precision)[1])
        doubts: list[tuple[Ints, Ints, Floats]] = []
        # Rows with the same number of gaps are solved as one batch.
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            cells = np.nonzero(missing[rows])[1].reshape(len(rows), count)
            block = self.precision[cells[:, :, None], cells[:, None, :]]
            covariance = np.linalg.inv(block)
            pull = np.take_along_axis(offsets[rows] @ self.precision, cells, axis=1)
            offsets[rows[:, None], cells] = -(covariance @ pull[..., None])[..., 0]
            log_volume[rows] -= np.linalg.slogdet(block)[1]
            doubts.append((rows, cells, covariance))
        distance = ((offsets @ self.precision) * offsets).sum(axis=1)
        return offsets + self.centre, np.log(self.share) + (log_volume - distance) / 2, doubts


@dataclass(frozen=True)
class Model:
    mean: Floats
    spread: Floats
    pieces: list[_Piece]

    def fill(self, x: Floats) -> Floats:
        filled = x.copy()
        gappy = np.flatnonzero(np.isnan(x).any(axis=1))
        for rows in np.array_split(gappy, len(gappy) // ROWS_AT_ONCE + 1):
            z = (x[rows] - self.mean) / self.spread
            guesses, likelihoods, _ = zip(
                *(piece.complete(z) for piece in self.pieces), strict=True
            )
            guess = np.einsum("pr,prc->rc", softmax(likelihoods, axis=0), guesses) if len(z) else z
            filled[rows] = np.where(np.isnan(z), self.mean + self.spread * guess, x[rows])
        return filled


def fit(x: Floats, nonlinear: bool) -> Model:
    random = np.random.default_rng(0)
    present = np.ma.masked_invalid(x)
    mean, spread = np.ma.filled(present.mean(axis=0), 0), np.ma.filled(present.std(axis=0), 0)
    spread = np.where(spread > 0, spread, 1)
    z = (x[random.permutation(len(x))[:FITTED_ROWS]] - mean) / spread
    width = z.shape[1]
    [whole] = _refine(z, [_Piece(1, np.zeros(width), np.eye(width))], np.eye(width), 1)
    if not nonlinear:
        return Model(mean, spread, [whole])
    # Pieces from several random starts, pooled, join more smoothly than those from any one.
    count = int(np.clip(len(z) // (8 * width), 2, MOST_PIECES))
    filled, prior, pieces = whole.complete(z)[0], np.linalg.inv(whole.precision) / count, []
    for _ in range(3):
        starts = [_Piece(1, centre, whole.precision) for centre in random.choice(filled, count)]
        pieces += _refine(z, starts, prior, width)
    return Model(mean, spread, pieces)


def _refine(z: Floats, pieces: list[_Piece], prior: Floats, prior_rows: float) -> list[_Piece]:
    """Expectation-maximisation. `prior` is a covariance that counts as `prior_rows` rows."""
    for _ in range(ROUNDS):
        completed = [piece.complete(z) for piece in pieces]
        shares = softmax([likelihood for _, likelihood, _ in completed], axis=0) + 1e-12
        pieces = []
        for (filled, _, doubts), weight in zip(completed, shares, strict=True):
            centre = weight @ filled / weight.sum()
            scatter = (filled - centre).T * weight @ (filled - centre) + prior_rows * prior
            for rows, cells, covariance in doubts:
                np.add.at(
                    scatter,
                    (cells[:, :, None], cells[:, None, :]),
                    weight[rows, None, None] * covariance,
                )
            pieces.append(_Piece.of(weight.mean(), centre, scatter / (weight.sum() + prior_rows)))
    return pieces


def trial(x: Floats) -> dict[bool, float]:
    """Hide a tenth of the cells. Return each model's error over the mean's, by `nonlinear`."""
    random = np.random.default_rng(1)
    sample = x[random.permutation(len(x))[:FITTED_ROWS]]
    hidden: Flags = (random.random(sample.shape) < 0.1) & ~np.isnan(sample)
    holed, errors = np.where(hidden, np.nan, sample), {}
    for nonlinear in (False, True):
        model = fit(holed, nonlinear)
        own, by_mean = (
            np.linalg.norm(((guess - sample) / model.spread)[hidden])
            for guess in (model.fill(holed), model.mean)
        )
        errors[nonlinear] = float(own / by_mean) if by_mean else 1.0
    return errors


def fill(x: ArrayLike, nonlinear: bool | None = None) -> Floats:
    """Return `x` with each NaN filled: by default, by the model that does better in a trial.

    >>> line = np.arange(30.0)[:, None] * [1, 2]
    >>> line[5, 1] = np.nan
    >>> round(float(fill(line)[5, 1]))
    10
    """
    x = np.asarray(x, dtype=float)
    if not np.isnan(x).any():
        return x.copy()
    if nonlinear is None:
        errors = trial(x)
        nonlinear = errors[True] < errors[False]
    return fit(x, nonlinear).fill(x)


def doubtful(x: Floats, model: Model, most: int = 20) -> list[tuple[int, int, float]]:
    """Return (row, column, proposal) for the cells furthest from what their rows suggest."""
    linear = fit(x, nonlinear=False)
    [piece] = linear.pieces
    sigmas = 1 / np.sqrt(np.diag(piece.precision))
    z = (linear.fill(x) - linear.mean) / linear.spread
    # Each cell's distance from its prediction by the row's other cells, in standard errors.
    surprise = np.abs((z - piece.centre) @ piece.precision) * sigmas * ~np.isnan(x)
    rows = np.argsort(-surprise.max(axis=1))[:most]
    columns = surprise[rows].argmax(axis=1)
    holed = x[rows].copy()
    holed[np.arange(len(rows)), columns] = np.nan
    proposals = model.fill(holed)[np.arange(len(rows)), columns]
    misses = np.abs(proposals - x[rows, columns]) / (linear.spread * sigmas)[columns]
    found = (surprise[rows, columns] > DOUBT_SIGMAS) & (misses > DOUBT_SIGMAS)
    return list(
        zip(rows[found].tolist(), columns[found].tolist(), proposals[found].tolist(), strict=True)
    )
