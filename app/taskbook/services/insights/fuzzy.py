"""Fuzzy estimates: fits a fuzzy regression to each of a book's number targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.methods import fuzzy as fuzzy_regression
from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.model.report import FollowUp, HeadStart
from taskbook.services.books import usable
from taskbook.services.insights.fuzzy_report import (
    Estimate,
    FuzzyFits,
    Residual,
    TargetFit,
    Term,
    Triangle,
    term_matrix,
)
from taskbook.services.insights.new_cases import Experience, typed_case
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Latest
from taskbook.services.labels import standing
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.verdicts import standing_labels
from taskbook.services.records import frames
from taskbook.services.records.frames import Frame
from taskbook.services.runs import runs
from taskbook.services.runs.runs import FinishedRun
from taskbook.spec import Spec, Target
from taskbook.spec.columns import DayColumn, ModelColumn, WordColumn
from taskbook.spec.targets import NumberTarget
from taskbook.tables import Book

FEWEST_RECORDS = 3
MOST_RECORDS = 20_000
MOST_LEVELS = 20
LISTED_RESIDUALS = 30
LISTED_HEAD_STARTS = 3


@dataclass(frozen=True)
class FuzzyView:
    """What the page shows of one target."""

    latest: Latest[FuzzyFits]
    target: Target
    fit: TargetFit | None
    head_starts: dict[int, HeadStart]  # By id, of the newest runs that started from a fit.
    counting: list[FinishedRun]  # Those whose head start is still to come.

    def estimate(self, typed: Mapping[str, str]) -> Estimate | None:
        """Return the estimate for a case from the text of its boxes, if there is a fit."""
        if self.fit is None:
            return None
        return self.fit.answer([typed_case(self.fit.spec, typed)])[0]


def view(db: Database, book: Book, target: Target | None) -> FuzzyView:
    """Return the stored fit of this target, or else of the first that has one.

    If the fits are stale, this also asks for new ones.
    """
    latest = analyses.want(db, book, FuzzyFits)
    fits = latest.result.targets if latest.result else {}
    if target is None:
        fitted = (candidate for candidate in book.spec.targets if candidate.key in fits)
        target = next(fitted, book.spec.targets[0])
    with db.read() as tx:
        finished = runs.finished(tx, book)
    head_starts = [(run.id, report.head_start) for run, report in finished if report.head_start]
    listed = dict(head_starts[:LISTED_HEAD_STARTS])
    counting = [row for row in finished if FollowUp.HEAD_START in row.report.to_follow]
    return FuzzyView(latest, target, fits.get(target.key), listed, counting)


@analyses.register(FuzzyFits)
def refresh(db: Database, book_id: int) -> None:
    analyses.refresh(db, book_id, compute)


def fit_now(tx: Session, book: Book) -> dict[str, TargetFit]:
    """Return fresh fits by the key of their target, or refuse if there can be none."""
    usable.require_inputs(book.spec)
    if fits := compute(tx, book).targets:
        return fits
    raise WrongState(
        f"This needs {FEWEST_RECORDS} records settled on a number, and a parameter that differs "
        "between them. A name that each record has to itself does not count."
    )


def compute(tx: Session, book: Book) -> FuzzyFits:
    """Fit each number target that has enough different records with a verdict."""
    # A straight line can make nothing of a photo.
    plain = [field for field in book.spec.parameters if field not in book.spec.photo_parameters]
    if not plain:
        return FuzzyFits(targets={})
    frame = frames.load(tx, book, frames.with_parameters(book.spec, plain))
    verdicts = {target.key: y for target, y in zip(book.spec.targets, frame.y.T, strict=True)}
    fits = {}
    for target in book.spec.number_targets:
        if fit := _fit(tx, frame, target, verdicts[target.key]):
            fits[target.key] = fit
    return FuzzyFits(targets=fits)


def _fit(tx: Session, frame: Frame, target: NumberTarget, verdicts: Floats) -> TargetFit | None:
    rows = frame.sample(MOST_RECORDS, ~np.isnan(verdicts))
    spec = frame.spec
    codes = coding.without_inapplicable(spec, frame.x[rows])
    terms = []
    for column, column_codes in zip(spec.columns, codes.T, strict=True):
        terms += _terms(column, column_codes)
    if len(rows) < FEWEST_RECORDS or not terms:
        return None

    ids = frame.ids[rows]
    x = term_matrix(terms, spec.columns, codes)
    given = _given_triangles(tx, target, ids, verdicts[rows])
    model = fuzzy_regression.fit(x, given)
    _, misses, _ = model.residuals.T  # Those of the likely values.
    worst = np.argsort(-np.abs(misses))[:LISTED_RESIDUALS]
    fitted = model.triangles(x[worst]).clip(target.min, target.max)
    _, slopes, _ = model.ends[1:].T
    return TargetFit(
        spec=spec,
        target=target,
        experience=Experience.of(spec, codes, _reliance(spec, terms, x * slopes)),
        records=len(rows),
        fuzzy_records=np.count_nonzero(np.ptp(given, axis=1)),
        terms=terms,
        ends=model.ends.tolist(),
        coefficients=model.coefficients.tolist(),
        standard_errors=[None if np.isnan(error) else error for error in model.standard_errors],
        rmse=np.sqrt(np.mean(misses**2)),
        residuals=_residuals(tx, ids[worst], given[worst], fitted),
    )


def _reliance(spec: Spec, terms: Sequence[Term], effects: Floats) -> list[float]:
    """Return the variance of each parameter's part in the fit. `effects` is (records, terms)."""
    reliance = []
    for parameter in spec.parameters:
        keys = {column.key for column in parameter.columns}
        is_its_term = [term.column in keys for term in terms]
        reliance.append(float(effects[:, is_its_term].sum(axis=1).var()))
    return reliance


