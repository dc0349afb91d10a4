"""Commands that train a model and ask it."""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from pydantic_core import to_json

from taskbook.cli import common, train_report
from taskbook.cli.common import (
    DateOrder,
    Decimal,
    JsonFlag,
    Output,
    SheetName,
    Slug,
    say,
)
from taskbook.cli.number_options import number
from taskbook.cli.train_progress import ProgressLine
from taskbook.db import Database
from taskbook.errors import Invalid, InvalidValues, WrongState, problems_in
from taskbook.messages.base import counted
from taskbook.model.recipe import DEFAULT_OPTIMISER, OptimiserName, Recipe, RecipeName
from taskbook.services.answers.batches import CaseTable
from taskbook.services.books import books
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import descriptions, outliers, photo_reading, runs, serving
from taskbook.services.runs.summaries import RunSummary
from taskbook.sheets import archives, remembered
from taskbook.sheets.hints import Hints
from taskbook.sheets.level_folders import FolderColumns
from taskbook.tables import Book, Run, RunStatus
from taskbook.worker import child
from taskbook.worker.dispatch import Dispatcher

commands = typer.Typer()

POLL_SECONDS = 0.25


@commands.command()
def train(
    slug: Slug,
    as_json: JsonFlag = False,
    recipe: RecipeName = "default",
    teacher: Annotated[
        OptimiserName, typer.Option(help="For kolmogorov and dense.")
    ] = DEFAULT_OPTIMISER,
    resume: Annotated[bool, typer.Option(help="Continue that network's last run.")] = False,
    fuzzy_start: Annotated[bool, typer.Option(help="Start as the fuzzy regression.")] = False,
    tolerance: Annotated[bool, typer.Option(help="Apply the book's tolerances.")] = True,
    budget: Annotated[float, number("Seconds for the thorough search.")] = 60,
) -> None:
    """Train now, even below K, and wait until the model is ready. Needs no server."""
    try:
        chosen = Recipe(
            recipe=recipe,
            teacher=teacher,
            resume=resume,
            fuzzy_start=fuzzy_start,
            tolerance=tolerance,
            budget=budget,
        )
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None
    with child.early_pool(common.settings()) as pool, common.database() as db:
        book = common.whole_book(db, slug)
        run = _train(db, book, chosen, pool)
        if run.status is not RunStatus.FINISHED:
            if as_json:
                print(RunSummary.of(run).model_dump_json())
            raise WrongState(f"Run {run.number}: {run.status}. {run.failure or ''}".strip())
        with db.read() as tx:
            book = books.named(tx, slug)
            model = descriptions.of_run(tx, book, run.id)
            left_out = outliers.of_report(tx, book, model.report)
    if as_json:
        train_report.print_json(model, left_out)
    else:
        train_report.print_scores(model)
    train_report.say_the_rest(model, left_out)


def _train(db: Database, book: Book, recipe: Recipe, pool: ProcessPoolExecutor) -> Run:
    """Return a run on today's records once it has ended. Ctrl+C cancels one that this asked for.

    A run that is under way comes first, and is the answer if another would only repeat it.
    """
    with db.read() as tx:
        earlier = runs.under_way(tx, book)
    if earlier:
        say(f"Waiting for run {earlier.number}, which is under way.")
        earlier = _see_through(db, book, earlier)
        with db.read() as tx:
            if runs.would_repeat(tx, earlier, recipe):
                return earlier
    run = runs.request_by_hand(db, None, book, recipe)
    try:
        return _see_through(db, book, run, pool)
    except KeyboardInterrupt:
        with db.write() as tx:
            runs.cancel(tx, None, book, run.id)
        raise


def _see_through(
    db: Database, book: Book, run: Run, pool: ProcessPoolExecutor | None = None
) -> Run:
    """Wait for the run to end, training it here unless a server's worker gets to it first."""
    dispatcher = Dispatcher(db, Lane.TRAINING, early_pool=pool)
    try:
        with common.console.status(f"Training run {run.number}") as status:
            line = ProgressLine(run.number, status)
            while run.status in runs.UNDER_WAY:
                dispatcher.tick(only_item=run.id)
                if dispatcher.trouble:
                    raise WrongState(f"{dispatcher.trouble} Run {run.number} waits in the queue.")
                time.sleep(POLL_SECONDS)
                with db.read() as tx:
                    run = runs.get(tx, book, run.id)
                if run.status is RunStatus.RUNNING:
                    line.show(runs.progress_of(run))
    finally:
        dispatcher.stop()
    return run


@commands.command()
def ask(
    slug: Slug,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A spreadsheet, ZIP, folder or picture.")
    ],
    as_json: JsonFlag = False,
    output: Output = None,
    decimal: Decimal = None,
    dates: DateOrder = None,
    sheet: SheetName = None,
    encoding: common.Encoding = None,
    header: common.HeaderRow = None,
    keep_rows: common.KeptRows = None,
) -> None:
    """Answer every row of a spreadsheet, or every picture, in order. Its own cells pass through."""
    if as_json and output:
        raise Invalid("--json prints to standard output, so it cannot go with --output.")
    with common.database() as db:
        with db.read() as tx:
            book = books.named(tx, slug)
            served = serving.for_cases(tx, book)
        hints = Hints(decimal, dates, sheet, encoding, header, tuple(keep_rows or ()))
        hints = remembered.with_usual(hints, book.reading)
        with archives.open_path(file, hints, FolderColumns.of(served.bundle.spec)) as table:
            cases = CaseTable(db, served, table, photo_reading.read_here)
            common.say_how_read(table)
            _print_answers(cases, as_json, output)


def _print_answers(cases: CaseTable, as_json: bool, output: Path | None) -> None:
    if cases.photos.count:
        say(f"Reading {counted(cases.photos.count, 'photo')}.")
    if as_json:
        for answer, other_cells in cases.explained():
            print(to_json(answer.to_document() | {"columns": other_cells}).decode(), flush=True)
    else:
        rows, style = cases.with_answers()
        common.output_table(rows, output, style)
