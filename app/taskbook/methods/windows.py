"""Cuts a series into windows of past readings, each with the readings that followed it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from taskbook.methods.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Windows:
    ends: Ints  # The slot of each window's last reading.
    past: Floats  # (windows, size), with each gap filled by the reading before it.
    future: Floats  # (windows, ahead), NaN where there is no reading.

    def __getitem__(self, rows: slice | Flags) -> "Windows":
        return Windows(self.ends[rows], self.past[rows], self.future[rows])

    def naive(self, period: int) -> Floats:
        """Return the seasonal-naive forecast: the same point of the last season that was seen.

        >>> cut(np.arange(4.0), size=3, ahead=3).naive(2).tolist()
        [[1.0, 2.0, 1.0], [2.0, 3.0, 2.0]]
        """
        return self.past[:, np.arange(self.future.shape[1]) % period - period]


def on_grid(slots: Ints, values: Floats) -> Floats:
    """Return each slot's mean reading, from slot 0. A slot with none is NaN."""
    counts = np.bincount(slots)
    return np.asarray(np.bincount(slots, values) / np.where(counts, counts, np.nan))


def carried_forward(series: Floats) -> Floats:
    """Fill each gap from the past only. The first reading must be present."""
    return series[np.maximum.accumulate(np.where(np.isnan(series), 0, np.arange(len(series))))]


def cut(series: Floats, size: int, ahead: int, stride: int = 1) -> Windows:
    """Return the windows that end on a real reading, and that are more than half real."""
    if len(series) < size:
        return Windows(np.empty(0, int), np.empty((0, size)), np.empty((0, ahead)))
    real = np.concatenate([[0], np.cumsum(~np.isnan(series))])
    ends = np.arange(size - 1, len(series), stride)
    ends = ends[~np.isnan(series[ends]) & (real[ends + 1] - real[ends + 1 - size] > size / 2)]
    past = sliding_window_view(carried_forward(series), size)[ends + 1 - size]
    future = sliding_window_view(np.append(series, np.full(ahead, np.nan)), ahead)[ends + 1]
    return Windows(ends, past, future)
