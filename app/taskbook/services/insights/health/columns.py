"""A frame's columns, each with the statistics that suit its scale: numbers, or levels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from taskbook.messages import Message
from taskbook.messages.health import (
    ColumnIsConstant,
    CommonestLevelsShown,
    DatesSpan,
    DifferentPhotos,
    LevelsUnbalanced,
    TypicalValue,
    WordsRepeated,
)
from taskbook.methods import lipschitz
from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.model.scores import common_codes
from taskbook.services.insights.health.report import Distribution, Histogram, LevelCounts
from taskbook.services.records.frames import Frame
from taskbook.spec import EncodableField
from taskbook.spec.columns import (
    CategoricalColumn,
    ModelColumn,
    NumericColumn,
    PhotoColumn,
    TickColumn,
    WordColumn,
)

BINS = 16
# Numbers that differ by less than this share of their size are too close to be put in bins.
NEGLIGIBLE_SPREAD = 1e-9
MOST_LEVELS = 12
# Levels are unbalanced if the commonest has this many times the records of the rarest.
UNBALANCED = 10


@dataclass(frozen=True)
class FrameColumn(ABC):
    """One model column of a parameter or a target, with its code in each row of a frame."""

    field: EncodableField
    column: ModelColumn
    codes: Floats

    def present(self, rows: Ints | None = None) -> Floats:
        """Return the codes in these rows, or in all, without the gaps."""
        codes = self.codes if rows is None else self.codes[rows]
        return codes[~np.isnan(codes)]

    @property
    def level_titles(self) -> list[str] | None:
        return None

    @abstractmethod
    def distribution(self) -> Distribution: ...

    @abstractmethod
    def typical(self, rows: Ints) -> TypicalValue:
        """Return the median number or the commonest level of rows that are not all gaps."""

    @abstractmethod
    def average(self, rows: Ints) -> float:
        """Return the mean number, or the commonest level's code, of rows that are not all gaps."""

    @abstractmethod
    def error_floor(self, rows: Ints) -> float | None:
        """Return the least worst error of one answer for all these rows, if errors have a size."""

    def _plain_distribution(self) -> Distribution:
        """Return the part of a distribution that does not depend on the scale."""
        present = self.present()
        return Distribution(
            field_key=self.field.key,
            name=self.column.name,
            gap_share=1 - len(present) / len(self.codes),
            remark=ColumnIsConstant() if len(np.unique(present)) == 1 else None,
        )


@dataclass(frozen=True)
class ColumnOfNumbers(FrameColumn):
    column: NumericColumn

    def distribution(self) -> Distribution:
        numbers = self.present()
        if len(numbers) and np.ptp(numbers) > NEGLIGIBLE_SPREAD * np.abs(numbers).max():
            low, high = numbers.min(), numbers.max()
        else:
            bounded = self.column.bounded_by(numbers)
            low, high = bounded.low, bounded.high
        counts, _ = np.histogram(numbers, BINS, (low, high))
        distribution = self._plain_distribution()
        distribution.histogram = Histogram(low=low, high=high, counts=counts.tolist())
        return distribution

    def typical(self, rows: Ints) -> TypicalValue:
        return TypicalValue(value=self.column.show(self.column.typical(self.present(rows))))

    def average(self, rows: Ints) -> float:
        return float(self.present(rows).mean())

    def error_floor(self, rows: Ints) -> float:
        return lipschitz.error_floor(self.present(rows))


