"""Lays an answer out for the Ask page: a card for each target, and the sliders of "what if".

Each widget that an answer can ask for has a class here, and a template of the same name.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from taskbook.model import coding, notes
from taskbook.model.answer import Answer
from taskbook.model.bundle import Bundle
from taskbook.model.coding import level_name
from taskbook.model.target_answers import ChoiceAnswer, NumberAnswer
from taskbook.services.runs.serving import Served
from taskbook.spec import Spec, Target
from taskbook.spec.bands import Band, in_order
from taskbook.spec.columns import NumericColumn
from taskbook.spec.numbers import plain
from taskbook.spec.skipping import skipped_inputs
from taskbook.spec.typed_numbers import readings
from taskbook.web.filters import ShownInterval, between, signed

SLIDER_STEPS = 100
# An interval under this share of the range is drawn on a part of it. That part moves in steps of
# several widths, so that the marker is seen to follow a slider.
NARROWEST_INTERVAL = 0.02
WIDTHS_IN_A_STEP = 3
# A band narrower than this percentage of the scale has no room for its name.
NARROWEST_NAMED_BAND = 12
# A target with more levels than this lists only those with some chance.
MOST_LEVELS_LISTED = 12
LEAST_CHANCE_LISTED = 0.01

Shown = TypeVar("Shown", NumberAnswer, ChoiceAnswer)


class Slider(NamedTuple):
    low: float
    high: float
    step: float
    value: str


class ReasonBar(NamedTuple):
    """One parameter's contribution, on an axis from −1 to 1."""

    name: str
    start: float
    width: float
    text: str
    raising: list[str]  # For a note: the words that moved the answer up, and down.
    lowering: list[str]


