"""Commands that run until they are stopped. They load the web stack late, as it is slow."""

import logging
import tempfile
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from taskbook import logs
from taskbook.cli.common import database, say
from taskbook.cli.number_options import whole_number
from taskbook.db import Database, incidental, keep_reserve
from taskbook.errors import Invalid
from taskbook.services.accounts import users
from taskbook.settings import Settings

if TYPE_CHECKING:
    from taskbook.server.tls.certificates import Certificate

commands = typer.Typer()

Port = Annotated[int, whole_number("The port to listen on.", least=0, most=65535)]
PemFile = Annotated[Path | None, typer.Option(help="Serve HTTPS with your own PEM file.")]


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other devices connect.")] = "127.0.0.1",
    port: Port = 8000,
    worker: Annotated[bool, typer.Option(help="Also run the scheduler and training.")] = True,
    https: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Serve HTTPS on a LAN under this name or address."),
    ] = None,
    certificate: PemFile = None,
    key: PemFile = None,
) -> None:
    """Run the web server, the scheduler and training."""
    from taskbook.server import run

    if bool(certificate) != bool(key) or (https and certificate):
        raise Invalid("Give --https NAME alone, or both --certificate and --key.")
    with database() as db:
        logs.start(db.settings)
        tls = _certificate(db.settings, https, certificate, key)
        if not db.settings.database_url:
            keep_reserve(db.settings.data)
        setup_secret = None
        with incidental(), db.write() as tx:
            setup_secret = users.setup_secret(tx)

        def announce(local_url: str) -> None:
            _announce(_public_url(db.settings, https, local_url), tls, setup_secret)

        run.serve(db, run.Address(host, port, tls), worker, announce)


def _certificate(
    settings: Settings, lan_names: list[str] | None, chain: Path | None, key: Path | None
) -> "Certificate | None":
    """Return one of our own for a LAN, or the one in these files, or None for plain HTTP."""
    from taskbook.server.tls import certificates

    if lan_names:
        from taskbook.server.tls import authority

        return authority.for_lan(settings.tls_folder, lan_names)
    return certificates.given(chain, key) if chain and key else None


def _public_url(settings: Settings, lan_names: list[str] | None, local_url: str) -> str:
    """Return the address at which users reach the server."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    if lan_names:
        port = local_url.rpartition(":")[2]
        return f"https://{lan_names[0]}:{port}"
    return local_url


def _announce(url: str, tls: "Certificate | None", setup_secret: str | None) -> None:
    from taskbook.web import trust

    say(f"Taskbook is at {url}")
    if tls and tls.authority:
        say(f"Devices learn to trust it at {url}/trust")
        say(f"Its SHA-256 fingerprint: {trust.fingerprint(tls.authority)}")
    if setup_secret:
        say(f"Create the first admin with this one-time link: {url}/setup/{setup_secret}")


@commands.command()
def worker() -> None:
    """Run only the scheduler and training, beside `serve --no-worker`."""
    from taskbook.server import run
    from taskbook.worker import scheduler

    run.exit_cleanly_when_terminated()
    with database() as db:
        logs.start(db.settings)
        with scheduler.running(db):
            say("The worker is running.")
            Event().wait()


@commands.command()
def demo(
    port: Port = 8000,
    browser: Annotated[bool, typer.Option(help="Open the demo in a browser.")] = True,
) -> None:
    """Try Taskbook on real data, with simulated terminals and experts. Nothing is kept."""
    from taskbook.demo import show
    from taskbook.server import run

    with tempfile.TemporaryDirectory(prefix="taskbook-demo-") as folder:
        # Nothing of a real server's settings may reach the demo, least of all its backups.
        settings = Settings.model_construct(data=Path(folder))
        logs.start(settings, logging.WARNING)
        with closing(Database.open(settings)) as db:
            address = run.Address("127.0.0.1", port)
            played = show.Show(db, say, browser)
            run.serve(db, address, worker=True, listening=played.start, demo=played.demo)
