"""Help is drawn by Typer, Click and Rich together, and old releases of them crash on it."""

import typer
from typer.testing import CliRunner

from taskbook.cli import commands


def names_of_commands(command, *names):
    yield names
    for name, child in getattr(command, "commands", {}).items():
        yield from names_of_commands(child, *names, name)


def test_every_command_shows_its_help():
    for names in names_of_commands(typer.main.get_command(commands.app)):
        result = CliRunner().invoke(commands.app, [*names, "--help"], catch_exceptions=False)

        assert result.exit_code == 0, names
        assert "Usage:" in result.output
