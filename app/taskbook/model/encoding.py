"""The encoder: chooses the parts that turn codes into a network's features, and applies them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Self

import numpy as np
from pydantic import BaseModel

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.model.encoder_parts import (
    GAP_CODE,
    AnyEncoderPart,
    GapFlag,
    OneHot,
    Ramps,
    RangeScaled,
    Signs,
    SoftScaled,
)
from taskbook.model.scores import AnyScores
from taskbook.spec import Spec
from taskbook.spec.columns import (
    CategoricalColumn,
    DayColumn,
    ModelColumn,
    NumericColumn,
    PhotoColumn,
    PhotoScoreColumn,
    TickColumn,
    WordColumn,
)

# Ranks run from minus this to this, which gives them a variance of about 1.
RANK_REACH = 1.7
RANK_DIGITS = 5
# However wide a book is, its ramps and its levels each make about so many features at most.
MOST_RAMPS = 1024
MOST_LEVELS = 600
# Of all its multi-selects' levels, only so many have a feature: those that vary most.
MOST_TICKS = 300
FEWEST_BINS = 4
LEVELS_A_COLUMN = (2, 64)
# Where a column has too many levels, one with less than this share of its rows has no feature.
COMMON_SHARE = 0.02
# Over fewer days than this, the passing of time cannot be told from the season.
FEWEST_DAYS_FOR_A_TREND = 450


class Encoder(BaseModel):
    """The features of its parts, side by side. Parts read the model columns, then the scores."""

    parts: list[AnyEncoderPart]
    scores: list[AnyScores] = []

    @classmethod
    def fit(
        cls, columns: Sequence[ModelColumn], x: Floats, bins: int = 0, gaps: Flags | None = None
    ) -> Self:
        """Return an encoder for these training rows, with up to `bins` ramps an ordered column.

        It leaves out what never varies, as a weight on that would stay as random as it began.
        The columns in `gaps` get a feature for a gap, even if these rows have none.
        """
        most_levels = levels_allowed(columns, x)
        ordered_count = max(sum(column.is_ordered for column in columns), 1)
        bins = min(bins, max(MOST_RAMPS // ordered_count, FEWEST_BINS))
        plain: list[AnyEncoderPart] = []
        ramps: list[AnyEncoderPart] = []
        read_ticks = _most_varied_ticks(columns, x)
        for source, (column, codes) in enumerate(zip(columns, x.T, strict=True)):
            if isinstance(column, PhotoColumn) and column.place == 0:
                plain += _parts_for_photos(source, codes)
            if isinstance(column, WordColumn | PhotoColumn):
                continue  # A note or a photo is read through its scores.
            present = codes[~np.isnan(codes)]
            different = len(np.unique(present))
            has_gaps = len(present) < len(codes)
            if isinstance(column, TickColumn):
                # A multi-select is a gap as a whole, so its first column speaks for the rest.
                has_gaps |= gaps is not None and bool(gaps[source])
                if column.place == 0 and has_gaps and len(present):
                    plain.append(GapFlag(source=source))
                if source in read_ticks:
                    plain.append(OneHot(source=source, codes=[1]))
                continue
            has_gaps |= gaps is not None and bool(gaps[source]) and different > 1
            if isinstance(column, DayColumn):
                plain += _trend(source, present)
                continue
            if isinstance(column, PhotoScoreColumn):
                plain += _parts_for_scores(source, has_gaps)
                continue
            if column.is_categorical:
                plain += _parts_for_levels(source, present, has_gaps, most_levels)
            else:
                plain += _parts_for_numbers(source, present, has_gaps)
            if bins and column.is_ordered and different > 2:
                ramps.append(_ramps(source, present, bins))
        return cls(parts=plain + ramps)

    @classmethod
    def declared(cls, columns: Sequence[ModelColumn], x: Floats | None = None) -> Self:
        """Return the classic networks' encoder, which is the same for every sample.

        Only a number with no declared range is scaled by the training rows `x`.
        """
        if x is not None:
            columns = [column.bounded_by(codes) for column, codes in zip(columns, x.T, strict=True)]
        return cls(
            parts=[
                _declared_part(source, column)
                for source, column in enumerate(columns)
                if not isinstance(column, DayColumn | WordColumn | PhotoColumn)
            ]
        )

    def without_gaps(self, columns: Flags) -> Self:
        """Return an encoder with no feature for a gap in these columns."""
        parts = []
        for part in self.parts:
            if columns[part.source] and isinstance(part, OneHot):
                part = OneHot(source=part.source, codes=[c for c in part.codes if c != GAP_CODE])
            if part.feature_count and not (columns[part.source] and isinstance(part, GapFlag)):
                parts.append(part)
        return type(self)(parts=parts, scores=self.scores)

    @property
    def feature_count(self) -> int:
        return len(self.sources)

    @property
    def plain_feature_count(self) -> int:
        """How many features, from the first, a linear model takes: all but the ramps."""
        return sum(part.feature_count for part in self.parts if not isinstance(part, Ramps))

    @cached_property
    def sources(self) -> Ints:
        """For each feature, the position of its model column."""
        sources = np.array([part.source for part in self.parts], dtype=int)
        return np.repeat(sources, [part.feature_count for part in self.parts])

    def owners(self, spec: Spec) -> Ints:
        """Return, for each feature, the position of its parameter."""
        return column_owners(spec, self.scores)[self.sources]

    def with_scores(self, x: Floats) -> Floats:
        """Return the codes (rows, model columns), followed by their scores."""
        return np.hstack([x, *(scores.apply(x) for scores in self.scores)]) if self.scores else x

    def score_columns(self, table: AnyScores, model_columns: int) -> slice:
        """Return where `with_scores` puts one table's scores."""
        earlier = takewhile(lambda other: other is not table, self.scores)
        start = model_columns + sum(other.count for other in earlier)
        return slice(start, start + table.count)

    def apply(self, x: Floats) -> Floats:
        """Return the features (rows, features) of codes (rows, model columns)."""
        return self.apply_to_scored(self.with_scores(x))

    def apply_to_scored(self, x: Floats) -> Floats:
        """Like `apply`, for what `with_scores` gives."""
        features = np.empty((len(x), self.feature_count), dtype=np.float32)
        start = 0
        for part in self.parts:
            features[:, start : start + part.feature_count] = part.apply(x[:, part.source])
            start += part.feature_count
        return features


