"""A book's fitted fuzzy regressions as they are stored, and their answers to new cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, JsonValue

from taskbook.messages import Message
from taskbook.messages.estimates import HeldAtLimit
from taskbook.methods import fuzzy
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.seen import SeenLevels
from taskbook.services.insights.new_cases import Experience
from taskbook.services.jobs.analyses import Result
from taskbook.spec import Spec, Values
from taskbook.spec.columns import ModelColumn
from taskbook.spec.targets import NumberTarget

# A case may hold any finite numbers, and its answer must not overflow.
LARGEST_INPUT = 1e15
# A triangle that is narrower than this share of its value differs from a point only by rounding.
NEGLIGIBLE = 1e-9


class Triangle(NamedTuple):
    """A fuzzy number: about `likely`, and surely between `low` and `high`."""

    low: float
    likely: float
    high: float

    @property
    def peak_percent(self) -> float | None:
        """How far `likely` lies on the way from `low` to `high`. None for an exact number."""
        width = self.high - self.low
        if width <= NEGLIGIBLE * (abs(self.likely) + NEGLIGIBLE):
            return None
        return 100 * (self.likely - self.low) / width


class Estimate(NamedTuple):
    """The answer to one case, within the target's declared range."""

    triangle: Triangle
    half_cut: tuple[float, float]  # The interval at the level 0.5.
    warnings: list[Message]


class Term(BaseModel):
    """An input of the regression: a model column's number, or whether it has one `level`."""

    column: str  # The column's key.
    name: str
    level: JsonValue = None
    mean: float  # Stands in for a gap.

    def of(self, by_column: Values) -> float:
        value = by_column.get(self.column)
        if value is None:
            return self.mean
        if self.level is None:
            return float(value)
        return 1.0 if value == self.level else 0.0


class Coefficient(NamedTuple):
    term: Term | None  # None for the constant.
    triangle: Triangle
    standard_error: float | None


class Residual(BaseModel):
    """How far the fit is from one record's labels."""

    uuid: str
    name: str
    given: Triangle
    fitted: Triangle

    @property
    def differences(self) -> list[float]:
        return [given - fitted for given, fitted in zip(self.given, self.fitted, strict=True)]


class TargetFit(BaseModel):
    """One target's regression. Its lists of coefficients start with the constant."""

    spec: Spec  # As it was at the fit. Cases are read by it.
    target: NumberTarget
    experience: Experience
    records: int
    fuzzy_records: int  # Those whose labels give a range.
    terms: list[Term]
    ends: list[tuple[float, float, float]]  # As in `methods.fuzzy.Fit`.
    coefficients: list[Triangle]
    standard_errors: list[float | None]
    rmse: float
    residuals: list[Residual]  # The largest.

    @property
    def by_term(self) -> list[Coefficient]:
        terms = [None, *self.terms]
        return list(map(Coefficient, terms, self.coefficients, self.standard_errors))

    @property
    def residual_scale(self) -> float:
        """A size by which to round residuals, so that a typical one keeps two digits."""
        return 10 * self.rmse

    def answer(self, cases: Sequence[Values]) -> list[Estimate]:
        """Return the estimate for each checked case."""
        if not cases:
            return []
        codes = self._codes(cases)
        x = term_matrix(self.terms, self.spec.columns, codes).clip(-LARGEST_INPUT, LARGEST_INPUT)
        model = fuzzy.Fit(np.array(self.ends), standard_errors=np.empty(0), residuals=np.empty(0))
        limits = (self.target.min, self.target.max)
        width = np.ptp(limits) if self.target.has_min and self.target.has_max else 1
        triangles = model.triangles(x)
        half_cuts = np.column_stack(model.predict(x, level=0.5)).clip(*limits)
        estimates = []
        for unlimited, ends, (low, high), warnings in zip(
            triangles.tolist(),
            triangles.clip(*limits).tolist(),
            half_cuts.tolist(),
            self.experience.warnings(self.spec, cases, codes),
            strict=True,
        ):
            triangle = Triangle(*ends)
            if abs(Triangle(*unlimited).likely - triangle.likely) > NEGLIGIBLE * width:
                limit = self.target.show(triangle.likely)
                warnings.append(HeldAtLimit(target=self.target.name, limit=limit))
            estimates.append(Estimate(triangle, (low, high), warnings))
        return estimates

    def _codes(self, cases: Sequence[Values]) -> Floats:
        """Return the cases' codes, with a gap for each level that no record had."""
        codes = coding.cases(self.spec, cases)
        for column, seen in zip(codes.T, self.experience.seen, strict=True):
            if isinstance(seen, SeenLevels):
                column[~np.isin(column, seen.codes)] = np.nan
        return codes


class FuzzyFits(Result):
    kind = "fuzzy"

    targets: dict[str, TargetFit]  # By key, for the targets that can be fitted.


def term_matrix(terms: Sequence[Term], columns: Sequence[ModelColumn], codes: Floats) -> Floats:
    """Return the regression's inputs (cases, terms), from the cases' codes in these columns."""
    cases = (coding.values(columns, row) for row in codes)
    return np.array([[term.of(case) for term in terms] for case in cases])
