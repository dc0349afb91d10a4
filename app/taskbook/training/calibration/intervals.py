"""Calibrates a number: a small model gives each case's reach, and conformal prediction scales it.

Errors are on the warped scale on which the target was learnt, and positive if the truth is higher.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskbook.methods import conformal, spread
from taskbook.methods.arrays import Flags, Floats
from taskbook.model.calibration import IntervalCalibration, Reach, Unknowns
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.heads.number import NumberHead
from taskbook.spec.columns import ModelColumn
from taskbook.training import gaps
from taskbook.training.held_out import HeldOut

# With fewer rows, all cases get the same reach on both sides.
FEWEST_TO_ADAPT = 30
MOST_ROWS = 5000
BINS = 4
# Of a wider book's columns, only those that go most with the answer may change its reach.
MOST_COLUMNS = 24
# How much the inputs may say beside the answer's own value. The rows choose one of these.
INPUT_SCALES = (0.0, 0.2, 0.4, 0.8)
VALUE_SCALE = 1.5
# With so many rows, each side's own errors count as much as those of both together.
ROWS_FOR_SIDES = 100
BEYOND_A_SIDE = 0.05
SIDE_FOLDS = 5
# As shares of the mean miss, and of the reach that suits both sides.
LEAST_MISS = 0.02
LEAST_SIDE = 0.1
# The newest rows' mean error is allowed for so many times: as it was, and as it may go on.
DRIFTS_ALLOWED = 2


class _Errors(NamedTuple):
    inputs: Floats  # The model columns, and then the answer's value.
    errors: Floats


class _LogLinear(NamedTuple):
    """base·exp(centred features · weights)."""

    base: float
    weights: Floats
    by_row: Floats  # Its value for each fitted row, much as if that row had been left out.


class _Reaches(NamedTuple):
    encoder: Encoder
    below: Reach
    above: Reach


def constant(head: NumberHead, held: HeldOut) -> IntervalCalibration:
    """Return the interval that has one margin for every case."""
    return _calibration(head, held.data, _even(_errors(head, held).errors))


def measure(
    head: NumberHead, unseen: HeldOut, newest: HeldOut | None, stretches: Floats
) -> IntervalCalibration:
    """Return an interval that follows the case. The `newest` rows decide it, if there are any.

    Otherwise the `unseen` rows do, each with its error multiplied by its one of `stretches`.
    """
    data = unseen.data
    if newest is None or not newest.scorable_rows(head).any():
        return _calibration(head, data, _adapted(head, data, _errors(head, unseen, stretches)))

    inputs, errors = _errors(head, newest)
    drift = float(errors.mean())
    if len(errors) >= FEWEST_TO_ADAPT:
        reaches = _adapted(head, data, _Errors(inputs, errors - drift))
    else:
        # So few may all be small by luck.
        either = (_even(errors - drift), _even(_without_trend(head, unseen)))
        reaches = max(either, key=lambda even: even.above.base)
    return _calibration(head, data, _stretched(reaches, inputs, DRIFTS_ALLOWED * drift))


def _calibration(head: NumberHead, data: Dataset, reaches: _Reaches) -> IntervalCalibration:
    return IntervalCalibration(
        unknowns=Unknowns.free(data.spec.n),
        limits=(head.low, head.high),
        warp=data.warp(head),
        **reaches._asdict(),
    )


def _errors(head: NumberHead, held: HeldOut, stretches: Floats | None = None) -> _Errors:
    rows = held.scorable_rows(head)
    predicted, _ = held.scorable(head)
    inputs = np.hstack([held.data.x[rows], predicted])
    errors = held.errors(head)[:, 0] * (1 if stretches is None else stretches[rows])
    sampled = np.random.default_rng(0).permutation(len(inputs))[:MOST_ROWS]
    return _Errors(inputs[sampled], errors[sampled])


def _without_trend(head: NumberHead, held: HeldOut) -> Floats:
    """Return the errors, less the straight line in time that fits them best."""
    errors = held.errors(head)[:, 0]
    time = held.data.time[held.scorable_rows(head)]
    design = np.column_stack([np.ones(len(time)), (time - time.mean()) / (time.std() or 1)])
    return np.asarray(errors - design @ np.linalg.lstsq(design, errors)[0])


def _even(errors: Floats) -> _Reaches:
    reach = Reach(base=conformal.threshold(np.abs(errors)))
    return _Reaches(Encoder(parts=[]), reach, reach)


def _adapted(head: NumberHead, data: Dataset, rows: _Errors) -> _Reaches:
    """Model the size of the errors, then each side's reach, and scale both to hold nine in ten."""
    even = _even(rows.errors)
    if len(rows.errors) < FEWEST_TO_ADAPT or even.above.base == 0:
        return even
    encoder = _encoder([*data.spec.columns, head.target.column], rows.inputs)
    uncentred = encoder.apply(rows.inputs).astype(float)
    means = uncentred.mean(axis=0)
    features = uncentred - means
    of_value = encoder.sources == len(data.spec.columns)

    size = _size(features, of_value, rows.errors)
    sides = [_side(features, of_value, outward, size) for outward in (-rows.errors, rows.errors)]
    shares_of_reach = np.maximum(-rows.errors / sides[0].by_row, rows.errors / sides[1].by_row)
    factor = conformal.threshold(shares_of_reach)
    below, above = (
        Reach(base=factor * side.base / np.exp(means @ side.weights), weights=side.weights.tolist())
        for side in sides
    )
    return _Reaches(encoder, below, above)


