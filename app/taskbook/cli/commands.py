"""Every command, in the order of the help."""

import typer

from taskbook.cli import (
    admin,
    exporting,
    forecast,
    forms,
    importing,
    insights,
    models,
    people,
    running,
    series,
    subjects,
)

app = typer.Typer(
    help="Collect cases, label them, and ask the model that trains itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (
    running,
    people,
    importing,
    subjects,
    exporting,
    models,
    forecast,
    forms,
    insights,
    series,
    admin,
):
    app.add_typer(group.commands)
