"""What a run's held-out answers say of the cases that it would answer alone."""

from dataclasses import dataclass

import numpy as np

from taskbook.methods import selective
from taskbook.methods.arrays import Flags
from taskbook.model.sureness import Standard
from taskbook.services.runs.sureness import Evidence
from taskbook.spec import Target


@dataclass(frozen=True)
class AtRate:
    """The held-out records that the model is sure of, at one accepted error rate."""

    rate: float
    records: int
    sure: int
    wrong: int  # Among the sure.
    hindsight: float  # The largest share that happened to keep the rate.

    @property
    def share(self) -> float:
        return self.sure / max(self.records, 1)


@dataclass(frozen=True)
class AtLevel:
    """The held-out records whose verdict is one level."""

    title: str
    records: int
    sure: int
    wrong: int

    @property
    def is_only_missed(self) -> bool:
        """True if the model answers some of them alone, and none of those rightly."""
        return 0 < self.sure == self.wrong


@dataclass(frozen=True)
class ByLevel:
    target: Target
    levels: list[AtLevel]


def at_rate(evidence: Evidence, rate: float) -> AtRate:
    cases = evidence.cases
    is_sure = _sure_rows(evidence, rate)
    return AtRate(
        rate,
        records=len(is_sure),
        sure=int(is_sure.sum()),
        wrong=int(cases.is_wrong[is_sure].sum()),
        hindsight=selective.share_in_hindsight(cases, rate),
    )


def by_level(evidence: Evidence, rate: float) -> list[ByLevel]:
    """Return the sure records and their errors by true level, for each target that has levels."""
    is_sure = _sure_rows(evidence, rate)
    return [
        ByLevel(standard.target, _levels(evidence, standard, is_sure))
        for standard in evidence.standards
        if standard.target.options
    ]


def _levels(evidence: Evidence, standard: Standard, is_sure: Flags) -> list[AtLevel]:
    rows = evidence.held.scoring(evidence.standards)
    verdicts = evidence.held.verdicts[standard.target.key][rows].astype(int)
    is_missed = is_sure & evidence.held.misses(standard)[rows]
    titles = standard.target.distinct_titles.values()
    records, sure, wrong = (
        np.bincount(codes, minlength=len(titles)).tolist()
        for codes in (verdicts, verdicts[is_sure], verdicts[is_missed])
    )
    return list(map(AtLevel, titles, records, sure, wrong))


def _sure_rows(evidence: Evidence, rate: float) -> Flags:
    bar = evidence.bar(rate)
    return np.asarray(evidence.cases.risk <= (bar.most_risk if bar else -np.inf))
