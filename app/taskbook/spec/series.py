"""How a book of readings over time is forecast, and the spec that its windows have."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import model_validator

from taskbook.spec.book import MAX_PARAMETERS, MAX_TARGETS, Spec
from taskbook.spec.declaration import Declaration
from taskbook.spec.fields.base import EncodableField, Field
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.families import LevelsField
from taskbook.spec.fields.number import Number
from taskbook.spec.levels import Level
from taskbook.spec.targets import NumberTarget
from taskbook.spec.text import Name

Step = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
SEASON = "season of the window"
LONGEST_WINDOW = 101
MOST_NAMING_FIELDS = 10
# The unit of all that a series' model reads and answers, as each series has a scale of its own.
SCALED_UNIT = "× a series' usual change"


class Series(Declaration):
    """Forecast `parameter` for `ahead` steps, from a `window` of its latest readings."""

    parameter: Name
    step: Step
    ahead: Annotated[int, pydantic.Field(ge=1, le=MAX_TARGETS)] = 1
    period: Annotated[int, pydantic.Field(ge=1, le=100)] = 1  # Steps in a season; 1 for none.
    window: Annotated[int, pydantic.Field(ge=2, le=LONGEST_WINDOW)] = 4
    overlap: bool = True
    filter: Literal["none", "simple", "weighted", "exponential", "fourier", "wavelet"] = "none"
    # The fields that name a series, besides the subject and any that are recognised.
    named_by: list[Name] = pydantic.Field(
        default=[], max_length=MOST_NAMING_FIELDS, exclude_if=lambda keys: not keys
    )
    # No other field names one, so readings that still share a step are repeats of each other.
    average: bool = pydantic.Field(default=False, exclude_if=lambda is_set: not is_set)

    @model_validator(mode="after")
    def _window_holds_a_season(self) -> Self:
        if self.window < self.period:
            raise ValueError("The window must be at least one season long")
        return self

    @property
    def target(self) -> str:
        """The key of the target whose facts are the later readings."""
        return f"{self.parameter[:190]} ahead"

    @property
    def largest_lag(self) -> float:
        """The limit of a window's scaled readings. It leaves room for a steady trend."""
        return 20.0 + 2 * self.window

    @property
    def largest_step(self) -> float:
        """The limit of a scaled target, so that a jump in a quiet series cannot bend the model."""
        return 10.0 + self.ahead

    def has_windows_like(self, other: "Series | None") -> bool:
        """Return True if a model for the other settings suits these, whatever names the series."""
        naming = {"named_by", "average"}
        return other is not None and other.model_dump(exclude=naming) == self.model_dump(
            exclude=naming
        )

    def reading(self, spec: Spec) -> Number | None:
        """Return the parameter that is forecast, if the book still suits this series."""
        if spec.targets[0].key != self.target:
            return None
        return forecastable(spec).get(self.parameter)

    def target_for(self, reading: Number) -> NumberTarget:
        """Return the target that a book gains when it is set up as this series."""
        return NumberTarget(key=self.target, min=reading.min, max=reading.max, unit=reading.unit)

    def nominal(self, spec: Spec) -> list[LevelsField]:
        """Return the parameters with levels, which each window takes from its last record."""
        room = MAX_PARAMETERS - LONGEST_WINDOW - 1  # One place is the season's.
        return [field for field in spec.parameters if isinstance(field, LevelsField)][:room]

    def nameable(self, spec: Spec) -> dict[str, Field]:
        """Return the fields that could name a series, by key. The subject always does."""
        taken = (spec.subject_field, spec.date_field, spec.reference_field)
        return {
            key: field
            for key, field in spec.entered.items()
            if key != self.parameter and field not in taken
        }

    def of_windows(self, spec: Spec) -> Spec:
        """Return the spec that the model is trained on.

        Its parameters are a window's readings less the last, so that a trend carries over. Its
        targets are the readings that follow, the furthest first, less their naive forecast.
        Both are divided by the series' scale at the window's end.
        """
        # Unfiltered, the last reading less itself is always 0.
        nearest_lag = 1 if self.filter == "none" else 0
        parameters: list[EncodableField] = [
            Number(
                key=f"{self.step} −{lag}",
                min=-self.largest_lag,
                max=self.largest_lag,
                unit=SCALED_UNIT,
            )
            for lag in reversed(range(nearest_lag, self.window))
        ]
        if self.period > 1:
            places = [Level(key=str(place)) for place in range(1, self.period + 1)]
            parameters.append(Choice(key=SEASON, levels=places))
        parameters += [field.model_copy(update={"shown_if": None}) for field in self.nominal(spec)]

        nearer = [f"{self.step} +{steps}" for steps in reversed(range(1, self.ahead))]
        targets = [
            NumberTarget(key=key, min=-self.largest_step, max=self.largest_step, unit=SCALED_UNIT)
            for key in (self.target, *nearer)
        ]
        return Spec(parameters=parameters, targets=[*targets])


def forecastable(spec: Spec) -> dict[str, Number]:
    """Return the parameters that a series could forecast, by key."""
    return {field.key: field for field in spec.parameters if isinstance(field, Number)}
