"""A book as the rows of a spreadsheet.

A `reader` is an expert, from whom an export hides what a record's page would. None sees all.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, write_or_postpone
from taskbook.messages.audit import Action
from taskbook.services.books import books, kept
from taskbook.services.books.access import Right, Visit
from taskbook.services.events import audit
from taskbook.services.records import flags
from taskbook.services.transfer import export_parts, repeat_sheets, stamps
from taskbook.services.transfer.export_parts import Part
from taskbook.sheets.writing import FLAGS_COLUMN, RECORD_COLUMNS, FurtherSheets, OutputRow
from taskbook.spec import Field, Spec, Target, Values, conversions
from taskbook.tables import Book, Source

NO_VERDICT = (None, None)
TARGET_ENDINGS = ("", " (source)", " (labels)")

# Gives the cell for a photo, from its record's id and its digest.
NamePhoto = Callable[[int, str], str]
Sheets = tuple[Iterator[OutputRow], FurtherSheets]
Column = Sequence[Any]


def reader_in(visit: Visit) -> Visit | None:
    """Return the visit as an export's `reader`, or None for an admin's."""
    return None if visit.may(Right.MANAGE) else visit


def sheets(tx: Session, book: Book, plain: bool, xlsx: bool, reader: Visit | None = None) -> Sheets:
    """Return an export's `rows`. In a workbook, each repeat has a sheet in place of a column."""
    if plain or not xlsx:
        return rows(tx, book, plain, reader=reader), []
    spec = books.whole_spec(tx, book)

    def records() -> Iterator[tuple[str, Values]]:
        for part in export_parts.of_book(tx, book, spec, with_details=True):
            yield from zip(_dashed(part.details[0]), part.values, strict=True)

    repeats = [
        (lineage[-1].key, repeat_sheets.rows(lineage, records()))
        for lineage in repeat_sheets.lineages(spec.entered.values())
    ]
    fields = [field for field in spec.valued.values() if not field.inner_fields]
    return _full_rows(tx, book, spec, fields, _by_digest, reader), repeats


def note(db: Database, visit: Visit, format: str) -> None:
    """Note an export in the audit trail."""
    now = clock.now()

    def add_line(tx: Session) -> None:
        event = audit.log(tx, visit.actor, Action.RECORDS_EXPORTED, visit.book.id, format=format)
        event.created_at = now

    # A full disk must not lock the data in.
    write_or_postpone(db, add_line)


def _by_digest(_record_id: int, digest: str) -> str:
    return digest


def rows(
    tx: Session,
    book: Book,
    plain: bool,
    name_photo: NamePhoto = _by_digest,
    reader: Visit | None = None,
) -> Iterator[OutputRow]:
    """Yield the header, then the records in order of entry, with every version's columns.

    A `plain` export has only the parameters and the verdicts. It cannot say where a verdict came
    from, so it leaves out rules' guesses, which would pass for facts. A field whose kind was
    changed has one column there, under its first key.
    """
    spec = books.whole_spec(tx, book)
    if plain:
        return _plain_rows(tx, book, spec, name_photo, reader)
    return _full_rows(tx, book, spec, list(spec.valued.values()), name_photo, reader)


def retired_columns(tx: Session, book: Book) -> list[str]:
    """Return the columns of a whole export that are of fields which the form no longer has."""
    whole = books.whole_spec(tx, book)
    keys = [key for key in whole.valued if key not in book.spec.valued]
    targets = [target.key for target in whole.targets if not book.spec.target(target.key)]
    return keys + [key + ending for key in targets for ending in TARGET_ENDINGS]


def _plain_rows(
    tx: Session, book: Book, spec: Spec, name_photo: NamePhoto, reader: Visit | None
) -> Iterator[OutputRow]:
    replaced = {field.made_from for field in spec.fields}
    parameters = [field for field in spec.parameters if field.key not in replaced]
    targets = [target for target in spec.targets if target.key not in replaced]
    yield [conversions.lineage(spec, field)[-1].key for field in (*parameters, *targets)]
    rule = Source.RULE.value
    for part in export_parts.of_book(tx, book, spec, with_details=False):
        verdicts = export_parts.verdicts(tx, part.ids, reader)
        columns = _entered_columns(parameters, part, name_photo)
        for target in targets:
            key = target.key
            settled = [verdicts.get((record_id, key), NO_VERDICT) for record_id in part.ids]
            values = [None if source == rule else value for value, source in settled]
            columns.append(_cells(target, values))
        yield from zip(*columns, strict=True)


