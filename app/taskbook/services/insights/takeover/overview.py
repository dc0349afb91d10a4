"""What the page "Take over" shows."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from sqlalchemy.orm import Session

from taskbook.messages import Message
from taskbook.methods import selective
from taskbook.model.sureness import Standard
from taskbook.services.insights.takeover import shares
from taskbook.services.insights.takeover.savings import Workload
from taskbook.services.insights.takeover.shares import AtLevel, AtRate, ByLevel
from taskbook.services.labels.queue import judged_targets
from taskbook.services.runs import expiry, runs, serving, sureness
from taskbook.services.runs.serving import Served
from taskbook.services.runs.sureness import Evidence
from taskbook.spec import Target
from taskbook.tables import Book, Run, RunStatus

RATES_TO_COMPARE = (0.01, 0.02, 0.05, 0.1, 0.2)


class Obstacle(StrEnum):
    """Why the model can take nothing over."""

    SERIES = auto()
    ONLY_FACTS = auto()
    NO_MODEL = auto()
    DECAYED = auto()
    UNLEARNT = auto()  # The model does not answer a target that experts judge.
    NOT_MEASURED = auto()  # Its run kept no held-out answers.
    TOO_FEW = auto()  # Even with no error, so few could not show the rate.
    NOT_SHOWN = auto()


@dataclass(frozen=True)
class Cycle:
    number: int
    run: Run
    at_rate: AtRate


@dataclass(frozen=True)
class Measured:
    """What the serving run's held-out answers show."""

    accepted: AtRate
    compared: list[AtRate]
    by_level: list[ByLevel]
    standards: list[Standard]
    usual_gaps: list[str]  # The names of the parameters that a sure case may lack.
    clear: int  # The records that have an answer to act on, and no warning.
    independent: int  # How many independent ones those are worth.
    records_needed: int | None  # While it takes nothing: the usable records that might show some.

    @property
    def first_workable(self) -> AtRate | None:
        """The strictest of the compared rates at which the model takes something."""
        return next((at_rate for at_rate in self.compared if at_rate.sure), None)

    @property
    def only_missed(self) -> list[AtLevel]:
        return [level for own in self.by_level for level in own.levels if level.is_only_missed]


@dataclass(frozen=True)
class TakeoverView:
    rate: float
    obstacle: Obstacle | None
    run_id: int | None = None
    warnings: list[Message] = field(default_factory=list)  # What every answer warns of.
    unlearnt: list[Target] = field(default_factory=list)
    measured: Measured | None = None
    workload: Workload | None = None
    cycles: list[Cycle] = field(default_factory=list)

    confidence = selective.CONFIDENCE

    @property
    def applies(self) -> bool:
        return self.obstacle not in (Obstacle.SERIES, Obstacle.ONLY_FACTS)

    @property
    def fewest_cases(self) -> int:
        return selective.fewest_cases(self.rate)


def view(tx: Session, book: Book) -> TakeoverView:
    rate = book.policy.accepted_error
    if book.series or not judged_targets(book):
        return TakeoverView(rate, Obstacle.SERIES if book.series else Obstacle.ONLY_FACTS)
    served = serving.find(tx, book)
    if served is None or not served.bundle.answers_cases:
        return TakeoverView(rate, Obstacle.NO_MODEL)
    answered = {head.target.key for head, _ in served.bundle.answered}
    if unlearnt := [target for target in judged_targets(book) if target.key not in answered]:
        return TakeoverView(rate, Obstacle.UNLEARNT, served.run_id, unlearnt=unlearnt)
    evidence = sureness.evidence(tx, book, served.run_id)
    if evidence is None:
        return TakeoverView(rate, Obstacle.NOT_MEASURED, served.run_id)
    measured = _measured(evidence, served, rate, tx.get_one(Run, served.run_id).records)
    return TakeoverView(
        rate,
        _obstacle(served, measured),
        served.run_id,
        warnings=[*filter(None, [served.decay]), *served.bundle.warnings],
        measured=None if served.decay else measured,
        workload=Workload.of(tx, book),
        cycles=_cycles(tx, book),
    )


def _measured(evidence: Evidence, served: Served, rate: float, usable: int) -> Measured:
    usual_gaps = evidence.held.usual_gaps
    accepted = shares.at_rate(evidence, rate)
    growth = None if accepted.sure else selective.growth_needed(evidence.cases, rate)
    return Measured(
        accepted,
        compared=[shares.at_rate(evidence, other) for other in sorted({rate, *RATES_TO_COMPARE})],
        by_level=shares.by_level(evidence, rate) if accepted.sure else [],
        standards=evidence.standards,
        usual_gaps=[each.name for each in served.bundle.spec.parameters if each.key in usual_gaps],
        clear=evidence.cases.candidates,
        independent=evidence.cases.independent,
        records_needed=int(round(growth * usable, -1)) if growth else None,
    )


def _obstacle(served: Served, measured: Measured) -> Obstacle | None:
    if served.decay:
        return Obstacle.DECAYED
    if measured.accepted.sure:
        return None
    is_too_few = measured.independent < selective.fewest_cases(measured.accepted.rate)
    return Obstacle.TOO_FEW if is_too_few else Obstacle.NOT_SHOWN


def _cycles(tx: Session, book: Book) -> list[Cycle]:
    """Return the newest cycles that were measured, oldest first, all by today's settings."""
    finished = [run for run in runs.of_book(tx, book) if run.status is RunStatus.FINISHED]
    numbered = list(enumerate(reversed(finished), start=1))
    return [
        Cycle(number, run, shares.at_rate(evidence, book.policy.accepted_error))
        for number, run in numbered[-expiry.RECENT_MODELS :]
        if (evidence := sureness.evidence(tx, book, run.id))
    ]
