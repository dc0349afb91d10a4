"""The command that loads a spreadsheet."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.progress import Progress

from taskbook.cli import common, import_report
from taskbook.cli.common import DateOrder, Decimal, Encoding, JsonFlag, SheetName, Slug
from taskbook.errors import Invalid, Refusal, printable
from taskbook.services.books import books, importing
from taskbook.services.transfer.imports import loading
from taskbook.services.transfer.imports.choices import Choices, hints_for, split_list
from taskbook.sheets import archives, inference
from taskbook.sheets.album import OnProgress
from taskbook.sheets.hints import Hints
from taskbook.sheets.inference import ColumnKind
from taskbook.sheets.level_folders import FolderColumns
from taskbook.spec import FieldRole

commands = typer.Typer()

KINDS = ", ".join(inference.KIND_TITLES)


def _repeated(metavar: str, help: str, *names: str) -> typer.models.OptionInfo:
    """Return an option that may be given several times."""
    option: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=help)
    return option


Texts = list[str] | None


@commands.command("import")
def import_(
    slug: Slug,
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, XLSX, XLS or ODS, or a ZIP or folder with pictures.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    json: JsonFlag = False,
    file_is: Annotated[
        Literal["new", "copy"] | None,
        typer.Option("--as", help="A new batch, or a copy of an earlier file."),
    ] = None,
    target: Annotated[Texts, _repeated("COLUMN", "A target. Default: the last column.")] = None,
    column: Annotated[Texts, _repeated("NAME=KIND", f"Read a column as: {KINDS}.")] = None,
    inputs: Annotated[Texts, _repeated("COLUMN", "The model should read this.", "--input")] = None,
    context: Annotated[Texts, _repeated("COLUMN", "The model should not read this.")] = None,
    order: Annotated[Texts, _repeated("NAME=LEVEL,LEVEL", "Order a column's levels.")] = None,
    fields: Annotated[
        Texts, _repeated("COLUMN=FIELD", "Read a column as a field.", "--map")
    ] = None,
    series: Annotated[str, typer.Option(metavar="COLUMN", help="Forecast this over time.")] = "",
    missing: Annotated[Texts, _repeated("TEXT", "A text that means a gap.")] = None,
    percent: Annotated[
        Literal["whole", "fraction"] | None,
        typer.Option(help="Whether 50% is 50 or 0.5, in a field with no unit."),
    ] = None,
    decimal: Decimal = None,
    dates: DateOrder = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    header: common.HeaderRow = None,
    keep_row: common.KeptRows = None,
) -> None:
    """Load a spreadsheet: add its new rows, and update the records that it has edited.

    A new book is inferred from the file. Its targets become facts. A ZIP or a folder holds one
    sheet and the pictures that its cells name, or pictures in folders named for their levels.
    """
    roles = dict.fromkeys(inputs or [], FieldRole.INPUT) | dict.fromkeys(
        context or [], FieldRole.CONTEXT
    )
    orders = _pairs(order, "--order NAME=LEVEL,LEVEL")
    choices = Choices(
        slug=printable(slug),
        targets=target or [],
        series=series,
        file_is=file_is,
        percent=percent,
        kinds=_kinds(column),
        roles=roles,
        orders={name: split_list(levels) for name, levels in orders.items()},
        fields=_pairs(fields, "--map COLUMN=FIELD"),
        hints=Hints(
            decimal=decimal,
            dates=dates,
            sheet=sheet,
            encoding=encoding,
            header=header,
            keep_rows=tuple(keep_row or ()),
            missing=tuple(missing) if missing else None,
        ),
    )
    with common.database() as db, ExitStack() as stack:
        try:
            with db.read() as tx:
                book = books.find(tx, choices.slug)
            if book and not dry_run:
                importing.complete(db, book.id)
            columns = FolderColumns.of(book.spec if book else None, choices.targets)
            table = stack.enter_context(archives.open_path(file, hints_for(book, choices), columns))
            with _progress_bar("Reading the pictures") as show:
                plan = loading.plan_table(db, table, choices, printable(file.absolute().name), show)
            if dry_run:
                with db.read() as tx:
                    summary = loading.dry_run(tx, plan)
            else:
                with _progress_bar("Importing") as show:
                    rows = len(table.rows)
                    summary = loading.load_now(
                        db, None, plan, lambda done: show(done, rows)
                    ).summary
        except Refusal as refusal:
            raise Invalid(f"{refusal} Nothing was imported.") from None
    import_report.tell(plan, summary, dry_run)
    if json:
        import_report.print_json(table, plan, summary)


def _pairs(options: Texts, form: str) -> dict[str, str]:
    """Read each NAME=VALUE. The name may itself hold an equals sign."""
    pairs = {}
    for option in options or []:
        name, _, value = option.rpartition("=")
        if not name:
            raise Invalid(f"Write {form}.")
        pairs[name] = value
    return pairs


def _kinds(options: Texts) -> dict[str, ColumnKind]:
    form = f"--column NAME=KIND, where KIND is one of: {KINDS}"
    known = {str(kind): kind for kind in inference.KIND_TITLES}
    try:
        return {name: known[kind] for name, kind in _pairs(options, form).items()}
    except KeyError:
        raise Invalid(f"Write {form}.") from None


@contextmanager
def _progress_bar(title: str) -> Iterator[OnProgress]:
    """Show a bar if a person is watching, and give the callback that moves it."""
    console = common.console
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
