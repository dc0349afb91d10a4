"""Stands a 64-bit number for each cell, so that whole columns can be compared at once.

Digests are stored, so their recipe is a format.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taskbook import db

Digests = NDArray[np.uint64]
# Columns of equal length, by their fields' keys.
Cells = Mapping[str, Digests]
Positions = NDArray[np.int64]

GAP = 0
NOWHERE = -1  # In place of a position.

_NUMBERS = {float, int, bool, type(None)}


def of_values(values: Sequence[Any]) -> Digests:
    """Return the digest of each stored value. Equal values have equal digests, and None has GAP."""
    types = set(map(type, values))
    if types <= _NUMBERS:
        # Adding zero makes one number of 0.0 and -0.0.
        numbers = np.array(values, dtype=np.float64) + 0.0
        return np.where(np.isnan(numbers), np.uint64(GAP), _mixed(numbers.view(np.uint64)))
    if list in types:
        values = [_as_text(value) if isinstance(value, list) else value for value in values]
    by_value = {value: _of_text(str(value)) for value in set(values)} | {None: GAP}
    return np.fromiter(map(by_value.__getitem__, values), np.uint64, len(values))


def of_rows(cells: Cells, keys: Iterable[str], count: int) -> Digests:
    """Return one digest for each of `count` rows. A column of gaps makes no difference to it."""
    rows = np.zeros(count, np.uint64)
    for key in keys:
        column = cells[key]
        rows += np.where(column == GAP, column, _mixed(column ^ np.uint64(_of_text(key))))
    return rows


def of_runs(rows: Digests, length: int) -> Digests:
    """Return a digest of the `length` rows from each position on."""
    count = max(0, len(rows) - length + 1)
    runs = rows[:count]
    for step in range(1, length):
        runs = _mixed(runs) + rows[step : step + count]
    return runs


def locate(wanted: NDArray[Any], among: NDArray[Any]) -> Positions:
    """Return where each wanted number but zero first occurs among the others, or NOWHERE."""
    numbers, first_positions = np.unique(among, return_index=True)
    if not len(numbers):
        return np.full(len(wanted), NOWHERE)
    nearest = np.minimum(np.searchsorted(numbers, wanted), len(numbers) - 1)
    is_found = (numbers[nearest] == wanted) & (wanted != GAP)
    return np.where(is_found, first_positions[nearest], NOWHERE)


def numbered(rows: Digests) -> Digests:
    """Tell equal rows apart, by how many of them come before each."""
    order = np.argsort(rows, kind="stable")
    in_order = rows[order]
    earlier = np.empty(len(rows), np.uint64)
    earlier[order] = np.arange(len(rows)) - np.searchsorted(in_order, in_order)
    return _mixed(rows) + earlier


def _as_text(value: list[Any]) -> str:
    """Return a list as JSON. PostgreSQL gives the keys of a repeat's rows back in its own order."""
    has_rows = bool(value) and isinstance(value[0], dict)
    return json.dumps(value, sort_keys=True) if has_rows else db.dump_json(value)


def _of_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def _mixed(bits: Digests) -> Digests:
    """Scatter the bits, as the SplitMix64 generator does."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
