"""Guesses each column's kind: first from its values, then by the rules for what is no input."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from taskbook.messages.sheets import Reason
from taskbook.sheets import names, own_export, ranges, several, surveys
from taskbook.sheets.clues import MOST_BANDS, ColumnClues
from taskbook.sheets.limits import MAX_GUESSED_LEVELS
from taskbook.sheets.reading import Reading
from taskbook.sheets.surveys import SurveyTool
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec.words import terms

ONLY_ONE_IN_A_BOOK = ("subject", "reference")
MEASURED = ("number", "choice", "boolean", "multi")
# Words that never repeat in this many rows are names, not levels.
ROWS_TO_TELL_NAMES = 30
UNEDITED_SHARE = 0.8
MAX_LISTS_JUDGED = 5000
# Texts are remarks if each is in fewer rows than this, and has more terms than two words have.
ROWS_OF_A_REMARK = 5
TERMS_OF_A_NAME = 3


@dataclass(frozen=True)
class Guess:
    """A column's kind, and why it is not that of its values, if it is not."""

    kind: str
    of_values: str  # The kind that it has as a target.
    reason: Reason | None = None
    is_prose: bool = False

    @property
    def as_input(self) -> str:
        """The kind that it has if the user makes it an input."""
        return "note" if self.is_prose else self.of_values


@dataclass(frozen=True)
class Column:
    """What a rule may go by."""

    clues: ColumnClues
    kind: str  # Of its values.
    tool: SurveyTool | None

    def is_id(self, pattern: re.Pattern[str]) -> bool:
        """Return True if it is named so, and holds words or digits rather than a measure."""
        could_be = self.kind == "choice" or self.clues.holds_only_digits()
        return could_be and self.clues.is_named(pattern)

    def is_unique_id(self, pattern: re.Pattern[str]) -> bool:
        return self.is_id(pattern) and self.clues.never_repeats()


def _is_bookkeeping(column: Column) -> bool:
    return column.tool is not None and column.tool.keeps(column.clues.column.name)


def _is_patient(column: Column) -> bool:
    first_names = [first.name for first in column.clues.reading.table.columns[:2]]
    is_redcaps = column.tool and column.clues.column.name == surveys.subject_of(first_names)
    return bool(is_redcaps) or column.is_id(names.MAIN_SUBJECT)


def _is_named_reference(column: Column) -> bool:
    is_named = column.is_unique_id(names.REFERENCE) or column.is_unique_id(names.ROW_NAME)
    return is_named and not _is_bookkeeping(column)


def _is_other_id(column: Column) -> bool:
    """Return True for an id that may come back, and so could not stand for one row."""
    if column.is_id(names.NUMBERING):
        return not column.clues.never_repeats()
    return column.is_id(names.OTHER_ID) or column.is_id(names.REFERENCE)


def _is_submission_id(column: Column) -> bool:
    is_named = column.tool is not None and column.tool.names_rows_by(column.clues.column.name)
    return is_named and column.clues.never_repeats()


def _is_row_number(column: Column) -> bool:
    """Return True for a count that may start again in the next file, and so names no row."""
    clues = column.clues
    if column.is_unique_id(names.ROW_NUMBER) and clues.holds_only_digits():
        return True
    return clues.is_named(names.BARE_ROW) and clues.counts_from_one()


def _is_counter(column: Column) -> bool:
    clues = column.clues
    is_named = clues.is_named(names.STEPPED) or clues.is_named(names.NUMBERING)
    return not is_named and clues.counts_the_rows()


def _is_one_of_many_subjects(column: Column) -> bool:
    """Return True for plots or farms that are each in one row here, but will be seen again."""
    clues = column.clues
    is_code = clues.holds_only_digits() or clues.holds_serial_numbers()
    return column.is_unique_id(names.BARE_SUBJECT) and is_code


def _is_serial(column: Column) -> bool:
    clues = column.clues
    if column.is_unique_id(names.NUMBERING):
        return True
    could_be = column.kind == "choice" and not clues.is_named(names.GROUP)
    return could_be and clues.holds_serial_numbers()