@dataclass(frozen=True)
class ColumnOfLevels(FrameColumn):
    column: CategoricalColumn

    @property
    def level_titles(self) -> list[str]:
        return list(self.column.titles)

    def distribution(self) -> Distribution:
        titles = self.column.titles
        counts = np.bincount(self.present().astype(int), minlength=len(titles))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        by_title = [(titles[code], counts[code]) for code in commonest]
        distribution = self._plain_distribution()
        distribution.levels = LevelCounts(by_title=by_title)
        distribution.remark = self._remark_on(counts) or distribution.remark
        return distribution

    def _remark_on(self, counts: Ints) -> Message | None:
        if len(counts) > MOST_LEVELS:
            return CommonestLevelsShown(shown=MOST_LEVELS, levels=len(counts))
        if counts.max() > UNBALANCED * max(counts.min(), 1):
            rarest = self.column.titles[counts.argmin()]
            return LevelsUnbalanced(rarest=rarest, records=counts.min())
        return None

    def typical(self, rows: Ints) -> TypicalValue:
        codes = self.present(rows)
        commonest = self.column.typical(codes)
        share = np.count_nonzero(codes == commonest) / len(codes)
        return TypicalValue(value=self.column.show(commonest), share=share)

    def average(self, rows: Ints) -> float:
        return self.column.typical(self.present(rows))

    def error_floor(self, rows: Ints) -> None:
        return None


def of_parameters(frame: Frame) -> list[FrameColumn]:
    """Return the columns of `frame.x` that hold plain values. A parameter may have several."""
    spec = frame.spec
    owners = [spec.parameters[position] for position in spec.column_owners]
    return [
        _by_scale(owner, column, codes)
        for owner, column, codes in zip(owners, spec.columns, frame.x.T, strict=True)
        if column.is_plain
    ]


def distributions(frame: Frame) -> list[Distribution]:
    """Return what each field holds. Of a date, note or photo, that is its gaps and its reach."""
    spec = frame.spec
    listed = [each.distribution() for each in of_every_field(frame) if not each.field.holds_several]
    for parameter, own in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
        column, codes = spec.columns[own.start], frame.x[:, own]
        if parameter.holds_several:
            listed.append(_of_ticks(parameter, codes))
        elif not column.is_plain:
            is_gap = np.isnan(codes[:, 0])
            remark = None if is_gap.all() else _reach(column, codes[~is_gap])
            listed.append(
                Distribution(
                    field_key=parameter.key,
                    name=parameter.name,
                    gap_share=is_gap.mean(),
                    remark=remark,
                )
            )
    return listed


def _of_ticks(parameter: EncodableField, codes: Floats) -> Distribution:
    """Return how often a multi-select's commonest levels are ticked."""
    titles = [column.level for column in parameter.columns if isinstance(column, TickColumn)]
    counts = np.count_nonzero(codes == 1, axis=0)
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    is_cut = len(titles) > MOST_LEVELS
    return Distribution(
        field_key=parameter.key,
        name=parameter.name,
        gap_share=np.isnan(codes[:, 0]).mean(),
        levels=LevelCounts(by_title=[(titles[place], counts[place]) for place in commonest]),
        remark=CommonestLevelsShown(shown=MOST_LEVELS, levels=len(titles)) if is_cut else None,
    )


def _reach(first: ModelColumn, codes: Floats) -> Message:
    if isinstance(first, PhotoColumn):
        return DifferentPhotos(photos=len(np.unique(codes)))
    if isinstance(first, WordColumn):
        return WordsRepeated(terms=len(common_codes(codes)))
    return DatesSpan(first=first.show(codes[:, 0].min()), last=first.show(codes[:, 0].max()))


def of_targets(frame: Frame) -> list[FrameColumn]:
    """Return the columns of `frame.y`."""
    targets = frame.spec.targets
    return list(map(_by_scale, targets, [target.column for target in targets], frame.y.T))


def of_every_field(frame: Frame) -> list[FrameColumn]:
    """Return the targets' columns and then the parameters', as the page lists them."""
    return [*of_targets(frame), *of_parameters(frame)]


def _by_scale(field: EncodableField, column: ModelColumn, codes: Floats) -> FrameColumn:
    if isinstance(column, NumericColumn):
        return ColumnOfNumbers(field, column, codes)
    assert isinstance(column, CategoricalColumn)
    return ColumnOfLevels(field, column, codes)
