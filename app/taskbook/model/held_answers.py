"""A run's answers to the records that it held out, kept to measure what the model can take over.

They name no record, subject or level. They are deleted with the run's model.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from taskbook.methods import selective
from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model import archive, coding, sureness
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset
from taskbook.model.sureness import LevelsReading, NumberReading, Reading, Standard
from taskbook.model.upgrades import HELD_ANSWERS_UPGRADES

_KINDS: dict[str, type[Reading]] = {"levels": LevelsReading, "number": NumberReading}
# If this share of the records lack a parameter, they are enough to show how such cases fare.
USUAL_GAP_SHARE = 0.2


class _Header(BaseModel):
    parameters: list[str]
    kinds: dict[str, str]  # By target.


@dataclass(frozen=True)
class HeldAnswers:
    parameters: list[str]
    unknown: Flags  # (rows, parameters)
    is_strange: Flags  # It has a photo unlike any other.
    group: Ints  # Renumbered, as a dataset's are hashes of subjects' names.
    readings: dict[str, Reading]  # By target.
    verdicts: dict[str, Floats]  # Their codes, or NaN where a row may not score the target.

    @classmethod
    def of(cls, bundle: Bundle, data: Dataset, predicted: Floats) -> Self:
        """Keep the predictions for these rows, by models that had not seen them."""
        is_strange = np.zeros(len(data), bool)
        for columns, usual in bundle.usual_photos:
            is_strange |= usual.excludes(data.x[:, columns])
        verdicts = np.where(data.scorable, data.y, np.nan)
        return cls(
            parameters=[parameter.key for parameter in data.spec.parameters],
            unknown=coding.unknown(data.spec, data.x),
            is_strange=is_strange,
            group=np.unique(data.group, return_inverse=True)[1].astype(np.int32),
            readings=sureness.read(bundle, data.x, predicted),
            verdicts={head.target.key: verdicts[:, head.position] for head, _ in bundle.answered},
        )

    def lacking(self, share: float) -> frozenset[str]:
        """Return the parameters that are unknown in at least this share of the rows."""
        shares = zip(self.parameters, self.unknown.mean(axis=0), strict=True)
        return frozenset(key for key, unknown_share in shares if unknown_share >= share)

    @property
    def usual_gaps(self) -> frozenset[str]:
        """The parameters that a sure case may lack, such as one that the book has lately gained."""
        return self.lacking(USUAL_GAP_SHARE)

    def scoring(self, standards: Sequence[Standard]) -> Flags:
        """Return which rows have a verdict on all these targets."""
        verdicts = [self.verdicts[standard.target.key] for standard in standards]
        return np.asarray(~np.isnan(verdicts).any(axis=0))

    def cases(
        self, standards: Sequence[Standard], may_lack: Collection[str] = ()
    ) -> selective.Cases:
        """Return the `scoring` rows, of which those that an answer would warn of are never taken.

        A gap counts as a warning, unless it is in a parameter that cases `may_lack`.
        """
        rows = self.scoring(standards)
        is_asked = np.array([key not in may_lack for key in self.parameters])
        is_warned = self.is_strange | self.unknown[:, is_asked].any(axis=1)
        risk = np.where(is_warned, np.inf, sureness.risk_of(self.readings, standards))
        misses = [self.misses(standard)[rows] for standard in standards]
        return selective.Cases(risk[rows], np.asarray(np.any(misses, axis=0)), self.group[rows])

    def misses(self, standard: Standard) -> Flags:
        """Return which rows' answers on one target are wrong."""
        key = standard.target.key
        pairs = zip(self.readings[key].codes.tolist(), self.verdicts[key].tolist(), strict=True)
        return np.array([standard.is_missed(*pair) for pair in pairs], bool)

    def to_bytes(self) -> bytes:
        names = {kind: name for name, kind in _KINDS.items()}
        kinds = {key: names[type(reading)] for key, reading in self.readings.items()}
        arrays: archive.Arrays = {
            "unknown": np.packbits(self.unknown, axis=1),
            "is_strange": self.is_strange,
            "group": self.group,
        }
        for position, (key, reading) in enumerate(self.readings.items()):
            own = vars(reading) | {"verdicts": self.verdicts[key]}
            arrays |= {f"{position}.{name}": array for name, array in own.items()}
        return archive.pack(_Header(parameters=self.parameters, kinds=kinds), arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        raw_header, arrays = archive.unpack(data, HELD_ANSWERS_UPGRADES)
        header = _Header.model_validate(raw_header)
        readings, verdicts = {}, {}
        for position, (key, kind) in enumerate(header.kinds.items()):
            prefix = f"{position}."
            own = {
                name.removeprefix(prefix): array
                for name, array in arrays.items()
                if name.startswith(prefix)
            }
            verdicts[key] = own.pop("verdicts")
            readings[key] = _KINDS[kind](**own)
        unknown = np.unpackbits(arrays["unknown"], axis=1, count=len(header.parameters)) > 0
        return cls(
            header.parameters, unknown, arrays["is_strange"], arrays["group"], readings, verdicts
        )
