"""What the check of a book's data remarks on."""

from taskbook.messages.base import Message


class ColumnIsConstant(Message):
    code = "column_is_constant"
    wording = "It never varies."


class CommonestLevelsShown(Message):
    code = "commonest_levels_shown"
    wording = "The commonest {shown} of {levels} levels."

    shown: int
    levels: int


class LevelsUnbalanced(Message):
    code = "levels_unbalanced"
    wording = 'Unbalanced: "{rarest}" has {records:,} records.'

    rarest: str
    records: int


class TypicalValue(Message):
    """A median, or the commonest level with its `share` of the records."""

    code = "typical_value"

    value: str
    share: float | None = None

    def __str__(self) -> str:
        return self.value if self.share is None else f"{self.value} ({self.share:.0%})"


class TerminalDiffers(Message):
    code = "terminal_differs"
    wording = "{name}: {parameter} is typically {here}; elsewhere {elsewhere}."

    terminal: int
    name: str
    parameter: str
    here: TypicalValue
    elsewhere: TypicalValue


class DatesSpan(Message):
    code = "dates_span"
    wording = "From {first} to {last}."

    first: str
    last: str


class WordsRepeated(Message):
    code = "words_repeated"
    wording = "Words and pairs of words that a model can learn from: {terms:,}."

    terms: int


class DifferentPhotos(Message):
    code = "different_photos"
    wording = "Different pictures: {photos:,}."

    photos: int