def _full_rows(
    tx: Session,
    book: Book,
    spec: Spec,
    fields: Sequence[Field],
    name_photo: NamePhoto,
    reader: Visit | None,
) -> Iterator[OutputRow]:
    target_names = [target.key + ending for target in spec.targets for ending in TARGET_ENDINGS]
    flag_names = [FLAGS_COLUMN] if flags.any_in(tx, book) else []
    answered = [target for target in spec.targets if target.key in kept.judged_keys(book)]
    if reader or not kept.is_running(tx, book):
        answered = []
    model_names = [f"{target.key} (model's answer)" for target in answered]
    own_names = [*RECORD_COLUMNS, *flag_names, *model_names]
    yield [*(field.key for field in fields), *target_names, *own_names]
    for part in export_parts.of_book(tx, book, spec, with_details=True):
        columns = _entered_columns(fields, part, name_photo)
        target_columns, marks = _target_columns(tx, spec.targets, part, reader)
        columns += target_columns + _record_columns(book, part, marks)
        if flag_names:
            flagged = flags.described(tx, book, part.ids)
            causes = {record_id: " ".join(found.causes) for record_id, found in flagged.items()}
            columns.append(list(map(causes.get, part.ids)))
        answers = kept.answers(tx, book, part.ids) if answered else {}
        for target in answered:
            said = (answers.get(record_id, {}).get(target.key) for record_id in part.ids)
            columns.append(_cells(target, said))
        yield from zip(*columns, strict=True)


def _entered_columns(fields: Iterable[Field], part: Part, name_photo: NamePhoto) -> list[Column]:
    columns = []
    for field in fields:
        key = field.key
        values = [record.get(key) for record in part.values]
        if field.names_a_file or field.inner_fields:
            values = [
                _with_names(field, value, record_id, name_photo)
                for record_id, value in zip(part.ids, values, strict=True)
            ]
        columns.append(_cells(field, values))
    return columns


def _with_names(field: Field, value: Any, record_id: int, name_photo: NamePhoto) -> Any:
    """Return a value in which each photo has its name, also in the rows of a repeat."""
    if value and field.names_a_file:
        return name_photo(record_id, value)
    if not (value and field.inner_fields):
        return value
    inner = {each.key: each for each in field.inner_fields}
    return [
        {key: _with_names(inner[key], cell, record_id, name_photo) for key, cell in row.items()}
        for row in value
    ]


def _cells(field: Field, values: Iterable[Any]) -> Column:
    to_cell = field.to_cell
    return [None if value is None else to_cell(value) for value in values]


def _target_columns(
    tx: Session, targets: Sequence[Target], part: Part, reader: Visit | None
) -> tuple[list[Column], list[Column]]:
    """Return each target's verdicts, sources and labels, and apart from them its stamps' marks."""
    verdicts = export_parts.verdicts(tx, part.ids, reader)
    labels = export_parts.labels_as_text(tx, part.ids, reader)
    columns: list[Column] = []
    marks: list[Column] = []
    for target in targets:
        key = target.key
        places = [(record_id, key) for record_id in part.ids]
        settled = [verdicts.get(place, NO_VERDICT) for place in places]
        values, sources = zip(*settled, strict=True)
        columns += [_cells(target, values), sources, list(map(labels.get, places))]
        marks.append(stamps.marks(key, settled))
    return columns, marks


def _record_columns(book: Book, part: Part, marks: Sequence[Column]) -> list[Column]:
    """Return the cells under `RECORD_COLUMNS`."""
    uuids, revisions, *as_stored = part.details
    stamped = stamps.write(stamps.mark_of_book(book), revisions, marks)
    return [_dashed(uuids), *as_stored, stamped]


def _dashed(uuids: Sequence[str]) -> Sequence[str]:
    """Return UUIDs as they are usually written. SQLite stores only their digits."""
    return [
        text if "-" in text else f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"
        for text in uuids
    ]
