"""A Bloom filter of texts and numbers: a few bytes that rule out most of what is not among them."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

# A text is known by each of its runs of so many characters.
RUN_LENGTHS = (3, 5)
BITS_A_TERM = 6
MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
HASH_BITS = 32

Hashes = NDArray[np.uint64]


def of_text(text: str) -> Hashes:
    """Return a text's hashes, which any text that holds it has too. A very short one has none."""
    letters = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    runs = []
    for length in RUN_LENGTHS:
        count = max(len(letters) - length + 1, 0)
        mixed = np.zeros(count, np.uint64)
        for start in range(length):
            mixed = (mixed + letters[start : start + count]) * MIXERS[0]
        runs.append(mixed)
    return _spread(np.concatenate(runs), MIXERS[1:])


def of_numbers(numbers: Sequence[float]) -> Hashes:
    without_minus_zero = np.array(numbers, np.float64) + 0.0
    return _spread(without_minus_zero.view(np.uint64), MIXERS)


def _spread(terms: Hashes, mixers: Hashes) -> Hashes:
    stirred = terms ^ (terms >> np.uint64(HASH_BITS))
    return (np.outer(mixers, stirred) >> np.uint64(HASH_BITS)).ravel()


def make(parts: Iterable[Hashes]) -> bytes:
    """Return the filter of all these hashes.

    >>> bloom = make([of_text("red clay"), of_numbers([6.5])])
    >>> may_hold(bloom, of_text("clay").tolist()), may_hold(bloom, of_text("sand").tolist())
    (True, False)
    """
    hashes = np.unique(np.concatenate(list(parts)))
    bits = np.zeros(8 * (BITS_A_TERM * len(hashes) // 8 + 8), bool)
    bits[hashes % np.uint64(len(bits))] = True
    return np.packbits(bits, bitorder="little").tobytes()


def may_hold(bloom: bytes, hashes: Iterable[int]) -> bool:
    """Return False only if these hashes are certainly not all in the filter."""
    size = 8 * len(bloom)
    for each in hashes:
        byte, bit = divmod(each % size, 8)
        if not bloom[byte] >> bit & 1:
            return False
    return True