def _is_jotted(column: Column) -> bool:
    """Return True for words beside a few rows, in a column that the header leaves unnamed."""
    clues = column.clues
    is_unnamed = bool(clues.reading.table.header_row) and clues.is_named(names.UNNAMED)
    rows = len(clues.column.cells)
    if column.kind != "choice" or not is_unnamed or clues.filled_rows == rows:
        return False
    return 2 * clues.filled_rows <= rows or clues.never_repeats()


def _is_free_text(column: Column) -> bool:
    clues = column.clues
    if column.kind != "choice":
        return False
    are_names = clues.never_repeats() and clues.filled_rows >= ROWS_TO_TELL_NAMES
    return len(clues.texts) > MAX_GUESSED_LEVELS or clues.holds_prose() or are_names


def _is_prose(column: Column, reason: Reason | None) -> bool:
    """Return True if a model would learn more from its words than from its texts as levels."""
    if column.kind != "choice":
        return False
    texts = column.clues.texts
    if reason == "free_text" or len(texts) > MAX_GUESSED_LEVELS:
        return True
    # Short remarks, or those without spaces, can pass for levels.
    seldom_repeat = len(texts) * ROWS_OF_A_REMARK > column.clues.filled_rows >= ROWS_TO_TELL_NAMES
    return seldom_repeat and sum(len(terms(text)) for text in texts) > TERMS_OF_A_NAME * len(texts)


# The first rule that holds gives the kind. Of two subjects or references, the earlier rule's wins.
RULES: tuple[tuple[Callable[[Column], bool], str, Reason], ...] = (
    (_is_patient, "subject", "subject"),
    (_is_named_reference, "reference", "reference"),
    (_is_submission_id, "reference", "reference"),
    (_is_bookkeeping, "note", "bookkeeping"),
    (lambda column: column.clues.is_named(names.REMARKS), "note", "free_text"),
    (lambda column: column.clues.holds_contacts(), "note", "personal"),
    (lambda column: column.is_id(names.SUBJECT), "subject", "subject"),
    (_is_one_of_many_subjects, "subject", "subject"),
    (_is_row_number, "note", "row_numbers"),
    (_is_counter, "note", "counter"),
    (lambda column: column.clues.holds_peoples_names(), "note", "personal"),
    (_is_other_id, "subject", "subject"),
    (_is_serial, "reference", "reference"),
    (_is_jotted, "note", "free_text"),
    (_is_free_text, "note", "free_text"),
)


def guess(
    table: Table,
    targets: Collection[str] = (),
    chosen: Mapping[str, str] | None = None,
    ranges_of: Collection[str] = (),
) -> dict[str, Guess]:
    """Return a guess for each column, by name. The kinds that the user has `chosen` stand.

    A column is skipped if it holds the low or high of one of `targets` or `ranges_of`.
    """
    chosen = chosen or {}
    added = own_export.added_columns(table)
    ends = [end for name in (*targets, *ranges_of) for end in ranges.find(table, name) or ()]
    skipped = {column.name for column in (*ends, *added.values())}
    tool = surveys.tool_of([column.name for column in table.columns if column.name not in skipped])

    guesses = {}
    precedence = {}
    for column in table.columns:
        name = column.name
        if name in skipped and name not in chosen:
            guesses[name] = Guess("skip", "skip")
            continue
        clues = ColumnClues(Reading(table, column, name, name in targets, is_exported=bool(added)))
        kind = _kind_of_exported(clues) if added else _kind_of_values(clues)
        if kind == "choice" and name not in targets and _lists_levels(clues, tool, bool(added)):
            kind = "multi"
        if table.has_pictures_for(name):
            kind = "photo"
        if name in chosen or name in targets:
            guesses[name] = Guess(chosen.get(name, kind), kind)
            precedence[name] = -1
        else:
            precedence[name], guesses[name] = _by_rules(Column(clues, kind, tool), added)
    return _with_an_input(_with_one_of_each(guesses, precedence), table, targets)