class Stretch(NamedTuple):
    """A part of a number's scale, in percent of its length."""

    start: float
    end: float
    name: str = ""

    @property
    def width(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class AnswerCard(ABC, Generic[Shown]):
    spec: Spec
    case: Mapping[str, Any]
    target: Target
    answer: Shown
    bands: Sequence[Band]
    skipped: Collection[str] = ()  # The parameters that the form's logic rules out.

    @property
    def reasons(self) -> list[ReasonBar]:
        """The contributions, with the largest first, whatever its sign."""
        contributions = self._contributions
        widest = max(map(abs, contributions.values())) or 1
        return [
            ReasonBar(
                name=self._name_in_reasons(key),
                start=min(share / widest, 0),
                width=abs(share) / widest,
                text=self._word_contribution(share, widest),
                raising=self._words(key, self._sign),
                lowering=self._words(key, -self._sign),
            )
            for key, share in sorted(contributions.items(), key=lambda item: -abs(item[1]))
        ]

    @property
    def leaves_out_unknowns(self) -> bool:
        """True if the typical case lacks values that this one lacks, so they have no share."""
        return any(self._contributions[key] == 0 for key in self._unknown)

    @cached_property
    def _unknown(self) -> set[str]:
        """The keys of the parameters that have no value, and may apply."""
        [flags] = coding.unknown(self.spec, coding.cases(self.spec, [self.case]))
        return {parameter.key for parameter in compress(self.spec.parameters, flags)}

    def _name_in_reasons(self, key: str) -> str:
        """Return a parameter's name, marked if it has no value."""
        name = self.spec.entered[key].name
        if key in self._unknown and key not in self.skipped:
            return f"{name} (unknown)"
        return f"{name} (does not apply)" if self.case.get(key) is None else name

    def _words(self, key: str, direction: int) -> list[str]:
        effects = (self.answer.words or {}).get(key, {})
        return [word for word, effect in effects.items() if effect * direction > 0]

    @property
    def _sign(self) -> int:
        """−1 if the card explains the opposite of what the answer's reasons do."""
        return 1

    @property
    def _contributions(self) -> dict[str, float]:
        return {key: self._sign * share for key, share in (self.answer.contributions or {}).items()}

    @abstractmethod
    def _word_contribution(self, share: float, widest: float) -> str: ...


class IntervalCard(AnswerCard[NumberAnswer]):
    """A value and its interval, on the target's scale with its bands."""

    @cached_property
    def scale(self) -> NumericColumn:
        """The target's range, or a round part of it if the interval would be too small to see."""
        whole, answer = self.target.column, self.answer
        assert isinstance(whole, NumericColumn)
        width = answer.high - answer.low
        if whole.is_open and not 0 < width < NARROWEST_INTERVAL * (whole.high - whole.low):
            return whole.bounded_by(np.array([answer.low, answer.high]))
        if not 0 < width < NARROWEST_INTERVAL * (whole.high - whole.low):
            return whole
        power = math.ceil(math.log10(WIDTHS_IN_A_STEP * width))
        step = 10.0**power
        low = round(math.floor(answer.low / step) * step, -power)
        high = round(math.ceil(answer.high / step) * step, -power)
        return replace(whole, low=max(low, whole.low), high=min(high, whole.high))

    @property
    def shown(self) -> ShownInterval:
        edges = [band.up_to for band in self.bands if band.up_to is not None]
        return between(self.answer.value, self.answer.low, self.answer.high, edges)

    @property
    def typical(self) -> str:
        """A typical case's value, with the digits that this interval would give it."""
        answer = self.answer
        assert answer.typical is not None
        shift = answer.typical - answer.value
        return between(answer.typical, answer.low + shift, answer.high + shift).value

    @property
    def marker(self) -> float:
        return self._along(self.answer.value)

    @property
    def interval(self) -> Stretch:
        return Stretch(self._along(self.answer.low), self._along(self.answer.high))

    @property
    def stripes(self) -> list[Stretch]:
        stripes = []
        start = self._along(self.scale.low)
        for band in in_order(self.bands):
            end = self._along(self.scale.high if band.up_to is None else band.up_to)
            name = band.name if end - start > NARROWEST_NAMED_BAND else ""
            stripes.append(Stretch(start, end, name))
            start = end
        return stripes

    def _along(self, value: float) -> float:
        low, high = self.scale.low, self.scale.high
        return 100 * (min(max(value, low), high) - low) / (high - low)

    def _word_contribution(self, share: float, widest: float) -> str:
        # Beside a narrow interval, the value's own three digits would round every reason to 0.
        ten_widths = 10 * (self.answer.high - self.answer.low)
        return signed(share, max(widest, min(abs(self.answer.value), ten_widths)))


class ChancesCard(AnswerCard[ChoiceAnswer]):
    """A decision, with the chance of each level."""

    @property
    def chances(self) -> list[tuple[str, float]]:
        """Each level's title and chance."""
        titles = self.target.distinct_titles.values()
        chances = list(zip(titles, self.answer.probabilities.values(), strict=True))
        if len(chances) <= MOST_LEVELS_LISTED:
            return chances
        return [(title, chance) for title, chance in chances if chance > LEAST_CHANCE_LISTED]

    @property
    def plausible(self) -> list[str]:
        """The plausible levels' titles."""
        return notes.titles(self.target, self.answer.plausible)

    @property
    def explained(self) -> str | bool:
        """The level whose chance the reasons are for: the likeliest, or of two the decided one."""
        decision = self.answer.decision
        is_one_of_two = len(self.target.options) == 2
        return decision if decision is not None and is_one_of_two else self.answer.value

    @property
    def typical(self) -> float:
        """A typical case's chance of the explained level."""
        chance = self.answer.probabilities[level_name(self.explained)]
        return chance - sum(self._contributions.values())

    @property
    def _sign(self) -> int:
        # What raises one of two chances lowers the other as much.
        return 1 if self.explained == self.answer.value else -1

    def _word_contribution(self, share: float, widest: float) -> str:
        points = 100 * share
        noun = "point" if round(abs(points)) == 1 else "points"
        return f"{signed(points, 100)} {noun}"


CARDS: dict[str, type[AnswerCard[Any]]] = {"interval": IntervalCard, "chances": ChancesCard}


def cards(served: Served, case: Mapping[str, Any], answer: Answer) -> list[AnswerCard[Any]]:
    """Return a card for each answered target."""
    spec = served.bundle.spec
    bands = served.book.policy.bands
    skipped = skipped_inputs(served.book.spec, case)
    return [
        CARDS[given.widget](spec, case, target, given, bands.get(target.key, []), skipped)
        for target in map(served.in_todays_words, spec.targets)
        if (given := answer.targets.get(target.key))
    ]


def sliders(bundle: Bundle, typed: Mapping[str, str]) -> dict[str, Slider]:
    """Return a slider over each range that the model has seen, by key, set to what was typed."""
    numbers = {key: plain(number) for key, text in typed.items() for number in readings(text)}
    return {
        key: Slider(low, high, (high - low) / SLIDER_STEPS, numbers.get(key, ""))
        for key, (low, high) in bundle.seen_spans().items()
        if low < high
        and key in bundle.spec.entered
        and bundle.spec.entered[key].control.takes_a_number
    }
