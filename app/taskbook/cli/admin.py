"""Commands for whoever keeps the server running."""

import socket
import sys
from pathlib import Path
from typing import Annotated

import typer
from pyrage.x25519 import Identity

from taskbook.cli import common
from taskbook.cli.common import say
from taskbook.errors import Invalid, Refusal, Unavailable, WrongState
from taskbook.messages.photo_reading import EncoderDownloading
from taskbook.services.admin import status as server_status
from taskbook.services.admin.backups import copying, encryption, fetching
from taskbook.services.admin.erasure import scrubbing
from taskbook.services.admin.status import MEGABYTE, ServerStatus
from taskbook.services.runs import encoder_files

commands = typer.Typer()

BackupFile = Annotated[Path, typer.Argument(metavar="FILE")]


@commands.command()
def backup(file: BackupFile) -> None:
    """Write everything to one file. The server may go on running."""
    with common.database() as db, common.console.status("Backing up"):
        slugs = copying.make_by_hand(db, file)
    say(f"Everything is in {file}. Its books: {', '.join(slugs) or 'none'}.")
    say("It holds secrets too, and is not encrypted. Keep it private, and on another machine.")


@commands.command()
def restore(
    source: Annotated[
        str,
        typer.Argument(metavar="FILE", help="Or a place, such as s3://bucket/folder: its newest."),
    ],
    key: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A recovery key's file. Default: ask for the key."),
    ] = None,
    ledger: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="The ledger, if it does not lie beside the backup."),
    ] = None,
) -> None:
    """Load a backup into an empty database of either kind."""
    try:
        settings = common.settings()
        for place in ledger or []:
            if "://" not in place and not Path(place).exists():
                raise Invalid(f"There is no ledger or folder {place}.")
        keys = _recovery_keys(key or []) if key or fetching.needs_key(source) else []
        with common.console.status("Restoring"):
            restored = copying.restore(settings, source, keys, ledger or [])
    except (Refusal, Unavailable) as error:
        raise WrongState(f"{error} Nothing was restored.") from None
    say(f"Everything is back as it was on {restored.made_at:%Y-%m-%d at %H:%M} UTC.")
    for note in restored.notes:
        say(note)
    if keys or settings.backup_remote:
        say("No backup leaves this server until you give the recovery key on its Status page.")


def _recovery_keys(paths: list[Path]) -> list[Identity]:
    """Return the keys in these files or, with none, the one that is typed or piped in."""
    texts = []
    for path in paths:
        try:
            with path.open("rb") as file:
                texts.append(encryption.key_text(file))
        except OSError as error:
            # The path is not quoted, as it may be the key itself.
            raise Invalid(f"Cannot read the file given as --key: {error.strerror}.") from None
    if not paths and sys.stdin.isatty():
        texts.append(typer.prompt("Recovery key", hide_input=True, err=True))
    elif not paths:
        texts.append(encryption.key_text(sys.stdin.buffer))
    if not paths and not texts[0].strip():
        raise Invalid("This backup is encrypted. Give its recovery key with --key FILE.")
    return [key for text in texts for key in encryption.keys_in(text)]


@commands.command()
def compact() -> None:
    """Clear the last bytes of erased subjects out of a large SQLite database. Writers wait."""
    with common.database() as db, common.console.status("Compacting"):
        scrubbing.compact_now(db)
    say("No erasure waits for compacting now. Each book's Erasure page lists what is left.")


@commands.command()
def fetch_encoder(folder: Annotated[Path, typer.Argument(metavar="FOLDER")]) -> None:
    """Put the photo encoder in a folder, to be copied to a server with no internet."""
    with common.console.status("Fetching the photo encoder") as line:
        encoder_files.fill(folder, lambda share: line.update(str(EncoderDownloading(share=share))))
    say(f"The photo encoder is in {folder}.")
    say("Copy that folder to the server, and set TASKBOOK_PHOTO_ENCODER to it there.")


@commands.command()
def migrate() -> None:
    """Create the database, or bring it up to this version, and do nothing else."""
    with common.database():
        say("The database is up to date.")


@commands.command()
def status(
    worker: Annotated[
        bool, typer.Option("--worker", help="Check only this machine's worker.")
    ] = False,
) -> None:
    """Say how the server is, and fail if it needs attention."""
    with common.database() as db, db.read() as tx:
        server = server_status.of_server(tx, db.settings)
    if worker:
        _require_local_worker(server)
        return
    _print_status(server)
    if server.problems:
        raise WrongState("\n".join(map(str, server.problems)))


def _require_local_worker(server: ServerStatus) -> None:
    if socket.gethostname() not in {worker.host for worker in server.workers}:
        raise WrongState("No worker is running on this machine.")


def _print_status(server: ServerStatus) -> None:
    print(f"Workers: {len(server.workers)}")
    print(f"Runs under way: {len(server.runs)}")
    print(f"Other jobs under way: {server.other_jobs.total()}")
    for book, notice in server.photos:
        if not notice.is_trouble:
            print(f"Photos of {book.slug}: {notice.message}")
    print(f"Database: {server.database_bytes / MEGABYTE:,.1f} MB")
    if last := server.last_backup:
        print(f"Last backup: {last.created_at:%Y-%m-%d %H:%M} UTC, {last.path}")
    else:
        print("Last backup: none")
    if copy := server.off_machine.last_copy:
        print(f"Last copy off the machine: {copy.made_at:%Y-%m-%d %H:%M} UTC, {copy.address}")
    else:
        print("Last copy off the machine: none")
