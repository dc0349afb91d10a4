"""The book as a table: its columns, and rows that set each verdict beside the model's answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from taskbook.model.calibration import EVEN_CHANCE
from taskbook.services.books import kept, terminals
from taskbook.services.books.access import Right, Visit
from taskbook.services.records import conflicts, listing
from taskbook.services.records.conflicts import FileConflicts
from taskbook.services.records.listing import ListedRecord
from taskbook.spec import Field, FieldRole, Spec, Target, Values
from taskbook.tables import Book, Prediction, Record, Terminal, Verdict

CONFLICTS_LINKED = 20
MOST_CONTEXT_SHOWN = 30
# Bounds on `Prediction.miss`.
LARGE_MISS = 1
VERY_LARGE_MISS = 1.6


class MissSize(StrEnum):
    USUAL = auto()
    LARGE = auto()
    VERY_LARGE = auto()


@dataclass(frozen=True)
class Miss:
    """How far the model's answer is from a verdict, by one of the last two measures."""

    predicted: Any
    size: MissSize
    difference: float | None = None  # The answer less the verdict.
    chance_of_others: float | None = None  # What it gave to the target's other options.


@dataclass(frozen=True)
class TargetCell:
    """What is known of one target in one row. There is a miss only beside a verdict."""

    target: Target
    verdict: Verdict | None
    miss: Miss | None


@dataclass(frozen=True)
class TableRow:
    record: Record
    values: Values
    targets: list[TargetCell]
    by_model: Values | None  # If the model keeps the record: its answers, which only admins see.


@dataclass(frozen=True)
class TablePage:
    """The rows that a query gives."""

    rows: list[TableRow] = field(default_factory=list)
    has_more: bool = False

    @property
    def has_predictions(self) -> bool:
        return any(cell.miss for row in self.rows for cell in row.targets)

    def columns_among(
        self, spec: Spec, fields: list[Field], query: listing.TableQuery
    ) -> list[Field]:
        """Return the fields to show. Of a long form's context, only some that these rows have."""
        context = [field for field in fields if spec.roles[field.key] is FieldRole.CONTEXT]
        if len(context) <= MOST_CONTEXT_SHOWN:
            return fields
        filled = {key for row in self.rows for key in row.values}
        answered = [field.key for field in context if field.key in filled and field.is_answered]
        names = [field.key for field in (spec.subject_field, spec.reference_field) if field]
        asked_for = [query.column, query.sort.removeprefix(listing.SORT_BY_VALUE)]
        shown = {*answered[:MOST_CONTEXT_SHOWN], *names, *asked_for, *spec.distinct_names}
        return [field for field in fields if field.key in shown]


@dataclass(frozen=True)
class TableOutline:
    """What the table has whatever the query, so that it can be shown with a refused one."""

    photos: list[Field]  # Shown as thumbnails, before all else.
    fields: list[Field]  # Those that it can filter by, and may show after the targets.
    terminals: Sequence[Terminal]
    conflicts: Sequence[UUID]  # Records with a conflict to review, for someone who may.
    file_conflicts: Sequence[FileConflicts]


def outline(tx: Session, visit: Visit) -> TableOutline:
    """Return the table's columns, its filter's terminals, and the conflicts to announce."""
    to_review = conflicts.unreviewed(tx, visit.book) if visit.may(Right.MANAGE) else []
    return TableOutline(
        photos=visit.book.spec.photo_fields,
        fields=_shown_fields(visit.book.spec),
        terminals=terminals.of_book(tx, visit.book),
        conflicts=to_review[:CONFLICTS_LINKED],
        file_conflicts=conflicts.with_files(tx, visit.book) if visit.may(Right.MANAGE) else [],
    )


def page(
    tx: Session,
    book: Book,
    query: listing.TableQuery,
    among: Collection[int] | None,
    hidden: listing.Hidden = listing.NOTHING_HIDDEN,
) -> TablePage:
    """Return the rows for `listing.page` of the same arguments."""
    records, has_more = listing.page(tx, book, query, among, hidden)
    answers = kept.answers(tx, book, [listed.record.id for listed in records])
    rows = [_row(book.spec, listed, answers.get(listed.record.id)) for listed in records]
    return TablePage(rows, has_more)


def _shown_fields(spec: Spec) -> list[Field]:
    """Return the context, which tells records apart, then the parameters, in the form's order."""
    shown = [entered for entered in spec.entered.values() if entered.fits_the_table]
    return sorted(shown, key=lambda entered: spec.roles[entered.key] is FieldRole.INPUT)


def _row(spec: Spec, listed: ListedRecord, by_model: Values | None) -> TableRow:
    cells = []
    for target in spec.targets:
        verdict = listed.verdicts.get(target.key)
        prediction = listed.predictions.get(target.key)
        miss = _miss(target, verdict, prediction) if verdict and prediction else None
        cells.append(TargetCell(target, verdict, miss))
    return TableRow(listed.record, listed.values, cells, by_model)


def _miss(target: Target, verdict: Verdict, prediction: Prediction) -> Miss:
    size = _size(prediction.miss)
    if target.options:
        return Miss(prediction.value, size, chance_of_others=prediction.miss * EVEN_CHANCE)
    return Miss(prediction.value, size, difference=prediction.value - verdict.value)


def _size(miss: float) -> MissSize:
    if miss > VERY_LARGE_MISS:
        return MissSize.VERY_LARGE
    return MissSize.LARGE if miss > LARGE_MISS else MissSize.USUAL
