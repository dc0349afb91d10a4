"""The rows on which the student learns its teachers' answers: real ones, and then made ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.spec import Spec
from taskbook.training.inputs import Inputs
from taskbook.training.learners.distilled import made_rows
from taskbook.training.learners.distilled.clocks import Clocks, move_ahead

MOST_REAL_ROWS = 30_000


@dataclass(frozen=True)
class TransferSet:
    spec: Spec
    inputs: Inputs
    may_blank: Flags  # By parameter.
    clocks: Clocks
    x: Floats
    real: Ints  # The dataset's rows with which `x` starts.
    ahead: Ints  # The rows of `x` in which a clock is past its newest value.

    @classmethod
    def of(
        cls,
        spec: Spec,
        inputs: Inputs,
        may_blank: Flags,
        mixed_count: int,
        random: np.random.Generator,
    ) -> Self:
        whole = made_rows.filled(spec, inputs, may_blank, random)
        real = random.permutation(len(inputs.x))[:MOST_REAL_ROWS]
        mixed = made_rows.mixed(spec, whole, mixed_count, random)
        clocks = Clocks.among(inputs)
        ahead = len(real) + move_ahead(mixed, inputs.x, clocks.possible, random)
        return cls(spec, inputs, may_blank, clocks, np.vstack([whole.x[real], mixed]), real, ahead)

    def blank_some(self, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
        """Return some of its rows, by position and with gaps. None, if nothing may be blanked."""
        rows = random.choice(len(self.x), count * self.may_blank.any())
        rows[::3] %= len(self.real)  # Only real rows show how far parameters go together.
        return rows, made_rows.blanked(self.spec, self.inputs, self.x[rows], self.may_blank, random)
