"""What was assumed or left out in reading a spreadsheet. An import keeps these for its report."""

from typing import Literal

from taskbook.messages.base import Message, counted

RULES = {
    "below": "a result below a limit counts as half of the limit",
    "above": "a result above a limit counts as the limit",
    "undetected": "what was not detected, or only in traces, counts as zero",
    "time": "times and durations are numbers",
}

# Why a column of numbers or words is not proposed as an input.
Reason = Literal[
    "subject",
    "reference",
    "identifier",
    "row_numbers",
    "counter",
    "personal",
    "bookkeeping",
    "free_text",
]
REASONS: dict[Reason, str] = {
    "subject": "read as the subject, which may have many records.",
    "reference": "read as the reference. A later row with the same one updates the record.",
    "identifier": "kept as text. A book has only one subject and one reference.",
    "row_numbers": (
        "kept as text, as it only counts the rows. If later files never use a number again, "
        "make it the reference."
    ),
    "counter": "kept as text, as it runs 1, 2, 3 like row numbers. A measure can be an input.",
    "personal": "people's names and contacts are kept as text, and are not inputs.",
    "bookkeeping": "a survey tool's bookkeeping is kept as text, and is not an input.",
    "free_text": "kept as free text, which is not an input.",
}


class SpellingsMerged(Message):
    code = "spellings_merged"
    wording = '"{column}": case and spacing are ignored, so {examples}.'

    column: str
    examples: list[tuple[str, str]]  # A spelling, and the level that it is read as.

    def __str__(self) -> str:
        examples = ", ".join(f'"{spelling}" as "{level}"' for spelling, level in self.examples)
        return self.wording.format(column=self.column, examples=examples)


class WordReadAsGap(Message):
    code = "word_read_as_gap"
    wording = '"{column}": "{word}" is read as no value{rows}.'

    column: str
    word: str
    rows: int | None = None  # None in older reports.

    def __str__(self) -> str:
        rows = f", in {counted(self.rows, 'row')}" if self.rows else ""
        return self.wording.format(column=self.column, word=self.word, rows=rows)


class WordKeptAsLevel(Message):
    code = "word_kept_as_level"
    wording = '"{column}": "{word}" stays a level. If it means no value, say so (--missing).'

    column: str
    word: str


class CodeReadAsGap(Message):
    code = "code_read_as_gap"
    wording = (
        '"{column}": {number} is taken for a code that means no value, in {rows}. '
        'If it is a true value, say that only empty cells are gaps (--missing "").'
    )

    column: str
    number: str
    rows: int

    def __str__(self) -> str:
        return self.wording.format(**dict(self) | {"rows": counted(self.rows, "row")})


class LevelsMatched(SpellingsMerged):
    code = "levels_matched"
    wording = '"{column}": a level may be written in another way, so it reads {examples}.'


class LevelsOrdered(Message):
    code = "levels_ordered"
    wording = '"{column}": the levels are in the order {levels}.'

    column: str
    levels: list[str]

    def __str__(self) -> str:
        return self.wording.format(column=self.column, levels=", ".join(self.levels))


class OrderLost(Message):
    code = "order_lost"
    wording = '"{column}" has a new level whose place is not known, so it is no longer in order.'

    column: str


class ZerosRestored(Message):
    code = "zeros_restored"
    wording = '"{column}": earlier files had leading zeros, so "{text}" is read as "{padded}".'

    column: str
    text: str
    padded: str


class NumbersByRule(Message):
    code = "numbers_by_rule"
    wording = '"{column}": {rule}, so "{text}" is read as {number} ({rows}).'

    column: str
    rule: Literal["below", "above", "undetected", "time"]
    rows: int
    text: str  # An example.
    number: float
    unit: str

    def __str__(self) -> str:
        way_out = " If it means no value, say so (--missing)." if self.rule == "undetected" else ""
        return (self.wording + way_out).format(
            column=self.column,
            rule=RULES[self.rule],
            text=self.text,
            number=f"{self.number:g} {self.unit}".strip(),
            rows=counted(self.rows, "row"),
        )


class UnitsConverted(Message):
    code = "units_converted"
    wording = '"{column}": values in {units} are converted to {to}.'

    column: str
    units: list[str]
    to: str

    def __str__(self) -> str:
        return self.wording.format(column=self.column, units=", ".join(self.units), to=self.to)


class PercentsRead(Message):
    code = "percents_read"
    wording = '"{column}" has no unit in the book, where "{text}" is read as {number:g}.'

    column: str
    text: str
    number: float


class SharesLookSmall(Message):
    code = "shares_look_small"
    wording = (
        '"{column}" is in per cent, but has no number above 1 here. '
        "0.5 is read as half of one per cent: write 50 or 50% for a half."
    )

    column: str


class DecimalMarkAssumed(Message):
    code = "decimal_mark_assumed"
    wording = '"{column}": the file does not show its decimal mark. "{text}" is read as {number:g}.'

    column: str
    text: str
    number: float


class DateAssumed(Message):
    code = "date_assumed"
    wording = '"{column}": the file does not show the {unknown}. "{text}" is read as {date}.'

    column: str
    unknown: Literal["order", "century"]
    text: str
    date: str  # ISO.

    def __str__(self) -> str:
        unknown = "order of day and month" if self.unknown == "order" else "century"
        return self.wording.format(**dict(self) | {"unknown": unknown})


class ColumnsNotInputs(Message):
    code = "columns_not_inputs"
    wording = "{columns}: {reason}"

    columns: list[str]
    reason: Reason

    def __str__(self) -> str:
        columns = ", ".join(f'"{name}"' for name in self.columns)
        return self.wording.format(columns=columns, reason=REASONS[self.reason])


class PhotosNotRead(Message):
    code = "photos_not_read"
    wording = (
        '"{column}" names photos that did not come with the sheet, and are not stored. '
        "To bring them, put the sheet and its pictures in one ZIP, and import that."
    )

    column: str


class ColumnPassedOver(Message):
    code = "column_passed_over"
    wording = '"{column}" is not read, as the book has no field for it.'

    column: str
