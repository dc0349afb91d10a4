"""The files of lists that an admin chooses in the designer."""

import hashlib
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, InvalidValues
from taskbook.forms import lists
from taskbook.services.books import form_files
from taskbook.services.editing.design_problems import DesignProblem
from taskbook.spec import Spec
from taskbook.spec.levels import MAX_LEVELS
from taskbook.tables import Book, FormFile


class ListSummary(BaseModel):
    """What the designer is told of a list. Its `rows` are given only if they can all be levels."""

    name: str
    digest: str
    columns: list[str]
    count: int
    rows: list[lists.Row] | None

    @classmethod
    def of(cls, name: str, digest: str, rows: list[lists.Row]) -> Self:
        columns = list(dict.fromkeys(column for row in rows for column in row if column))
        few = rows if len(rows) <= MAX_LEVELS else None
        return cls(name=name, digest=digest, columns=columns, count=len(rows), rows=few)


def read(name: str, data: bytes) -> ListSummary:
    """Return the summary of a file, or refuse if it is no list. Nothing is stored."""
    if not lists.is_list(name):
        raise Invalid("A list must be a CSV or GeoJSON file. In a spreadsheet, save it as CSV.")
    summary = ListSummary.of(name, hashlib.sha256(data).hexdigest(), lists.rows(name, data))
    if not summary.columns:
        raise Invalid(f'The list "{name}" needs a line of headings, and at least one row below it.')
    return summary


def attached(tx: Session, book: Book, attachments: dict[str, str]) -> dict[str, ListSummary]:
    """Return a summary of each of these attachments that is a stored list, by its stem."""
    attaching = Spec.model_construct(parameters=[], targets=[], attachments=attachments)
    rows = form_files.lists_of(tx, book, attaching)
    return {
        lists.stem(name): ListSummary.of(name, digest, rows[lists.stem(name)])
        for name, digest in attachments.items()
        if lists.is_list(name) and lists.stem(name) in rows
    }


def keep(tx: Session, book: Book, files: Iterable[bytes]) -> None:
    """Store the files that came with a design."""
    for data in files:
        form_files.store(tx, book, data)


def require_stored(tx: Session, book: Book, spec: Spec) -> None:
    """Refuse a design that names a file which has not reached the book."""
    stored = {"", *tx.scalars(select(FormFile.digest).filter_by(book_id=book.id))}
    readers = {
        source.name: field.key
        for field in spec.all_fields.values()
        if (source := getattr(field, "source", None))
    }
    problems = [
        DesignProblem(
            readers.get(lists.stem(name), ""), "no_file", f'Choose the file "{name}" again.'
        )
        for name, digest in spec.attachments.items()
        if digest not in stored
    ]
    if problems:
        raise InvalidValues(problems)