def _encoder(columns: Sequence[ModelColumn], inputs: Floats) -> Encoder:
    """Return an encoder of the answer's value, which is last, and of the leading columns."""
    if len(columns) > MOST_COLUMNS + 1:
        plain = Encoder.fit(columns, inputs)
        features = plain.apply(inputs)
        features -= features.mean(axis=0)
        strengths = np.zeros(len(columns))
        squares = (inputs[:, -1] @ features) ** 2 / (features**2).sum(axis=0)
        np.maximum.at(strengths, plain.sources, squares)
        inputs = inputs.copy()
        inputs[:, np.argsort(strengths[:-1])[:-MOST_COLUMNS]] = np.nan
    encoder = Encoder.fit(columns, inputs, BINS)
    # A few gaps say nothing sure about the errors. `unknowns` measures what they cost.
    return encoder.without_gaps(np.isnan(inputs).mean(axis=0) < gaps.USUAL_SHARE)


def _size(features: Floats, of_value: Flags, errors: Floats) -> _LogLinear:
    """Return the mean size of an error, with as much say for the inputs as they earn."""
    unit = float(np.abs(errors).mean())
    misses = np.maximum(np.abs(errors) / unit, LEAST_MISS)
    scalings = [np.where(of_value, VALUE_SCALE, scale) for scale in INPUT_SCALES]
    fits = [(spread.fit(features * scaling, misses), scaling) for scaling in scalings]
    best, scaling = min(fits, key=lambda pair: pair[0].loss)
    *weights, intercept = best.weights
    return _LogLinear(unit * np.exp(intercept), scaling * weights, unit * best.left_out)


def _side(features: Floats, of_value: Flags, outward: Floats, size: _LogLinear) -> _LogLinear:
    """Return the reach on the side where these errors are positive.

    It is a multiple of the errors' size, which may change with the answer's value.
    """
    relative = outward / size.by_row
    scaled = VALUE_SCALE * features[:, of_value]
    # A bound hugs the few far errors that it was fitted to, so other rows judge how well it holds.
    multiples = np.empty(len(outward))
    for fold in range(SIDE_FOLDS):
        judging = np.arange(len(outward)) % SIDE_FOLDS == fold
        multiples[judging] = spread.predict(
            scaled[judging], _bend(scaled[~judging], relative[~judging])
        )
    bend = _bend(scaled, relative)
    weights = size.weights.copy()
    weights[of_value] += VALUE_SCALE * bend[:-1]
    return _LogLinear(size.base * np.exp(bend[-1]), weights, size.by_row * multiples)


def _bend(features: Floats, outward: Floats) -> Floats:
    """Return the weights, intercept last, of a bound on the side where the errors are positive."""
    guess = _first_guess(outward)
    weights = spread.fit_bound(features, outward / guess, BEYOND_A_SIDE)
    weights[-1] += np.log(guess)
    return weights


def _first_guess(outward: Floats) -> float:
    """Return a reach for the side on which these errors are positive."""
    both_sides = conformal.threshold(np.abs(outward))
    own = max(conformal.threshold(outward, 1 - BEYOND_A_SIDE), LEAST_SIDE * both_sides)
    return float(np.average([own, both_sides], weights=[len(outward), ROWS_FOR_SIDES]))


def _stretched(reaches: _Reaches, inputs: Floats, shift: float) -> _Reaches:
    """Lengthen the side toward which `shift` points, by that much in a typical case."""
    side = reaches.above if shift > 0 else reaches.below
    shape = Reach(base=1, weights=side.weights).of(reaches.encoder.apply(inputs))
    longer = Reach(base=side.base + abs(shift) / np.median(shape), weights=side.weights)
    return reaches._replace(above=longer) if shift > 0 else reaches._replace(below=longer)
