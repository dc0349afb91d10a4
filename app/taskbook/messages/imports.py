"""What an import will do to a book, and what became of it."""

from uuid import UUID

from taskbook.messages.base import AnyMessage, Message, counted


def _rows(first: list[int], count: int) -> str:
    """Name some rows, of `count` in all.

    >>> _rows([4], 1), _rows([4, 7], 2), _rows([4, 7], 12)
    ('row 4', 'rows 4 and 7', 'rows 4, 7 and 10 more')
    """
    *others, last = [
        *map(str, first),
        *([f"{count - len(first):,} more"] if count > len(first) else []),
    ]
    return f"rows {', '.join(others)} and {last}" if others else f"row {last}"


def _earlier(file: str) -> str:
    return f'"{file}"' if file else "the records that were entered at terminals"


class RowsImported(Message):
    """What became of a file's rows. Each is counted once."""

    code = "rows_counted"

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    conflicts: int = 0
    waiting: int = 0  # Results that have no record yet.
    left_out: int = 0

    def __str__(self) -> str:
        counts = {
            "added": self.added,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "in conflict": self.conflicts,
            "waiting for a record": self.waiting,
            "left out": self.left_out,
        }
        listed = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
        return f"{counted(sum(counts.values()), 'row')}: {listed}."


class RowsLeftOut(Message):
    code = "rows_left_out"

    rows: list[int]
    count: int
    reason: AnyMessage  # That of the first.

    def __str__(self) -> str:
        if self.count == 1:
            return str(self.reason)
        return f"{self.reason} So it is with {_rows(self.rows[1:], self.count - 1)}."


class RecordWithdrawn(Message):
    code = "record_withdrawn"
    wording = "Row {row} is left out, as its record is withdrawn. Restore that to update it."

    row: int


class RecordErased(Message):
    code = "record_erased"
    wording = "Row {row} is left out, as its record has been erased."

    row: int


class ReferenceAmbiguous(Message):
    code = "reference_ambiguous"

    row: int
    count: int
    candidates: list[tuple[str, UUID]]  # The first few, each with its reference.

    def __str__(self) -> str:
        listed = ", ".join(f'"{reference}" (record {uuid})' for reference, uuid in self.candidates)
        return (
            f"Row {self.row} is left out, as its reference could mean {self.count:,} records: "
            f"{listed}. Give each its own."
        )


class ReferenceRepeated(Message):
    code = "reference_repeated"
    wording = "Row {row} is left out, as row {other_row} has its reference. Give it its own."

    row: int
    other_row: int


class SubjectHasNoOneRecord(Message):
    code = "subject_has_no_one_record"
    wording = (
        "Row {row} is left out, as its subject has {records:,} records. "
        "A result needs a reference, or a subject with just one record."
    )

    row: int
    records: int


class ReferencesShared(Message):
    code = "references_shared"

    rows: tuple[int, int]
    count: int  # Of the rows that repeat a reference.

    def __str__(self) -> str:
        more = f", as do {self.count - 1:,} more" if self.count > 1 else ""
        return (
            f"Row {self.rows[1]} repeats the reference of row {self.rows[0]}{more}. "
            "Each is a record, but a result cannot tell them apart."
        )


class RowHasNoResult(Message):
    code = "row_has_no_result"
    wording = "Row {row} is left out, as it has no result and names no record."

    row: int


class ResultDealtWith(Message):
    code = "result_dealt_with"
    wording = (
        "Row {row} is left out, as its result has been discarded or given to another record. "
        "To have it wait again, import the file as a new batch (--as new)."
    )

    row: int


class WaitingResultEdited(Message):
    code = "waiting_result_edited"
    wording = "Row {row} is left out, as its waiting result has been edited. See Late results."

    row: int


class BookStands(Message):
    code = "book_stands"

    rows: list[int]
    count: int

    def __str__(self) -> str:
        return (
            f"In {_rows(self.rows, self.count)} the file has a value that has since been corrected "
            "in the book. The correction stands."
        )


