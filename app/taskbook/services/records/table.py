"""The book as a table: its columns, and rows that set each verdict beside the model's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from sqlalchemy.orm import Session

from taskbook.model.calibration import EVEN_CHANCE
from taskbook.services.books import kept, terminals
from taskbook.services.records import blocks, labellers, listing
from taskbook.services.records.filtering import Sight
from taskbook.services.records.labellers import Labelling
from taskbook.services.records.listing import ListedRecord
from taskbook.services.records.queries import OF_A_FIELD, OwnColumn, TableQuery
from taskbook.spec import Field, FieldRole, Spec, Target, Values
from taskbook.tables import Book, Prediction, Record, Terminal, User, Verdict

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
    targets: dict[str, TargetCell]
    by_model: Values | None  # If the model keeps the record: its answers, which only admins see.
    labelling: Labelling | None


@dataclass(frozen=True)
class TablePage:
    """The rows that a query gives, and how many it gives on all pages if that is quick to tell."""

    rows: list[TableRow] = field(default_factory=list)
    has_more: bool = False
    count: int | None = None

    @property
    def has_predictions(self) -> bool:
        return any(cell.miss for row in self.rows for cell in row.targets.values())


@dataclass(frozen=True)
class Columns:
    """What the table shows of each record, in this order."""

    photos: list[Field]
    targets: list[Target]
    own: set[OwnColumn]
    fields: list[Field]

    @property
    def names(self) -> list[str]:
        """As `TableQuery.shown` has them."""
        fields = (*self.photos, *self.targets, *self.fields)
        return [*(OF_A_FIELD + shown.key for shown in fields), *sorted(self.own)]


@dataclass(frozen=True)
class TableOutline:
    """What the table has whatever the query, so that it can be shown with a refused one."""

    fields: list[Field]  # Those that it can filter by, and may show after the targets.
    terminals: Sequence[Terminal]
    labellers: Sequence[User]


def outline(tx: Session, book: Book) -> TableOutline:
    return TableOutline(
        _listed_fields(book.spec), terminals.of_book(tx, book), labellers.of_book(tx, book)
    )


def page(tx: Session, sight: Sight, query: TableQuery) -> TablePage:
    records, has_more = listing.page(tx, sight, query)
    count = None
    if not has_more and (records or query.page == 1):
        count = (query.page - 1) * listing.PAGE + len(records)
    elif not blocks.is_large(tx, sight.book):
        count = listing.count(tx, sight, query)
    return TablePage(rows_of(tx, sight.book, records), has_more, count)


def rows_of(tx: Session, book: Book, records: Sequence[ListedRecord]) -> list[TableRow]:
    record_ids = [listed.record.id for listed in records]
    answers = kept.answers(tx, book, record_ids)
    labelling = labellers.of_records(tx, record_ids)
    return [
        TableRow(
            listed.record,
            listed.values,
            {target.key: _cell(target, listed) for target in book.spec.targets},
            answers.get(listed.record.id),
            labelling.get(listed.record.id),
        )
        for listed in records
    ]


def columns(spec: Spec, query: TableQuery, rows: Sequence[TableRow]) -> Columns:
    """Return the columns that the query names, or else the usual ones for these rows."""
    fields = _listed_fields(spec)
    if not query.shown:
        own = {OwnColumn.ERROR}
        if query.labeller or query.labelled_since or query.labelled_until:
            own |= {OwnColumn.LABELLERS, OwnColumn.LABELLED_AT}
        return Columns(spec.photo_fields, spec.targets, own, _usual(spec, fields, query, rows))
    names = set(query.shown)
    return Columns(
        [photo for photo in spec.photo_fields if OF_A_FIELD + photo.key in names],
        [target for target in spec.targets if OF_A_FIELD + target.key in names],
        {column for column in OwnColumn if column in names},
        [listed for listed in fields if OF_A_FIELD + listed.key in names],
    )


def _usual(
    spec: Spec, fields: list[Field], query: TableQuery, rows: Sequence[TableRow]
) -> list[Field]:
    """Return all the fields, but of a long form's context only some that these rows have."""
    context = [listed for listed in fields if spec.roles[listed.key] is FieldRole.CONTEXT]
    if len(context) <= MOST_CONTEXT_SHOWN:
        return fields
    filled = {key for row in rows for key in row.values}
    answered = [listed.key for listed in context if listed.key in filled and listed.is_answered]
    names = [name.key for name in (spec.subject_field, spec.reference_field) if name]
    asked_for = [*query.column, query.sort.removeprefix(OF_A_FIELD)]
    shown = {*answered[:MOST_CONTEXT_SHOWN], *names, *asked_for, *spec.distinct_names}
    return [listed for listed in fields if listed.key in shown]


def _listed_fields(spec: Spec) -> list[Field]:
    """Return the context, which tells records apart, then the parameters, in the form's order."""
    listed = [entered for entered in spec.entered.values() if entered.fits_the_table]
    return sorted(listed, key=lambda entered: spec.roles[entered.key] is FieldRole.INPUT)


def _cell(target: Target, listed: ListedRecord) -> TargetCell:
    verdict = listed.verdicts.get(target.key)
    prediction = listed.predictions.get(target.key)
    miss = _miss(target, verdict, prediction) if verdict and prediction else None
    return TargetCell(target, verdict, miss)


def _miss(target: Target, verdict: Verdict, prediction: Prediction) -> Miss:
    size = _size(prediction.miss)
    if target.options:
        return Miss(prediction.value, size, chance_of_others=prediction.miss * EVEN_CHANCE)
    return Miss(prediction.value, size, difference=prediction.value - verdict.value)


def _size(miss: float) -> MissSize:
    if miss > VERY_LARGE_MISS:
        return MissSize.VERY_LARGE
    return MissSize.LARGE if miss > LARGE_MISS else MissSize.USUAL
