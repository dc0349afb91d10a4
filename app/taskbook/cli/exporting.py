"""The command that writes a book out."""

from pathlib import Path
from typing import Annotated

import typer

from taskbook.cli import common
from taskbook.cli.common import Output, Slug
from taskbook.errors import Invalid
from taskbook.services.books import books
from taskbook.services.transfer import exports, zip_exports

commands = typer.Typer()


@commands.command()
def export(
    slug: Slug,
    file: Annotated[
        Path | None,
        typer.Argument(help="CSV, or by its ending XLSX, or a ZIP with photos and recordings."),
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Only parameters and targets.")] = False,
    output: Output = None,
) -> None:
    """Write a book's records, in order of entry, with their labels and verdicts."""
    if file and output:
        raise Invalid("Name the file once: either after the book, or with --output.")
    path = file or output
    with common.database() as db:
        common.whole_book(db, slug)
        with db.read() as tx:
            book = books.named(tx, slug)
            if path is None or path.suffix.lower() != ".zip":
                xlsx = path is not None and path.suffix.lower() == ".xlsx"
                rows, repeats = exports.sheets(tx, book, plain, xlsx)
                common.output_table(rows, path, further=repeats)
                return
        with common.writing_to(path) as archive:
            archive.writelines(zip_exports.chunks(db, book, plain))