def _terms(column: ModelColumn, codes: Floats) -> list[Term]:
    """Return one term for a column of numbers, or one for each level but the commonest.

    That level is the base from which the others are measured. A constant column gives no term,
    nor does one of names: unordered levels that each occur once. Nor does a note, or a date's day,
    along which a straight line would run away. Its season does.
    """
    if isinstance(column, DayColumn | WordColumn):
        return []
    present = codes[~np.isnan(codes)]
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) < 2:
        return []
    if not column.is_categorical:
        return [Term(column=column.key, name=column.name, mean=present.mean())]
    if counts.max() == 1 and not column.is_ordered:
        return []
    others = np.argsort(-counts, kind="stable")[1:MOST_LEVELS]
    return [
        Term(
            column=column.key,
            name=f"{column.name}: {column.show(code)}",
            level=column.value(code),
            mean=count / len(present),
        )
        for code, count in zip(distinct[others], counts[others], strict=True)
    ]


def _given_triangles(tx: Session, target: Target, ids: Ints, verdicts: Floats) -> Floats:
    """Return what these records' labels say of the target, as (records, 3)."""
    labels = []
    for some_ids in db.slices(ids.tolist()):
        by_target = standing_labels(tx, some_ids)
        labels += [by_target[record_id, target.key] for record_id in some_ids]
    return np.array(list(map(_triangle, verdicts.tolist(), labels)))


def _triangle(verdict: float, labels: Sequence[StandingLabel]) -> Triangle:
    """Return the verdict, between the furthest values that the last fact or else any vote gives."""
    fact = standing.fact_in(labels)
    values = [verdict]
    for label in [fact] if fact else standing.votes_in(labels):
        values += [value for value in (label.low, label.value, label.high) if value is not None]
    return Triangle(min(values), verdict, max(values))


def _residuals(tx: Session, ids: Ints, given: Floats, fitted: Floats) -> list[Residual]:
    rows = zip(frames.names(tx, ids), given.tolist(), fitted.tolist(), strict=True)
    return [
        Residual(uuid=record.uuid, name=record.name, given=given_ends, fitted=fitted_ends)
        for record, given_ends, fitted_ends in rows
    ]
