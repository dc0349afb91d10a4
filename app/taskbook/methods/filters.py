"""Filters for a series. Each sees one window of past readings at a time, so never the future."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pywt
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from taskbook.methods.arrays import Floats

Name = Literal["none", "simple", "weighted", "exponential", "fourier", "wavelet"]

SPAN = 3
SMOOTHING = 0.5
FOURIER_KEPT = 0.9  # Of the window's variation about its trend.


def _moving(windows: Floats, weights: Floats) -> Floats:
    padded = np.pad(windows, [(0, 0), (len(weights) - 1, 0)], mode="edge")
    return np.asarray(sliding_window_view(padded, len(weights), axis=1) @ (weights / weights.sum()))


def _exponential(windows: Floats) -> Floats:
    first = windows[:, :1]
    return np.asarray(
        first + scipy.signal.lfilter([SMOOTHING], [1, SMOOTHING - 1], windows - first, axis=1)
    )


def _fourier(windows: Floats) -> Floats:
    """Keep the trend and the strongest frequencies."""
    line = np.vander(np.arange(windows.shape[1]), 2)
    trend = windows @ (line @ np.linalg.pinv(line))
    spectrum = np.fft.rfft(windows - trend, axis=1)
    power = np.abs(spectrum) ** 2
    strongest = -np.sort(-power, axis=1)
    enough = (strongest.cumsum(axis=1) >= FOURIER_KEPT * power.sum(axis=1, keepdims=True)).argmax(
        axis=1
    )
    kept = power >= strongest[np.arange(len(power)), enough, None]
    return np.asarray(trend + np.fft.irfft(spectrum * kept, windows.shape[1], axis=1))


def _wavelet(windows: Floats) -> Floats:
    """Drop the Haar details that are no larger than noise, which keeps a jump sharp."""
    # Reversed, so that any padding falls on the oldest reading.
    smooth, *details = pywt.wavedec(windows[:, ::-1], "haar", axis=1)
    noise = np.median(np.abs(details[-1]), axis=1, keepdims=True) / 0.6745
    threshold = noise * np.sqrt(2 * np.log(windows.shape[1]))
    kept = [np.where(np.abs(detail) > threshold, detail, 0) for detail in details]
    return np.asarray(pywt.waverec([smooth, *kept], "haar", axis=1)[:, : windows.shape[1]][:, ::-1])


FILTERS: dict[Name, Callable[[Floats], Floats]] = {
    "none": lambda windows: windows,
    "simple": lambda windows: _moving(windows, np.ones(SPAN)),
    "weighted": lambda windows: _moving(windows, np.arange(1.0, SPAN + 1)),
    "exponential": _exponential,
    "fourier": _fourier,
    "wavelet": _wavelet,
}


def apply(name: Name, windows: Floats) -> Floats:
    """Filter each row of (windows, readings), the oldest reading first.

    >>> apply("simple", np.array([[3.0, 3, 6, 9]])).tolist()
    [[3.0, 3.0, 4.0, 6.0]]
    """
    return FILTERS[name](windows) if windows.size else windows


@dataclass(frozen=True)
class Proposal:
    name: Name
    why: str


def propose(series: Floats, period: int) -> Proposal:
    """Choose a filter from a first look at evenly spaced readings with no gaps."""
    if len(series) < 20 or not np.ptp(series):
        return Proposal(
            "none", "There are too few readings, or too little change, to tell noise by."
        )
    lag = period if len(series) > 2 * period + 10 else 1
    changes = series[lag:] - series[:-lag]
    # Second differences remove a trend or a smooth cycle; what they leave is noise.
    bends = np.diff(changes) / 2 if lag > 1 else np.diff(changes) / np.sqrt(6)
    sigma = float(np.median(np.abs(bends - np.median(bends)))) / 0.6745
    noise = min(sigma**2 / float(series.var()), 1)
    said = f"Noise is about {noise:.0%} of the variance"
    if noise < 0.15:
        return Proposal("none", f"{said}, so a filter would only blur the readings.")
    if np.mean(np.abs(changes) > 6 * sigma) > 0.01:
        return Proposal(
            "wavelet", f"{said}, and there are jumps, which a wavelet filter keeps sharp."
        )
    if lag > 1 and changes.var() < np.diff(series).var():
        return Proposal("fourier", f"{said}, and the readings repeat with the season.")
    if noise > 0.6:
        return Proposal("simple", f"{said}, so every recent reading deserves equal say.")
    if noise > 0.35:
        return Proposal("weighted", f"{said}, so newer readings should count for somewhat more.")
    return Proposal("exponential", f"{said}, so light smoothing that follows the newest will do.")