class VerdictsReopened(Message):
    code = "verdicts_reopened"

    records: int

    def __str__(self) -> str:
        return (
            f"Experts have judged {counted(self.records, 'record')} whose values change, and will "
            "be asked again. Undo brings their verdicts back."
        )


class WaitingResultsMet(Message):
    code = "waiting_results_met"

    results: int
    rows: list[int]  # The first of those whose own values they replace.
    count: int

    def __str__(self) -> str:
        met = f"The new records are given {counted(self.results, 'late result')} that came first."
        if not self.count:
            return met
        return f"{met} In {_rows(self.rows, self.count)} the file differs, and the result stands."


class MayBeCopy(Message):
    code = "may_be_copy"

    file: str
    alike: int
    rows: int

    def __str__(self) -> str:
        return (
            f"This file has about {self.alike:,} of the {self.rows:,} rows of "
            f"{_earlier(self.file)}. It could be an edited copy, or a new batch."
        )


class MayReuseReferences(Message):
    code = "may_reuse_references"
    wording = (
        "{rows:,} rows have references that the book knows, but other values throughout. "
        "It could be a corrected copy, or a new batch that uses the references again."
    )

    rows: int


class NumbersUsedAgain(Message):
    code = "numbers_used_again"
    wording = (
        "The file's references only count its rows, so rows are matched by their values. "
        "A result cannot tell records with one number apart."
    )


class TakenForCopy(Message):
    code = "taken_for_copy"

    file: str

    def __str__(self) -> str:
        return f"The file is taken for a copy of {_earlier(self.file)}."


class TakenForNewBatch(Message):
    code = "taken_for_new_batch"

    file: str

    def __str__(self) -> str:
        return f"The file is taken for a new batch, though a few rows are in {_earlier(self.file)}."


class TakenForResults(Message):
    code = "taken_for_results"
    wording = (
        "The file is taken for results, as it has few of the parameters. A row that names no "
        "record waits for one. To add such rows, import the file as a new batch (--as new)."
    )


class ExportDetailsNotRead(Message):
    code = "export_details_not_read"
    wording = (
        "The columns that the export added, such as record_status, change no record that is in the "
        "book. Change those on the record's page."
    )


class ColumnLeftOut(Message):
    code = "column_left_out"
    wording = 'The column "{column}" is left out, as it was before.'

    column: str


class ColumnMapped(Message):
    code = "column_mapped"
    wording = 'The column "{column}" is read as "{field}", as it was before.'

    column: str
    field: str


class ImportUndone(Message):
    code = "import_undone"

    withdrawn: int
    kept: int  # Records that a later file has too.
    reverted: int  # Records whose values were put back.
    results: int  # Facts on other records, and results that waited.

    def __str__(self) -> str:
        sentences = ["The import is undone."]
        if self.withdrawn:
            sentences.append(f"It withdrew {counted(self.withdrawn, 'record')}.")
        if self.reverted:
            sentences.append(f"It put back the values of {counted(self.reverted, 'record')}.")
        if self.results:
            sentences.append(f"It took back {counted(self.results, 'result')}.")
        if self.kept:
            sentences.append(f"It left {counted(self.kept, 'record')} that a later file has too.")
        return " ".join(sentences)


class ImportUnfinished(Message):
    code = "import_unfinished"
    wording = "It did not finish."


class UploadDiscarded(Message):
    code = "upload_discarded"
    wording = "It was not imported."


class ColumnMissing(Message):
    code = "column_missing"
    wording = 'The file has no column "{key}", so its records have a gap there.'

    key: str


class ColumnNotRead(Message):
    code = "column_not_read"
    wording = 'The column "{column}" is not read.'

    column: str


class FieldWidened(Message):
    code = "field_widened"
    wording = '"{key}" is widened to take the file: {takes}.'

    key: str
    takes: str  # How the wider field describes itself.


class RoleKept(Message):
    code = "role_kept"
    wording = (
        'The book exists already, so "{key}" keeps its role. '
        "Move it between the context and the parameters in the book's design."
    )

    key: str
