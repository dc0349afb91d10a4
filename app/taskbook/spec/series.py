"""How a book of readings over time is forecast, and the spec that its windows have."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from taskbook.spec.book import MAX_PARAMETERS, MAX_TARGETS, Spec
from taskbook.spec.fields import Choice, Declared, Number, Parameter
from taskbook.spec.text import Name

Step = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
SEASON = "season of the window"


class Series(Declared):
    parameter: Name
    step: Step
    ahead: Annotated[int, Field(ge=1, le=MAX_TARGETS)] = 1
    period: Annotated[int, Field(ge=1, le=100)] = 1  # Steps in a season; 1 for none.
    window: Annotated[int, Field(ge=2, le=101)] = 4
    overlap: bool = True
    filter: Literal["none", "simple", "weighted", "exponential", "fourier", "wavelet"] = "none"

    @model_validator(mode="after")
    def _window_holds_a_season(self) -> Self:
        if self.window < self.period:
            raise ValueError("The window must be at least one season long")
        return self

    @property
    def target(self) -> str:
        """The key of the target whose facts are the later readings."""
        return f"{self.parameter[:190]} ahead"

    def reading(self, spec: Spec) -> Number | None:
        """Return the parameter that is forecast, if the book still suits this series."""
        field = spec.entered.get(self.parameter)
        return field if isinstance(field, Number) and spec.targets[0].key == self.target else None

    def target_for(self, reading: Number) -> Number:
        return Number(key=self.target, min=reading.min, max=reading.max, unit=reading.unit)

    def nominal(self, spec: Spec) -> Sequence[Parameter]:
        return [one for one in spec.parameters if not isinstance(one, Number)][
            : MAX_PARAMETERS - 102
        ]

    def of_windows(self, spec: Spec, reading: Number) -> Spec:
        """Inputs are the window's readings less its last, so that a trend carries over.

        Targets are the readings that follow, the furthest first, less their naive forecast.
        """
        span = min(reading.max - reading.min, 1e15)

        def change(key: str) -> Number:
            return Number(key=key, min=-span, max=span, unit=reading.unit)

        lags = range(self.window - 1, -1 if self.filter != "none" else 0, -1)
        season: dict[str, Any] = {
            "key": SEASON,
            "levels": list(map(str, range(1, self.period + 1))),
        }
        parameters = [
            *(change(f"{self.step} −{lag}") for lag in lags),
            *[Choice(**season)] * (self.period > 1),
            *(one.model_copy(update={"shown_if": None}) for one in self.nominal(spec)),
        ]
        nearer = (change(f"{self.step} +{steps}") for steps in range(self.ahead - 1, 0, -1))
        return Spec(parameters=parameters, targets=[change(self.target), *nearer])