def _kind_of_values(clues: ColumnClues) -> str:
    if clues.holds_nothing():
        return "note"
    if clues.holds_quantities():
        is_target = clues.reading.is_target
        is_coded = clues.holds_zeros_and_ones() or (is_target and clues.holds_class_codes())
        return "choice" if is_coded else "number"
    tests = {
        "date": clues.holds_dates,
        "boolean": clues.holds_flags,
        "point": clues.holds_places,
        "photo": clues.holds_photos,
    }
    return next((kind for kind, holds in tests.items() if holds()), "choice")


def _lists_levels(clues: ColumnClues, tool: SurveyTool | None, is_exported: bool) -> bool:
    """Return True for a multi-select. Our own export must give every value back as it is."""
    if is_exported or clues.is_named(names.REMARKS) or len(clues.texts) > MAX_LISTS_JUDGED:
        return False
    return several.are_lists(clues.values, by_spaces=tool in surveys.ODK_TOOLS)


def _kind_of_exported(clues: ColumnClues) -> str:
    """Return a kind that gives every value back as it is. An export writes each kind one way."""
    kind = _kind_of_values(clues)
    has_marks = len(clues.values) < len(clues.texts) <= MOST_BANDS
    changes_values = {
        "number": has_marks or not clues.holds_only_bare_numbers(),
        "boolean": not set(clues.texts) <= {"TRUE", "FALSE"},
        "photo": True,
    }
    if changes_values.get(kind):
        kind = "choice"
    return "note" if kind == "choice" and clues.holds_several_lines() else kind


def _by_rules(column: Column, added: Mapping[str, SheetColumn]) -> tuple[int, Guess]:
    """Return the position of the rule that decides, and its guess.

    An export says itself which of its columns are the subject and the reference.
    """
    kind = column.kind
    stated = {kind: added.get(f"record_{kind}") for kind in ONLY_ONE_IN_A_BOOK}
    for stated_kind, stating in stated.items():
        if stating and column.clues.texts and _same_texts(stating, column.clues.column):
            return 0, Guess(stated_kind, kind)
    if kind not in MEASURED:
        return 0, Guess(kind, kind)
    for position, (holds, ruled_kind, reason) in enumerate(RULES):
        if holds(column):
            if stated.get(ruled_kind):
                return position, Guess("note", kind, "identifier")
            return position, Guess(ruled_kind, kind, reason, _is_prose(column, reason))
    return 0, Guess(kind, kind, is_prose=_is_prose(column, None))


def _with_an_input(
    guesses: dict[str, Guess], table: Table, targets: Collection[str]
) -> dict[str, Guess]:
    """Take 1, 2, 3 for a quantity after all, if a book would have nothing else to learn from."""
    measured = [name for name, guess in guesses.items() if guess.kind in MEASURED]
    if len(measured) > max(1, len(targets)) or any(map(table.has_pictures_for, guesses)):
        return guesses
    return {
        name: Guess(guess.of_values, guess.of_values) if guess.reason == "counter" else guess
        for name, guess in guesses.items()
    }


def _same_texts(stating: SheetColumn, column: SheetColumn) -> bool:
    """Return True if the columns agree in most rows that fill the first. Some may be edited."""
    pairs = [
        (stating.distinct[stated], column.distinct[cell])
        for stated, cell in zip(stating.cells, column.cells, strict=True)
        if stating.distinct[stated]
    ]
    return sum(stated == text for stated, text in pairs) > UNEDITED_SHARE * len(pairs)


def _with_one_of_each(guesses: dict[str, Guess], precedence: Mapping[str, int]) -> dict[str, Guess]:
    """Make notes of all subjects and references but the best, unless the user chose them."""
    for kind in ONLY_ONE_IN_A_BOOK:
        rivals = [name for name, guess in guesses.items() if guess.kind == kind]
        for name in sorted(rivals, key=precedence.__getitem__)[1:]:
            if precedence[name] >= 0:
                guesses[name] = Guess("note", guesses[name].of_values, "identifier")
    return guesses
