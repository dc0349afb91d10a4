"""Finds a few conditions that together pick out the rows with some outcome, by a beam search."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from taskbook.methods.arrays import Flags, Floats

MOST_CONDITIONS = 3
BEAM_WIDTH = 6
FEWEST_ROWS = 6
# A further condition must add this share to the gain, so that a large table's rules stay short.
LEAST_FURTHER_GAIN = 0.08

# Columns of the table of conditions, in rising order.
Subgroup = tuple[int, ...]


def covering(holds: Floats, outcome: Flags, among: Flags, most: int) -> Iterator[Subgroup]:
    """Yield up to `most` subgroups, each the best for the rows that those before it leave.

    `holds` is (rows, conditions), of 0 and 1. Only the rows `among` count.
    """
    for _ in range(most):
        subgroup = _best(holds, outcome, among)
        if not subgroup:
            return
        yield subgroup
        among = among & ~holds[:, subgroup].all(axis=1)


def _best(holds: Floats, outcome: Flags, among: Flags) -> Subgroup:
    """Return the subgroup of most gain, where each condition must earn more than luck would."""
    luck = math.log(holds.shape[1])
    best: Subgroup = ()
    to_beat = luck / 2  # Lenient, as the caller checks what is found on other rows.
    beam: list[Subgroup] = [()]
    for _ in range(MOST_CONDITIONS):
        inside = np.array([among & holds[:, subgroup].all(axis=1) for subgroup in beam])
        counts = np.vstack([inside, inside & outcome]).astype(holds.dtype) @ holds
        rows, hits = np.split(counts.astype(float), 2)
        gains = _gains(rows, hits, int(among.sum()), int((among & outcome).sum()))
        gains[rows == inside.sum(axis=1, keepdims=True)] = 0  # The condition changes nothing.
        # Subgroups with equal gains are nearly always the same rows, so one of each is kept.
        distinct, places = np.unique(gains, return_index=True)
        leading = places[distinct > 0][::-1][:BEAM_WIDTH].tolist()
        if not leading:
            break
        extensions = (divmod(place, holds.shape[1]) for place in leading)
        beam = [tuple(sorted([*beam[parent], condition])) for parent, condition in extensions]
        if distinct[-1] > to_beat:
            best = beam[0]
            to_beat = distinct[-1] + max(luck, LEAST_FURTHER_GAIN * distinct[-1])
    return best


def _gains(rows: Floats, hits: Floats, all_rows: int, all_hits: int) -> Floats:
    """Return the log likelihood gained by giving each subgroup its own rate, if that is higher."""
    apart = _likelihood(rows, hits) + _likelihood(all_rows - rows, all_hits - hits)
    is_richer = (hits * all_rows > all_hits * rows) & (rows >= FEWEST_ROWS)
    return np.where(is_richer, apart - _likelihood(all_rows, all_hits), 0)


def _likelihood(rows: Floats | int, hits: Floats | int) -> Floats:
    misses = rows - hits
    return np.asarray(xlogy(hits, hits) + xlogy(misses, misses) - xlogy(rows, rows))
