"""Makes the rows that the student asks its teachers about: real ones, mixed or partly blanked."""

from dataclasses import replace

import numpy as np

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model import coding
from taskbook.model.encoding import Encoder
from taskbook.model.network import in_slices
from taskbook.spec import Spec
from taskbook.training.inputs import Inputs

# The share of partners that are neighbours.
NEAR_SHARE = 0.8
# A row takes up to this share of its partner's parameters.
MOST_SWAPPED = 0.3
# A neighbour is one of a row's nearest few, among a sample of the rows.
NEIGHBOURS = 8
MOST_PARTNERS = 3000
# A number with more different values than this may also take those in between.
FEW_VALUES = 10
# How far a number may move toward that of a partner who is not a neighbour.
FAR_MOVE = 0.3
# This share of the blanked rows lack one parameter. The others lack any share of them.
ONE_BLANK = 0.4


def mixed(spec: Spec, inputs: Inputs, count: int, random: np.random.Generator) -> Floats:
    """Return rows that each lie between a real one and a partner."""
    x = inputs.x
    partners = random.permutation(len(x))[:MOST_PARTNERS]
    origins = np.resize(random.permutation(len(x)), count)
    is_near = random.random(count) < NEAR_SHARE
    neighbours = _neighbours(inputs, origins[: len(x)], partners)
    near = neighbours[np.arange(count) % len(x), random.integers(neighbours.shape[1], size=count)]
    own, other = x[origins], x[np.where(is_near, near, random.choice(partners, count))]

    swaps = random.random((count, spec.n)) < MOST_SWAPPED * random.random((count, 1))
    is_swapped = swaps[:, inputs.owners]
    start, end = np.where(is_swapped, other, own), np.where(is_swapped, own, other)
    moves = random.random(start.shape) * np.where(is_near, 1, FAR_MOVE)[:, None]
    between = start + moves * (end - start)
    rows = np.where(_is_continuous(inputs) & ~np.isnan(between), between, start)
    return coding.without_inapplicable(spec, rows, inputs.owners)


def filled(spec: Spec, inputs: Inputs, parameters: Flags, random: np.random.Generator) -> Inputs:
    """Return the inputs with each unknown value of these parameters taken from some other row.

    What a teacher makes of a rare gap rests on few records, and is no average over the values.
    """
    unknown = inputs.unknown
    x = inputs.x.copy()
    for parameter in np.flatnonzero(parameters & unknown.any(axis=0)):
        columns, lacking = inputs.owners == parameter, unknown[:, parameter]
        donors = np.flatnonzero(~np.isnan(inputs.x[:, columns]).all(axis=1))
        if len(donors):
            x[np.ix_(lacking, columns)] = x[np.ix_(random.choice(donors, lacking.sum()), columns)]
    return replace(inputs, x=coding.without_inapplicable(spec, x, inputs.owners))


def blanked(
    spec: Spec, inputs: Inputs, x: Floats, allowed: Flags, random: np.random.Generator
) -> Floats:
    """Return the rows, each with some of the `allowed` parameters unknown."""
    shares = np.where(random.random(len(x)) < ONE_BLANK, 0, random.random(len(x)))
    is_blank = (random.random((len(x), spec.n)) < shares[:, None]) & allowed
    is_blank[np.arange(len(x)), random.choice(np.flatnonzero(allowed), len(x))] = True
    with_gaps = np.where(is_blank[:, inputs.owners], np.nan, x)
    return coding.without_inapplicable(spec, with_gaps, inputs.owners)


def _neighbours(inputs: Inputs, rows: Ints, partners: Ints) -> Ints:
    """Return (rows, few): the nearest partners of each row, itself among them if it is one."""
    encoder = Encoder.fit(inputs.columns, inputs.x[partners])
    features = encoder.apply(inputs.x[partners])
    half_squares = (features**2).sum(axis=1) / 2
    count = min(NEIGHBOURS + 1, len(partners))
    nearest = []
    for own in map(encoder.apply, in_slices(inputs.x[rows])):
        nearest.append(
            np.argpartition(half_squares - own @ features.T, count - 1)[:, :count].copy()
        )
    return np.asarray(partners[np.vstack(nearest)])


def _is_continuous(inputs: Inputs) -> Flags:
    pairs = zip(inputs.columns, inputs.x.T, strict=True)
    return np.array(
        [
            not column.is_categorical and len(np.unique(codes)) > FEW_VALUES
            for column, codes in pairs
        ]
    )
