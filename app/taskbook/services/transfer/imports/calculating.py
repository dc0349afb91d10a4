"""Works out the calculated values that a file lacks, or that its edits have put out of date."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.books import form_files
from taskbook.sheets.odk.repeats import row_at
from taskbook.sheets.rows import CheckedRows
from taskbook.spec import Field, Spec, Values
from taskbook.spec.checking import read_correction
from taskbook.spec.expressions import parse, references
from taskbook.tables import Book, Record


def with_missing_columns(tx: Session, book: Book, rows: CheckedRows) -> CheckedRows:
    """Add each calculated column whose sources are all in the file. A sum of none is not zero."""
    spec = book.spec
    if not spec.calculates:
        return rows
    given = {key: column for key, column in rows.columns.items() if key in spec.entered}
    known = {*given, *rows.file_names}
    wanted = [
        field for field in spec.entered.values() if field.calculation and field.key not in known
    ]
    while ready := [field for field in wanted if _sources(spec, field) <= known]:
        known.update(field.key for field in ready)
        wanted = [field for field in wanted if field.key not in known]
    added: dict[str, list[Any]] = {
        key: [] for key in spec.entered if key in known - given.keys() - rows.file_names.keys()
    }
    lists = form_files.lists_of(tx, book, spec)
    for position in range(len(rows.numbers) if added else 0):
        values = spec.with_calculated(row_at(given, position), lists)
        for key, column in added.items():
            column.append(values.get(key))
    return replace(rows, columns=rows.columns | added)


def after_edit(tx: Session, book: Book, record_id: int, stored: Values, edited: Values) -> Values:
    """Return a record's `edited` values, with those that follow from the edit worked out again.

    A calculated value that the file itself changes stands, as the file may lack its sources.
    """
    spec = book.spec
    if not spec.calculates:
        return edited
    entered_at = tx.scalar(select(Record.entered_at).filter_by(id=record_id))
    lists = form_files.lists_of(tx, book, spec)
    corrected = read_correction(spec, edited, stored, lists, entered_at).values
    return corrected | {
        key: value
        for key, value in edited.items()
        if key in spec.entered and spec.entered[key].calculation and value != stored.get(key)
    }


def _sources(spec: Spec, field: Field) -> set[str]:
    """Return the fields outside repeats that hold what a calculation names."""
    questions = {target: key for key, target in spec.fact_targets.items()}
    named = {questions.get(key, key) for key in references(parse(field.calculation)).fields}
    return {spec.outermost[key] for key in named if key in spec.outermost}
