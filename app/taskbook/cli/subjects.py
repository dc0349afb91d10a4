"""The command that imports a book's list of subjects."""

import json
from typing import Annotated

import typer
from pydantic import ValidationError

from taskbook.cli import common
from taskbook.cli.common import JsonFlag, SheetFile, Slug, say
from taskbook.errors import InvalidValues, problems_in
from taskbook.services.books import books
from taskbook.services.subjects import list_imports, list_reading
from taskbook.services.subjects.list_reading import ListChoices, ReadList

commands = typer.Typer()


@commands.command()
def subjects(
    slug: Slug,
    file: SheetFile,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    as_json: JsonFlag = False,
    name: Annotated[str, typer.Option(metavar="COLUMN", help="The subjects' names or codes.")] = "",
    display: Annotated[
        str, typer.Option(metavar="COLUMN", help='Their display names, or "-" for none.')
    ] = "",
    retire_missing: Annotated[
        bool, typer.Option("--retire-missing", help="Retire the subjects that the file lacks.")
    ] = False,
    restore_retired: Annotated[
        bool, typer.Option("--restore-retired", help="Bring back the retired ones that it has.")
    ] = False,
    decimal: common.Decimal = None,
    dates: common.DateOrder = None,
    sheet: common.SheetName = None,
    encoding: common.Encoding = None,
    header: common.HeaderRow = None,
    keep_row: common.KeptRows = None,
) -> None:
    """Import a book's list of plots or patients. Columns named as its fields are fixed values."""
    try:
        choices = ListChoices(
            name_column=name,
            display_column=display,
            retire_missing=retire_missing,
            restore_retired=restore_retired,
            sheet=sheet or "",
            encoding=encoding or "",
            decimal=decimal,
            dates=dates,
            header=header,
            keep_rows=keep_row or [],
        )
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None
    with common.database() as db:
        with db.read() as tx:
            book = books.named(tx, slug)
        table = common.read_table(file, choices.hints(book))
        listed = list_reading.read(table, book, choices)
        if dry_run:
            with db.read() as tx:
                changes = list_imports.compare(tx, book, listed)
        else:
            changes = list_imports.apply(db, None, book, listed, choices, seen=None)
    for message in (*listed.messages, *(row.reason for row in table.left_out)):
        say(str(message))
    _say_columns(listed)
    for row in changes.erased_rows:
        say(f"Row {row} is left out, as its subject was erased.")
    if changes.added and changes.unmarked_erasures:
        say("Subjects that were erased before the book had a register cannot be recognised.")
    if changes.missing and not retire_missing:
        say(f"In the register but not in the file, and kept: {len(changes.missing):,}.")
    if changes.retired and not restore_retired:
        say(f"In the file but retired, and left so: {len(changes.retired):,}.")
    counts = list_imports.summary(changes, choices)
    if as_json:
        print(json.dumps(counts))
    say(("Nothing was changed. It would give: " if dry_run else "") + list_imports.in_words(counts))


def _say_columns(listed: ReadList) -> None:
    uses = {
        "Names": [listed.name_column],
        "Display names": [listed.display_column] if listed.display_column else [],
        "Fixed values": list(listed.fields),
        "Left out, as no field takes them": listed.unused_columns,
    }
    for use, columns in uses.items():
        if columns:
            say(f"{use}: {', '.join(columns)}.")
