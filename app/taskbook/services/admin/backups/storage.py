"""The place off the machine: a bucket that speaks S3, or a mounted folder."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import LocalStore, S3Store

from taskbook.errors import Invalid, WrongState, printable
from taskbook.settings import S3, Settings, remote_address

# S3 takes 10,000 parts, so this allows a file of 160 GB.
PART_BYTES = 2**24
PARTS_AT_ONCE = 2
RETRIES = 3
SIGN_IN_ERRORS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")


class Storage:
    """The files directly under one address. Every failure is a refusal that names no secret."""

    def __init__(self, settings: Settings, address: str) -> None:
        self.address = address
        with self._naming_failures():
            self._store = _bucket(settings, address) if address.startswith(S3) else _folder(address)

    def names(self) -> list[str]:
        with self._naming_failures():
            files = self._store.list_with_delimiter()["objects"]
        return [file["path"] for file in files]

    def put(self, name: str, chunks: Iterable[bytes]) -> None:
        """Write a file, which appears whole or not at all."""
        with self._naming_failures():
            self._store.put(name, chunks, chunk_size=PART_BYTES, max_concurrency=PARTS_AT_ONCE)
            if not self.address.startswith(S3):  # On the disk, before an older file is deleted.
                with Path(self.address, name).open("r+b") as file:
                    os.fsync(file.fileno())

    def get(self, name: str) -> Iterator[bytes]:
        with self._naming_failures():
            yield from map(bytes, self._store.get(name).stream())

    def read(self, name: str) -> bytes:
        return b"".join(self.get(name))

    def delete(self, name: str) -> None:
        with self._naming_failures():
            self._store.delete(name)

    def clear_unfinished(self, server: str) -> None:
        """Delete what killed processes left of a server's files. A bucket hides those."""
        if not self.address.startswith(S3):
            with self._naming_failures():
                for path in Path(self.address).glob(f"*-{server}-*.age#[0-9]*"):
                    path.unlink(missing_ok=True)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            raise WrongState(f"{self.address}: {_cause(error)}") from None


def address_of(typed: str) -> str:
    """Return the address of a place that was typed in a command, or refuse it unquoted."""
    try:
        return remote_address(typed if "://" in typed else str(Path(typed).absolute()))
    except ValueError as error:
        raise Invalid(f"That is no address of backups. {error}.") from None


def _folder(address: str) -> LocalStore:
    # Never made here: with its disk unmounted, the copies would land on this machine unnoticed.
    if not Path(address).is_dir():
        raise WrongState(f"There is no folder {address}. Mount its disk, or make it there.")
    return LocalStore(address)


def _bucket(settings: Settings, address: str) -> S3Store:
    # Without these, the library would ask the network's metadata service for some.
    if not (settings.backup_s3_access_key and settings.backup_s3_secret_key):
        raise Invalid(
            f"{address} needs TASKBOOK_BACKUP_S3_ACCESS_KEY and TASKBOOK_BACKUP_S3_SECRET_KEY."
        )
    bucket, _, prefix = address.removeprefix(S3).partition("/")
    region = settings.backup_s3_region
    endpoint = settings.backup_s3_endpoint or f"https://s3.{region}.amazonaws.com"
    return S3Store(
        bucket,
        prefix=prefix or None,
        region=region,
        aws_endpoint_url_s3=endpoint,
        access_key_id=settings.backup_s3_access_key.get_secret_value(),
        secret_access_key=settings.backup_s3_secret_key.get_secret_value(),
        disable_bulk_delete=True,  # Not every maker's storage has it.
        client_options={
            "allow_http": endpoint.startswith("http://"),
            "connect_timeout": timedelta(seconds=10),
            "read_timeout": timedelta(minutes=15),
            "timeout": timedelta(hours=24),
        },
        retry_config={"max_retries": RETRIES},
    )


def _cause(error: Exception) -> str:
    """Return what went wrong. The storage's own answer is not quoted: it may hold the keys."""
    text = str(error)
    code = found[1] if (found := re.search(r"<Code>(\w+)</Code>", text)) else None
    if code in SIGN_IN_ERRORS or (
        not code and isinstance(error, PermissionDeniedError | UnauthenticatedError)
    ):
        return "It refuses the access key or the secret key, or they lack a right."
    if code == "NoSuchBucket":
        return "There is no such bucket."
    if code:
        return f"It answered {code}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    if found := re.search(r": ([^:\n]+) \(os error \d+\)", text.partition("\n")[0]):
        return f"{printable(found[1])}."
    if found := re.search(r"status code: (\d{3})", text):
        return f"It answered with the status {found[1]}."
    if "certificate" in text.lower():
        return "Its certificate is not trusted."
    return "It cannot be reached. Check the network, and TASKBOOK_BACKUP_S3_ENDPOINT."
