"""A book as the rows of a spreadsheet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, aliased

from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.messages.audit import Action
from taskbook.services.books import books, kept, usable
from taskbook.services.books.access import Visit
from taskbook.services.events import audit
from taskbook.services.labels.verdicts import REPLACED, STANDING
from taskbook.services.records import flags
from taskbook.services.transfer import repeat_sheets, stamps
from taskbook.sheets.writing import FLAGS_COLUMN, RECORD_COLUMNS, FurtherSheets, OutputRow
from taskbook.spec import Field, Spec, Values
from taskbook.tables import Book, Label, Record, Revision, Source, Terminal, User, Verdict

RECORDS_AT_ONCE = 2000

# A record's id and a target's key.
_RecordTarget = tuple[int, str]
# Gives the cell for a photo, from its record's id and its digest.
NamePhoto = Callable[[int, str], str]
Sheets = tuple[Iterator[OutputRow], FurtherSheets]


@contextmanager
def download(db: Database, visit: Visit, plain: bool, format: str) -> Iterator[Sheets]:
    """Note an export in the audit trail, and give its `sheets` for as long as the block lasts."""
    note(db, visit, format)
    with db.read() as tx:
        yield sheets(tx, visit.book, plain, xlsx=format == "xlsx")


def sheets(tx: Session, book: Book, plain: bool, xlsx: bool) -> Sheets:
    """Return an export's `rows`. In a workbook, each repeat has a sheet in place of a column."""
    if plain or not xlsx:
        return rows(tx, book, plain), []
    spec = books.whole_spec(tx, book)

    def records() -> Iterator[tuple[UUID, Values]]:
        for record, values, *_ in tx.execute(_listing(book)):
            yield record.uuid, values

    repeats = [
        (lineage[-1].key, repeat_sheets.rows(lineage, records()))
        for lineage in repeat_sheets.lineages(spec.entered.values())
    ]
    fields = [field for field in spec.valued.values() if not field.inner_fields]
    return _full_rows(tx, book, spec, fields, _by_digest), repeats


def note(db: Database, visit: Visit, format: str) -> None:
    """Note an export in the audit trail."""
    # A full disk must not lock the data in.
    with suppress(Unavailable), db.write() as tx:
        audit.log(tx, visit.actor, Action.RECORDS_EXPORTED, visit.book.id, format=format)


def _by_digest(_record_id: int, digest: str) -> str:
    return digest


def rows(
    tx: Session, book: Book, plain: bool, name_photo: NamePhoto = _by_digest
) -> Iterator[OutputRow]:
    """Yield the header, then the records in order of entry, with every version's columns.

    A `plain` export has only the parameters and the verdicts. It cannot say where a verdict came
    from, so it leaves out rules' guesses, which would pass for facts.
    """
    spec = books.whole_spec(tx, book)
    if plain:
        return _plain_rows(tx, book, spec, name_photo)
    return _full_rows(tx, book, spec, list(spec.valued.values()), name_photo)


def _plain_rows(tx: Session, book: Book, spec: Spec, name_photo: NamePhoto) -> Iterator[OutputRow]:
    yield [field.key for field in (*spec.parameters, *spec.targets)]
    for part in tx.execute(_listing(book)).partitions():
        verdicts = _verdicts(tx, [record.id for record, *_ in part])
        for record, values, *_ in part:
            row = _entered_cells(spec.parameters, record, values, name_photo)
            for target in spec.targets:
                value, source = verdicts.get((record.id, target.key), (None, None))
                row.append(None if source == Source.RULE else _cell(target, value))
            yield row


