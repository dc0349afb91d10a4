"""A dataset's verdicts as the outputs that a network should give."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.heads import OutputScale
from taskbook.training.objective import Objective, objectives_of


@dataclass(frozen=True)
class EncodedTargets:
    objectives: list[Objective]  # This and the next are by target.
    scales: list[OutputScale]
    wanted: Floats  # (rows, outputs)
    weight: Floats  # (rows, outputs): the verdict's weight, under each of its target's columns

    @classmethod
    def standardised(cls, data: Dataset) -> Self:
        """Encode a number by its mean and deviation, and a level as 1 in its own column."""
        objectives = objectives_of(data)
        weight = _output_weights(data)
        wanted = np.zeros_like(weight)
        scales = []
        for position, objective in enumerate(objectives):
            settled = data.weight[:, position] != 0
            y = data.y[settled, position]
            scale = objective.standard_scale(y)
            wanted[settled, objective.columns] = objective.encode(y, scale)
            scales.append(scale)
        return cls(objectives, scales, wanted, weight)

    @classmethod
    def declared(cls, data: Dataset) -> Self:
        """Encode as the classic networks do: a number by its declared range, and a level as ±1."""
        objectives = objectives_of(data)
        pairs = zip(data.spec.targets, data.y.T, strict=True)
        columns = [target.column.bounded_by(codes) for target, codes in pairs]
        scales = [
            each.declared_scale(column) for each, column in zip(objectives, columns, strict=True)
        ]
        wanted = Encoder.declared(columns).apply(data.y)
        return cls(objectives, scales, wanted, _output_weights(data))

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, wanted=self.wanted[rows], weight=self.weight[rows])

    @property
    def output_count(self) -> int:
        return int(self.wanted.shape[1])

    @property
    def by_target(self) -> list[tuple[Objective, OutputScale]]:
        return list(zip(self.objectives, self.scales, strict=True))


def _output_weights(data: Dataset) -> Floats:
    widths = [target.output_width for target in data.spec.targets]
    return np.repeat(data.weight, widths, axis=1).astype(np.float32, order="C")
