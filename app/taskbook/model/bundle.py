"""A bundle: a model with all that answering needs. It holds no records, and is never a pickle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from taskbook.messages import AnyMessage, Message
from taskbook.methods.arrays import Floats
from taskbook.model import archive, coding
from taskbook.model.calibration import AnyCalibration, Calibration
from taskbook.model.contributions import contributions
from taskbook.model.dataset import SplitRule
from taskbook.model.encoding import Encoder
from taskbook.model.heads import Head, OutputScale
from taskbook.model.network import Activation, Layer, Model, Network
from taskbook.model.seen import Seen, SeenElsewhere, SeenNumbers, describe_ticks
from taskbook.model.seen_photos import SeenPhotos, UsualPhotos
from taskbook.model.upgrades import BUNDLE_UPGRADES
from taskbook.spec import Spec
from taskbook.spec.pictures import ENCODER, FEATURES
from taskbook.spec.series import Series


class _BundleHeader(BaseModel):
    spec: Spec
    encoder: Encoder
    activation: Activation
    scales: list[OutputScale]
    calibration: Calibration
    seen: list[Seen]  # Without photos' later columns.
    split_rule: SplitRule
    provisional: bool
    warnings: list[AnyMessage]
    tested_from: float | None = None
    averaged: list[int] = []
    photo_encoder: str | None = Field(default=None, exclude_if=lambda name: name is None)


@dataclass(frozen=True)
class Bundle:
    """What a run stores, and what a terminal keeps in order to answer offline."""

    model: Model
    calibration: Calibration
    seen: Sequence[Seen]  # By model column.
    split_rule: SplitRule  # That of the dataset that it was trained on.
    provisional: bool = False
    warnings: Sequence[Message] = ()  # For everyone who asks.
    # For a series: the slot of the first test window. The run's scorer saw no later reading.
    tested_from: float | None = None
    averaged: Sequence[int] = ()  # The parameters whose unknown values the model averages over.

    @property
    def spec(self) -> Spec:
        return self.model.spec

    @property
    def series(self) -> Series | None:
        """The series that it forecasts, if any."""
        return self.split_rule.series

    @property
    def answers_cases(self) -> bool:
        """False for the model of a series, which takes windows instead of a book's cases."""
        return self.series is None

    @property
    def answered(self) -> list[tuple[Head, AnyCalibration]]:
        """The head and calibration of each target that had enough verdicts to be learnt."""
        pairs = zip(self.model.heads, self.calibration, strict=True)
        return [(head, calibration) for head, calibration in pairs if calibration]

    @property
    def usual_photos(self) -> list[tuple[slice, UsualPhotos]]:
        """The model columns of each photo that the model reads, with what it has seen there."""
        pairs = ((own, self.seen[own.start]) for own in coding.photo_columns(self.spec))
        return [
            (own, seen.usual) for own, seen in pairs if isinstance(seen, SeenPhotos) and seen.usual
        ]

    def contributions(self, x: Floats) -> Iterator[Floats]:
        """Yield how far each parameter moves each case's prediction from a typical case's.

        A value that is averaged over is no reason for anything, so the typical case lacks it too.
        """
        typical = np.array([seen.typical for seen in self.seen], dtype=float)
        for columns, usual in self.usual_photos:
            typical[columns] = usual.centre.array
        left_out = coding.unknown(self.spec, x) & np.isin(range(self.spec.n), self.averaged)
        for condition in coding.conditions(self.spec):
            left_out[:, condition.parameter] |= left_out[:, condition.parent]
        return contributions(self.model, x, typical, left_out)

    def seen_spans(self) -> dict[str, tuple[float, float]]:
        """Return the least and greatest number that training saw, by the key of its column."""
        pairs = zip(self.spec.columns, self.seen, strict=True)
        return {
            column.key: seen.span
            for column, seen in pairs
            if isinstance(seen, SeenNumbers) and seen.span
        }

    def describe_seen(self) -> dict[str, str]:
        """Return what training saw of each parameter, in words, by its key."""
        spec = self.spec
        descriptions = {}
        for parameter, places in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
            pairs = [
                (column, seen)
                for column, seen in zip(parameter.columns, self.seen[places], strict=True)
                if not isinstance(seen, SeenElsewhere)
            ]
            if parameter.holds_several:
                parts = [describe_ticks(parameter.columns, self.seen[places])]
            elif len(pairs) == 1:
                parts = [seen.describe(column) for column, seen in pairs]
            else:
                parts = [f"{column.name}: {seen.describe(column)}" for column, seen in pairs]
            descriptions[parameter.key] = "; ".join(parts)
        return descriptions

    def to_bytes(self) -> bytes:
        is_stored = ~coding.is_of_a_photo(self.spec)
        is_stored[[own.start for own in coding.photo_columns(self.spec)]] = True
        header = _BundleHeader(
            spec=self.spec,
            encoder=self.model.encoder,
            activation=self.model.network.activation,
            scales=list(self.model.scales),
            calibration=self.calibration,
            seen=list(compress(self.seen, is_stored)),
            split_rule=self.split_rule,
            provisional=self.provisional,
            warnings=list(self.warnings),
            tested_from=self.tested_from,
            averaged=list(self.averaged),
            photo_encoder=self.model.photo_encoder if self.spec.photo_parameters else None,
        )
        arrays: archive.Arrays = {}
        for number, layer in enumerate(self.model.network.all_layers):
            arrays[f"weight{number}"] = layer.weight
            arrays[f"bias{number}"] = layer.bias
        return archive.pack(header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        raw_header, arrays = archive.unpack(data, BUNDLE_UPGRADES)
        header = _BundleHeader.model_validate(raw_header)
        skip, *layers = (
            Layer(arrays[f"weight{number}"], arrays[f"bias{number}"])
            for number in range(len(arrays) // 2)
        )
        network = Network(layers, skip, header.activation)
        seen: list[Seen] = []
        for stored in header.seen:
            seen.append(stored)
            if isinstance(stored, SeenPhotos):
                seen += [SeenElsewhere()] * (FEATURES - 1)
        photo_encoder = header.photo_encoder or ENCODER
        return cls(
            model=Model(header.spec, header.encoder, network, header.scales, photo_encoder),
            calibration=header.calibration,
            seen=seen,
            split_rule=header.split_rule,
            provisional=header.provisional,
            warnings=header.warnings,
            tested_from=header.tested_from,
            averaged=header.averaged,
        )
