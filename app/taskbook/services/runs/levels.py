"""The level E* that a finished run may be said to have reached, or why there is none."""

from typing import Self

from pydantic import BaseModel, computed_field

from taskbook.methods import convergence
from taskbook.methods.convergence import LevelDoubt
from taskbook.model.report import Report

_EXPLANATIONS = {
    LevelDoubt.TOO_SHORT: "The run was too short to show a level.",
    LevelDoubt.MEMORISED: (
        "The network went on to learn its training records by heart, so the error on them says "
        "nothing of new cases."
    ),
    LevelDoubt.NO_FALL: "The error hardly fell, so there is no curve to read a level from.",
    LevelDoubt.POOR_FIT: "The curve does not follow the measured errors closely enough.",
    LevelDoubt.STILL_FALLING: "The error was still falling when the run stopped.",
}


class JudgedCurve(BaseModel):
    """A run's fitted curve. Show people its `level`, as `e_star` may be an artefact of the fit."""

    e0: float
    e_star: float
    k4: float
    r2: float
    validation: float  # The least E on the validation records.
    doubt: LevelDoubt | None

    @classmethod
    def of(cls, report: Report) -> Self:
        """Judge the curve by the report's own points, whichever version stored them."""
        t = [point.seconds / report.cycle_seconds for point in report.points]
        errors = [point.training for point in report.points]
        validation = min(p.validation for p in report.points if p.validation is not None)
        doubt = convergence.level_doubt(report.curve, t, errors, validation)
        return cls(**vars(report.curve), validation=validation, doubt=doubt)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def level(self) -> float | None:
        """E*, if the curve supports it."""
        return None if self.doubt else self.e_star

    @property
    def why_no_level(self) -> str:
        """The doubt in plain words. Empty if there is a level."""
        return _EXPLANATIONS[self.doubt] if self.doubt else ""
