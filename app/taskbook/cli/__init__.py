"""The `taskbook` command. Results go to standard output, everything else to standard error."""

import sys

from taskbook import memory


def main() -> None:
    """Run the command. A refusal is printed with no traceback, and exits with 1."""
    # Data is UTF-8 wherever it is piped to, and the csv module ends its own lines.
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    with memory.loading_libraries():
        from taskbook.cli.commands import app
        from taskbook.cli.common import say
        from taskbook.errors import Refusal, Unavailable
    try:
        app()
    except (Refusal, Unavailable) as error:
        say(str(error))
        sys.exit(1)
