"""Finds numbers among the verdicts that look like typing mistakes, or codes for a missing value.

A long tail is no mistake: only a few values that a wide gap parts from all the others are.
"""

import math
import re
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from taskbook.methods.arrays import Flags, Floats
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.heads.number import NumberHead
from taskbook.training.learners.linear import Linear

FEWEST_ROWS = 12
# The others must have so many different values, or there is no telling what is usual.
FEWEST_USUAL_VALUES = 5
# Outliers may have so many different values, or more in a large book; a code may be in many rows.
MOST_VALUES = 3
MOST_VALUES_A_ROW = 0.01
MOST_ROWS = 0.3
# How many times farther than every other row an outlier lies: from a linear model's answer;
# from the median; and from the median if it is written like a code.
GAP_FROM_MODEL = 4
GAP_FROM_MEDIAN = 20
GAP_OF_A_CODE = 2
CODE = re.compile(r"-?99+(\.9+)?|-9|-?9*99[78]|-?8888*")
# A smaller miss than this share of the usual span bends nothing.
HARMLESS = 0.25
# A target is skewed if its upper half is so many times as long as its lower.
SKEWED = 2.5
FITTED_ROWS = 5000
# Far rows are true if this share of them have something in common that chance would not give.
ALIKE_SHARE = 0.75
ALIKE_BY_CHANCE = 0.01


def remove(data: Dataset) -> tuple[Dataset, dict[str, list[int]]]:
    """Return the dataset with outlying verdicts unsettled, and their records' ids by target."""
    is_outlier = np.zeros_like(data.scorable)
    for head in data.heads:
        settled = data.weight[:, head.position] > 0
        can_tell = isinstance(head, NumberHead) and settled.sum() >= FEWEST_ROWS
        if can_tell and not data.header.keep_outliers:
            is_outlier[settled, head.position] = _find(data[settled], head.position)
    cleaned = replace(
        data,
        y=np.where(is_outlier, np.nan, data.y),
        weight=data.weight * ~is_outlier,
        scorable=data.scorable & ~is_outlier,
    )
    pairs = zip(data.spec.targets, is_outlier.T, strict=True)
    ids = {target.key: data.record_id[rows].tolist() for target, rows in pairs if rows.any()}
    return cleaned, ids


def _find(data: Dataset, position: int) -> Flags:
    y = data.y[:, position]
    values = np.unique(y)
    if len(values) <= FEWEST_USUAL_VALUES:
        return np.zeros(len(y), bool)
    harmless = HARMLESS * _usual_span(values)
    is_far = _beyond_a_gap(_misses(data, position), y, GAP_FROM_MODEL)
    is_code = np.zeros(len(y), bool)
    for heights in (y - np.median(y), np.median(y) - y):
        is_far |= _beyond_a_gap(np.maximum(heights, harmless), y, GAP_FROM_MEDIAN)
        is_code |= _beyond_a_gap(np.maximum(heights, harmless), y, GAP_OF_A_CODE)
    is_code[is_code] = [bool(CODE.fullmatch(f"{value:.12g}")) for value in y[is_code]]
    is_far &= ~is_code
    if is_far.any():
        is_far &= ~_explained_by_inputs(data, is_far)
    return is_far | is_code


def _usual_span(values: Floats) -> float:
    low, high = np.quantile(values, [0.1, 0.9], method="nearest")
    return float(high - low)


def _misses(data: Dataset, position: int) -> Floats:
    """Return how far each verdict is from a linear model that far ones cannot bend.

    A skewed target is judged by its orders of magnitude. No miss counts as less than a floor.
    """
    y = data.y[:, position]
    low, middle, high = np.quantile(np.unique(y), [0.1, 0.5, 0.9], method="nearest")
    if high - middle > SKEWED * (middle - low):
        y = np.arcsinh((y - min(low, 0)) / (abs(low) or middle))
        low, high = np.quantile(np.unique(y), [0.1, 0.9], method="nearest")
    span = high - low
    fenced = np.clip(y, low - span / 2, high + span / 2)

    # As a table of its own, whose target has room for any value.
    target = data.spec.targets[position].model_copy(update={"min": -np.inf, "max": np.inf})
    alone = replace(
        data.with_header(spec=data.spec.model_copy(update={"targets": [target]}), warps={}),
        y=fenced[:, None],
        weight=np.ones((len(y), 1)),
        scorable=np.ones((len(y), 1), bool),
    )
    fit = Linear().fit(alone[np.arange(0, len(y), math.ceil(len(y) / FITTED_ROWS))])
    predicted = fit.out_of_fold if len(y) <= FITTED_ROWS else fit.model.predict(data.x)
    return np.asarray(np.maximum(np.abs(y - predicted[:, 0]), HARMLESS * span / GAP_FROM_MODEL))


def _beyond_a_gap(sizes: Floats, y: Floats, gap: float) -> Flags:
    """Return as many rows as may be outliers, whose sizes are `gap` times those of all others."""
    ordered = np.sort(sizes)[::-1][: int(MOST_ROWS * len(y)) + 1]
    last_before_a_gap = ordered[:-1][ordered[:-1] > gap * ordered[1:]]
    most_values = max(MOST_VALUES, MOST_VALUES_A_ROW * len(y))
    for least in last_before_a_gap[::-1]:
        rows = sizes >= least
        are_few = len(np.unique(y[rows])) <= most_values
        if are_few and len(np.unique(y[~rows])) >= FEWEST_USUAL_VALUES:
            return np.asarray(rows)
    return np.zeros(len(y), bool)


def _explained_by_inputs(data: Dataset, is_far: Flags) -> Flags:
    """Return the rows with an input that is far off too, or all if the far rows are alike."""
    has_far_input = np.zeros(len(data), bool)
    encoder = Encoder.fit(data.spec.columns, data.x)
    for column, codes in zip(data.spec.columns, data.x.T, strict=True):
        usual = codes[~is_far & ~np.isnan(codes)]
        if column.is_plain and not column.is_categorical and len(usual):
            span = np.ptp(usual)
            has_far_input |= (codes < usual.min() - span) | (codes > usual.max() + span)

    far_count = int(is_far.sum())
    alike_count = int(np.ceil(ALIKE_SHARE * far_count))
    for part in encoder.parts:
        features = part.apply(data.x[:, part.source])
        for oriented in (features, -features):
            reached = np.sort(oriented[is_far], axis=0)[-alike_count]
            # Of so many of the far rows or more, by the binomial distribution.
            chances = bdtrc(alike_count - 1, far_count, (oriented >= reached).mean(axis=0))
            if far_count > 1 and chances.min() * 2 * encoder.feature_count < ALIKE_BY_CHANCE:
                return np.ones(len(data), bool)
    return has_far_input
