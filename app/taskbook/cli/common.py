"""What the commands share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated, Literal

import typer
from pydantic import ValidationError
from rich.console import Console

from taskbook.db import Database
from taskbook.errors import Invalid, problems_in
from taskbook.services.books import books, importing
from taskbook.settings import Settings
from taskbook.sheets import limits, table, writing
from taskbook.sheets.hints import Hints
from taskbook.sheets.table import Table
from taskbook.sheets.writing import OUR_STYLE, OutputRow, Style
from taskbook.tables import Book

Slug = Annotated[str, typer.Argument(metavar="BOOK", help="The book's short name.")]
SheetFile = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, XLSX, XLS or ODS.")]
Output = Annotated[Path | None, typer.Option(help="Write here: XLSX by that ending, else CSV.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The decimal mark, if 1,234 is unclear.")
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="If 03/04/2025 is unclear.")
]
SheetName = Annotated[str | None, typer.Option(help="A workbook's sheet. Default: the main table.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The code page, such as cp1250, if the file is not Unicode."),
]
HeaderRow = Annotated[
    int | None, typer.Option(min=0, metavar="ROW", help="The header's row, or 0 if there is none.")
]
KeptRows = Annotated[
    list[int] | None,
    typer.Option("--keep-row", min=1, metavar="ROW", help="Data that looks like a total or note."),
]

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    """Tell the user something on standard error, which leaves standard output for results."""
    # It may be a log on a full disk, which must not keep a server from starting.
    with suppress(OSError):
        console.print(text)


def settings() -> Settings:
    """Return the settings in the environment, or refuse them by their variables' names."""
    try:
        return Settings()
    except ValidationError as error:
        sentences = (
            f"TASKBOOK_{problem.key.upper()}: {problem.message}" for problem in problems_in(error)
        )
        raise Invalid(" ".join(sentences)) from None


def database() -> closing[Database]:
    """Open the configured database for a `with` block, creating or migrating it as needed."""
    return closing(Database.open(settings()))


def whole_book(db: Database, slug: str) -> Book:
    """Return a book, once any import that a killed process left half done in it is finished."""
    with db.read() as tx:
        book_id = books.named(tx, slug).id
    importing.complete(db, book_id)
    with db.read() as tx:
        return tx.get_one(Book, book_id)


def read_table(path: Path, hints: Hints) -> Table:
    """Return the table in a spreadsheet. Of a file that is too large, only the start is read."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    return table.read(data, hints)


def say_how_read(sheet: Table) -> None:
    """Tell the user what was assumed or left out in finding the table."""
    for message in (*sheet.messages, *(row.reason for row in sheet.left_out)):
        say(str(message))


@contextmanager
def writing_to(path: Path) -> Iterator[IO[bytes]]:
    """Give a file to write, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def output_table(
    rows: Iterable[OutputRow],
    path: Path | None,
    style: Style = OUR_STYLE,
    further: writing.FurtherSheets = (),
) -> None:
    """Write rows to a CSV or XLSX file or, with no path, as CSV to standard output."""
    if path is None:
        sys.stdout.writelines(writing.csv_chunks(rows, style))
        return
    with writing_to(path) as file:
        writing.write(rows, file, xlsx=path.suffix.lower() == ".xlsx", style=style, further=further)
