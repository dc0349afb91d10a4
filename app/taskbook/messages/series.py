"""Why a series has no forecast, what was left out of it, and why a filter is proposed."""

from uuid import UUID

from taskbook.messages.base import Message, counted

_BECAUSE = {
    "none": "so a filter would only blur the readings",
    "wavelet": "and there are jumps, which a wavelet filter keeps sharp",
    "fourier": "and the readings repeat with the season",
    "simple": "so every recent reading deserves equal say",
    "weighted": "so newer readings should count for somewhat more",
    "exponential": "so light smoothing that follows the newest will do",
}


class FilterReason(Message):
    code = "filter_reason"

    filter: str
    noise_share: float | None

    def __str__(self) -> str:
        if self.noise_share is None:
            return "There are too few readings, or too little change, to tell noise by."
        return f"Noise is about {self.noise_share:.0%} of the variance, {_BECAUSE[self.filter]}."


def _quoted(names: list[str]) -> str:
    return " or ".join(f'"{name}"' for name in names)


class NoDates(Message):
    code = "series_has_no_dates"
    wording = (
        "The readings came from a file with no dates, so they cannot be put in order of time. "
        "An admin can add a date field under Design and import the file again with its dates, "
        "or import that file as a new book."
    )


class UndatedReadings(Message):
    code = "undated_readings"

    count: int

    def __str__(self) -> str:
        return (
            f"Left out for having no date: {counted(self.count, 'imported reading')}. "
            "A reading counts again once its record is given a date."
        )


class StrayDates(Message):
    code = "stray_dates"

    count: int

    def __str__(self) -> str:
        readings = counted(self.count, "reading")
        return (
            f"Left out for a date far from the rest of its series: {readings}. "
            "If a year is mistyped, an admin can correct the record. If readings have begun again "
            "after a long pause, they count once they fill a window."
        )


class DoubledSteps(Message):
    code = "doubled_steps"

    count: int

    def __str__(self) -> str:
        readings = counted(self.count, "reading")
        return (
            f"Averaged with another in the same step, though most steps have just one: {readings}. "
            "If a date or its year is mistyped, an admin can correct the record. "
            "Otherwise they can say that such readings are repeats."
        )


class StrayDate(Message):
    """One that `StrayDates` or `DoubledSteps` counts. It is for people who may read records."""

    code = "stray_date"

    subject: str
    day: str
    record: UUID

    def __str__(self) -> str:
        of_subject = f' of "{self.subject}"' if self.subject else ""
        return f"The reading{of_subject} dated {self.day}"


class SeriesAveraged(Message):
    code = "series_averaged"

    fields: list[str]

    def __str__(self) -> str:
        return (
            f"Readings that share a step differ in {_quoted(self.fields)}, so they may be several "
            "series, whose average would suit none. An admin must say which field names the "
            "series, or that such readings are repeats."
        )


class SeriesMixed(Message):
    code = "series_mixed"

    fields: list[str]

    def __str__(self) -> str:
        return (
            f"The readings jump between levels that follow {_quoted(self.fields)}, so they may be "
            "several series. An admin can say which field names the series, or that none does."
        )


class NotTrained(Message):
    code = "series_not_trained"
    wording = "No model is trained for these settings."


class OtherModelServes(Message):
    """The serving model is not for today's settings. `waiting` is a run that is, if any."""

    code = "other_model_serves"

    serving: int
    is_pinned: bool
    waiting: int | None
    to_serve: int = 0  # The id of the run that mends it.

    def __str__(self) -> str:
        state = "is pinned" if self.is_pinned else "serves"
        way_out = f"serve run {self.waiting}, which was" if self.waiting else "unpin it, and train"
        return (
            f"Run {self.serving} {state}, and was not trained to forecast with these settings. "
            f"An admin can {way_out}."
        )


class TooFewReadings(Message):
    code = "too_few_readings"

    window: int
    step: str

    def __str__(self) -> str:
        return (
            f"A forecast needs readings that span {counted(self.window, self.step)}, with one in "
            f"over half of the latest {self.window}. Wait for more, or shorten the window."
        )


class OneScaleForAll(Message):
    code = "one_scale_for_all"
    wording = (
        "This model gives every series the same width of interval. "
        "The next one that is trained will give each its own."
    )


class NeverChanged(Message):
    code = "series_never_changed"
    wording = (
        "Every reading so far is the same, so the forecast repeats it. "
        "There is no interval until a reading differs, as nothing shows how far it might move."
    )
