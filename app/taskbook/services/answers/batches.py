"""Answering every row of a spreadsheet."""

from collections.abc import Iterator
from typing import Any

from taskbook.db import Database, incidental
from taskbook.model.answer import Answer
from taskbook.model.cases import applicable
from taskbook.model.target_answers import ChoiceAnswer, NumberAnswer
from taskbook.services.answers import log
from taskbook.services.answers.log import AnsweredCase
from taskbook.services.answers.table_photos import Reader, TablePhotos
from taskbook.services.runs import photo_reading
from taskbook.services.runs.serving import Served
from taskbook.sheets import remembered, rows
from taskbook.sheets.echo import Echo
from taskbook.sheets.inference import ColumnChoices
from taskbook.sheets.table import Table
from taskbook.sheets.writing import OutputRow, Style
from taskbook.spec import Field

ROWS_A_TRANSACTION = 2000
# Reasons take longer, and their reader should not wait long for the next line.
EXPLAINED_A_TRANSACTION = 256
PHOTOS_A_TRANSACTION = 16
BATCH_GROWTH = 4
LONGEST_NAME = 200
# A choice's. They come last, as programs may find the other columns by their place.
DECISION_COLUMNS = ("decision", "plausible", "note")


class CaseTable:
    """A table of cases for the serving model. A bad file is refused at once, before any row.

    Its rows are answered and logged as they are read, so read them once.
    """

    def __init__(
        self,
        db: Database,
        served: Served,
        table: Table,
        read_photos: Reader = photo_reading.read_now,
    ) -> None:
        self._db = db
        self._served = served
        self._table = table
        spec = served.bundle.spec
        retired = spec.entered.keys() - served.book.spec.entered.keys()
        self._chosen = remembered.with_mapped(
            ColumnChoices(), served.book.reading, table, spec.parameters
        )
        skippable = served.book.spec.skippable_inputs
        self._cases = rows.cases(table, spec, retired | skippable, self._chosen)
        self.photos = TablePhotos(db, served, self._cases, table.album, read_photos)

    def explained(self) -> Iterator[tuple[Answer, dict[str, str]]]:
        """Yield each row's answer with its reasons, and the row's cells that are not inputs."""
        spec = self._served.bundle.spec
        matched = rows.match(self._table, spec.parameters, self._chosen)
        # A picture's name is no input, and is often all that tells its row from another.
        input_names = {matched[key].name for key in matched if not spec.entered[key].names_a_file}
        others = [column for column in self._table.columns if column.name not in input_names]
        for row, answer in enumerate(self._answers(explain=True)):
            yield answer, {column.name: column.distinct[column.cells[row]] for column in others}

    def with_answers(self) -> tuple[Iterator[OutputRow], Style]:
        """Return the user's own rows with the answers beside them, and how to write them."""
        echo = Echo(self._table)
        answers = self._answers(explain=False)
        names = [*self._answer_names(), "warnings", *self._decision_names()]
        added = (
            [*self._answer_cells(answer), _warnings(self._served, answer), *_decision_cells(answer)]
            for answer in answers
        )
        return echo.with_columns(names, added), echo.style

    def _answers(self, explain: bool) -> Iterator[Answer]:
        spec = self._served.book.spec
        references = self._names(spec.reference_field, "reference")
        subjects = self._names(spec.subject_field, "subject")
        most_rows = EXPLAINED_A_TRANSACTION if explain else ROWS_A_TRANSACTION
        if self.photos.count:
            most_rows = PHOTOS_A_TRANSACTION
        for batch in _growing_batches(len(self._cases), most_rows):
            cases, lacking = zip(*map(self.photos.attach, self._cases[batch]), strict=True)
            answers = self._served.answer(cases, explain)
            for answer, warnings in zip(answers, lacking, strict=True):
                answer.warnings += warnings
            used = (applicable(self._served.bundle.spec, case) for case in cases)
            answered = list(map(AnsweredCase, used, answers, references[batch], subjects[batch]))
            with incidental(), self._db.write() as tx:
                log.add(tx, self._served.book, answered)
            yield from answers

    def _names(self, field: Field | None, kind: str) -> list[str | None]:
        """Return each row's reference or subject, from the book's field or a column so named."""
        field_keys = [field.key] if field else []
        column = self._table.column(*field_keys, kind, f"record_{kind}")
        if column is None:
            return [None] * len(self._cases)
        return [column.distinct[cell][:LONGEST_NAME] or None for cell in column.cells]

    def _answer_names(self) -> Iterator[str]:
        for head, _ in self._served.bundle.answered:
            key = head.target.key
            # A file may hold the true value under the target's own name.
            yield f"{key} (answer)" if self._table.column(key) else key
            yield from (f"{key} ({detail})" for detail in head.detail_names)
            if key in self._served.book.policy.bands:
                yield f"{key} (band)"

    def _decision_names(self) -> Iterator[str]:
        for head, _ in self._served.bundle.answered:
            if head.target.options:
                yield from (f"{head.target.key} ({part})" for part in DECISION_COLUMNS)

    def _answer_cells(self, answer: Answer) -> Iterator[Any]:
        for key, target_answer in answer.targets.items():
            yield target_answer.value
            yield from target_answer.detail_cells()
            if key in self._served.book.policy.bands:
                band = target_answer.band
                yield (band.name or band.advice) if band else None


def _growing_batches(count: int, most_rows: int) -> Iterator[slice]:
    """Yield slices that cover so many rows. The first has only one, to be answered at once."""
    start = 0
    size = 1
    while start < count:
        yield slice(start, start + size)
        start += size
        size = min(BATCH_GROWTH * size, most_rows)


def _warnings(served: Served, answer: Answer) -> str:
    provisional = ["The model is provisional."] if served.warns_provisional else []
    # A number has no column for its note.
    numbers = (given for given in answer.targets.values() if isinstance(given, NumberAnswer))
    notes = [given.note for given in numbers if given.note]
    return " ".join([*provisional, *map(str, answer.warnings), *notes])


def _decision_cells(answer: Answer) -> Iterator[Any]:
    for given in answer.targets.values():
        if isinstance(given, ChoiceAnswer):
            yield from (given.decision, " | ".join(given.plausible), given.note)