def _full_rows(
    tx: Session, book: Book, spec: Spec, fields: Sequence[Field], name_photo: NamePhoto
) -> Iterator[OutputRow]:
    endings = ("", " (source)", " (labels)")
    target_columns = [target.key + ending for target in spec.targets for ending in endings]
    flag_columns = [FLAGS_COLUMN] if flags.any_in(tx, book) else []
    answered = [target for target in spec.targets if target.key in kept.judged_keys(book)]
    if not kept.is_running(tx, book):
        answered = []
    model_columns = [f"{target.key} (model's answer)" for target in answered]
    own_columns = [*RECORD_COLUMNS, *flag_columns, *model_columns]
    yield [*(field.key for field in fields), *target_columns, *own_columns]
    book_mark = stamps.mark_of_book(book)
    for part in tx.execute(_listing(book)).partitions():
        record_ids = [record.id for record, *_ in part]
        verdicts = _verdicts(tx, record_ids)
        labels = _labels_as_text(tx, record_ids)
        flagged = flags.described(tx, book, record_ids) if flag_columns else {}
        answers = kept.answers(tx, book, record_ids)
        for record, values, version, author, terminal in part:
            row = _entered_cells(fields, record, values, name_photo)
            stamped = []
            for target in spec.targets:
                value, source = verdicts.get((record.id, target.key), (None, None))
                stamped.append((target.key, value, source))
                row += [_cell(target, value), source, labels.get((record.id, target.key))]
            stamp = stamps.write(book_mark, record.revision, stamped)
            row += [*_record_cells(record, version, author, terminal), stamp]
            if flag_columns:
                row.append(" ".join(flagged[record.id].causes) if record.id in flagged else None)
            said = answers.get(record.id, {})
            row += [_cell(target, said.get(target.key)) for target in answered]
            yield row


def _listing(book: Book) -> Select[Record, Values, int, str, str]:
    """Select each record with its values, their version, who entered it, and its terminal."""
    first = aliased(Revision)
    return (
        select(Record, Revision.values, Revision.version, User.name, Terminal.name)
        .join(Revision, usable.CURRENT_REVISION)
        .join(first, (first.record_id == Record.id) & (first.number == 1))
        .outerjoin(User, User.id == first.user_id)
        .outerjoin(Terminal, Terminal.id == Record.terminal_id)
        .where(usable.in_book(book))
        .order_by(Record.entered_at, Record.received_at, Record.id)
        .execution_options(yield_per=RECORDS_AT_ONCE)
    )


def _entered_cells(
    fields: Iterable[Field], record: Record, values: Values, name_photo: NamePhoto
) -> list[Any]:
    return [
        _cell(field, _with_names(field, values.get(field.key), record.id, name_photo))
        for field in fields
    ]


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


def _cell(field: Field, value: Any) -> Any:
    return None if value is None else field.to_cell(value)


def _record_cells(
    record: Record, version: int, author: str | None, terminal: str | None
) -> list[Any]:
    """Return the cells under `RECORD_COLUMNS`, up to the stamp."""
    return [
        str(record.uuid),
        record.status.value,
        record.entered_at.isoformat(timespec="seconds"),
        author,
        terminal,
        record.subject,
        record.reference,
        version,
    ]


def _verdicts(tx: Session, record_ids: Sequence[int]) -> dict[_RecordTarget, tuple[Any, str]]:
    """Return the value and the source of each verdict."""
    verdicts = select(Verdict.record_id, Verdict.target, Verdict.value, Verdict.source).where(
        Verdict.record_id.in_(record_ids)
    )
    return {
        (record_id, target): (value, source.value)
        for record_id, target, value, source in tx.execute(verdicts)
    }


def _labels_as_text(tx: Session, record_ids: Sequence[int]) -> dict[_RecordTarget, str]:
    """Return the labels that stand, such as "ann: 7.0 (5.0 to 8.0); fact: 6.5"."""
    standing = (
        select(Label, User.name)
        .join(Record, STANDING)
        .outerjoin(User, User.id == Label.user_id)
        .where(Record.id.in_(record_ids), (Label.source == Source.FACT) | ~REPLACED)
        .order_by(Label.id)
    )
    texts: defaultdict[_RecordTarget, list[str]] = defaultdict(list)
    for label, user_name in tx.execute(standing):
        giver = (label.source is Source.EXPERT and user_name) or label.source.value
        no_value = "taken back" if label.source is Source.FACT else "cannot tell"
        value = no_value if label.value is None else label.value
        spread = "" if label.low is None else f" ({label.low} to {label.high})"
        texts[label.record_id, label.target].append(f"{giver}: {value}{spread}")
    return {record_target: "; ".join(parts) for record_target, parts in texts.items()}