def column_owners(spec: Spec, scores: Sequence[AnyScores]) -> Ints:
    """Return the position of the parameter of each model column, and then of each score."""
    owners = spec.column_owners
    of_scores = [owners[table.sources[0]] for table in scores for _ in range(table.count)]
    return np.array([*owners, *of_scores])


def levels_allowed(columns: Sequence[ModelColumn], x: Floats) -> int:
    """Return how many levels of one column may each have a feature."""
    pairs = zip(columns, x.T, strict=True)
    counts = [
        len(np.unique(codes))
        for column, codes in pairs
        if isinstance(column, CategoricalColumn) and not isinstance(column, TickColumn)
    ]
    fewest, most = LEVELS_A_COLUMN
    fitting = (
        cap for cap in range(most, fewest, -1) if np.minimum(counts, cap).sum() <= MOST_LEVELS
    )
    return next(fitting, fewest)


def _most_varied_ticks(columns: Sequence[ModelColumn], x: Floats) -> set[int]:
    """Return the positions of the multi-selects' columns that get a feature."""
    rarer_side = {
        source: min(np.count_nonzero(x[:, source] == code) for code in (0, 1))
        for source, column in enumerate(columns)
        if isinstance(column, TickColumn)
    }
    most_varied = sorted(rarer_side, key=lambda source: -rarer_side[source])[:MOST_TICKS]
    return {source for source in most_varied if rarer_side[source]}


def _parts_for_levels(
    source: int, present: Floats, has_gaps: bool, most: int
) -> list[AnyEncoderPart]:
    levels, counts = np.unique(present.astype(int), return_counts=True)
    if len(levels) > most:
        commonest = np.argsort(-counts, kind="stable")[:most]
        levels = levels[np.sort(commonest[counts[commonest] >= COMMON_SHARE * len(present)])]
    codes = levels.tolist()
    if has_gaps:
        codes.insert(0, GAP_CODE)
    varies = len(counts) + has_gaps > 1
    return [OneHot(source=source, codes=codes)] if codes and varies else []


def _parts_for_numbers(source: int, present: Floats, has_gaps: bool) -> list[AnyEncoderPart]:
    parts: list[AnyEncoderPart] = []
    if len(np.unique(present)) > 1:
        lower_quartile, median, upper_quartile = np.quantile(present, [0.25, 0.5, 0.75])
        spread = (upper_quartile - lower_quartile) or np.ptp(present) / 2
        parts.append(SoftScaled(source=source, centre=median, spread=spread))
    if has_gaps and len(present):
        parts.append(GapFlag(source=source))
    return parts


def _parts_for_photos(source: int, codes: Floats) -> list[AnyEncoderPart]:
    """Return only a flag for a missing photo, by which an interval can widen."""
    return [GapFlag(source=source)] if 0 < np.isnan(codes).mean() < 1 else []


def _parts_for_scores(source: int, has_gaps: bool) -> list[AnyEncoderPart]:
    """Keep a photo's score on its own scale, which would be lost if a faint one were stretched."""
    scaled = SoftScaled(source=source, centre=0, spread=1)
    return [scaled, GapFlag(source=source)] if has_gaps else [scaled]


def _trend(source: int, days: Floats) -> list[AnyEncoderPart]:
    """Return a feature for the passing of time, which stands still beyond the days seen."""
    if not len(days) or np.ptp(days) < FEWEST_DAYS_FOR_A_TREND:
        return []
    # A few mistyped years must not flatten it.
    first, last = np.quantile(days, [0.01, 0.99], method="nearest")
    spread = max(last - first, 1) / 2
    return [SoftScaled(source=source, centre=first + spread, spread=spread, limit=1)]


def _ramps(source: int, present: Floats, bins: int) -> Ramps:
    ordered = np.sort(present)
    knots = np.unique(np.quantile(ordered, np.linspace(0, 1, bins + 1), method="nearest"))
    # Tied values share the rank of their middle.
    twice_below = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    ranks = (RANK_REACH * (twice_below / len(ordered) - 1)).round(RANK_DIGITS)
    centre = float(np.median(ordered))
    return Ramps(source=source, centre=centre, knots=knots.tolist(), ranks=ranks.tolist())


def _declared_part(source: int, column: ModelColumn) -> AnyEncoderPart:
    if isinstance(column, NumericColumn):
        return RangeScaled(source=source, low=column.low, high=column.high)
    assert isinstance(column, CategoricalColumn)
    return Signs(source=source, width=len(column.levels))
