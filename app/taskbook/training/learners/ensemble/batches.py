"""Draws rows for each member of the ensemble, from those that it may see."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from taskbook.methods.arrays import Flags

KEPT_ORDERS = 8


class RowSample(NamedTuple):
    """Both are (members, rows). A member with fewer rows than another is padded with repeats."""

    rows: Tensor
    is_real: Tensor


def sample_rows(allowed: Flags, most: int, random: np.random.Generator) -> RowSample:
    """Return up to `most` of each member's `allowed` rows (members, all rows), shuffled."""
    picked = [random.permutation(np.flatnonzero(mask))[:most] for mask in allowed]
    length = max(map(len, picked))
    is_real = np.arange(length) < np.array([[len(rows)] for rows in picked])
    padded = np.stack([np.resize(rows, length) for rows in picked])
    return RowSample(torch.from_numpy(padded), torch.from_numpy(is_real))


class Batches:
    """Deals each member its own training rows, reshuffled when they run out."""

    def __init__(self, x: Tensor, allowed: Flags, size: int, random: np.random.Generator) -> None:
        self.x = x
        self.allowed = allowed
        self.random = random
        self.size = min(size, int(allowed.sum(axis=1).max()))
        self.undealt = torch.empty(len(allowed), 0, dtype=torch.int64)
        # If a batch holds every row, shuffling at each step would cost a quarter of the step.
        holds_all = self.size == allowed.sum(axis=1).max()
        self.orders = [self._shuffled() for _ in range(KEPT_ORDERS * holds_all)]
        # Fresh memory for each batch would cost a tenth of the step.
        self.inputs = torch.empty(len(allowed), self.size, x.shape[1])

    def draw(self) -> tuple[Tensor, Tensor]:
        """Return the next rows (members, size), and their features, which the next draw reuses."""
        if self.undealt.shape[1] < self.size:
            kept = self.orders
            shuffled = kept[self.random.integers(len(kept))] if kept else self._shuffled()
            self.undealt = torch.cat([self.undealt, shuffled], dim=1)
        rows = self.undealt[:, : self.size]
        self.undealt = self.undealt[:, self.size :]
        torch.index_select(self.x, 0, rows.ravel(), out=self.inputs.flatten(end_dim=1))
        return rows, self.inputs

    def _shuffled(self) -> Tensor:
        return sample_rows(self.allowed, len(self.x), self.random).rows
