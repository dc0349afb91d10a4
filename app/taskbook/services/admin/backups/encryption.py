"""Encrypting what leaves the machine, in the format of age (https://age-encryption.org).

Encrypting takes only the public half of a recovery key, so the server keeps no secret.
"""

import os
import re
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

import pyrage
from pyrage.x25519 import Identity, Recipient

from taskbook.errors import Invalid

ENDING = ".age"
FILE_START = b"age-encryption.org/"
CHUNK_BYTES = 2**18
MAX_KEY_FILE_BYTES = 2**16
SHOWN_CHARACTERS = 8
SECRET_KEY = re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}", re.IGNORECASE)


def new_key_file() -> tuple[str, str]:
    """Return the name and text of a file with a new recovery key, which `age` reads too."""
    key = Identity.generate()
    name = name_of(str(key.to_public()))
    return f"taskbook-recovery-key-{name}.txt", (
        f"# Taskbook's recovery key {name}. Nothing else opens its encrypted backups.\n"
        "# Keep it in two places, neither of them on the server.\n"
        f"# public key: {key.to_public()}\n"
        f"{key}\n"
    )


def name_of(public_key: str) -> str:
    """Return the few characters by which people tell one key from another."""
    return public_key[-SHOWN_CHARACTERS:]


def key_text(file: IO[bytes]) -> str:
    """Return the text of a key file, even if an editor has saved it as UTF-16."""
    return file.read(MAX_KEY_FILE_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")


def keys_in(text: str) -> list[Identity]:
    """Return the recovery keys in a key file's text, or refuse it without quoting it."""
    try:
        keys = [Identity.from_str(found.upper()) for found in SECRET_KEY.findall(text)]
    except pyrage.IdentityError:
        raise Invalid("That recovery key has a wrong character. Copy it again.") from None
    if not keys:
        raise Invalid("That is no recovery key. One has 74 characters, from AGE-SECRET-KEY-1 on.")
    return keys


def is_encrypted(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(FILE_START)) == FILE_START
    return False


def encrypted(file: IO[bytes], public_keys: Sequence[str]) -> Generator[bytes]:
    """Yield the file in chunks that any one of the keys opens, and close it."""
    recipients = [Recipient.from_str(key) for key in public_keys]
    reading_end, writing_end = os.pipe()

    def encrypt() -> None:
        with os.fdopen(writing_end, "wb") as pipe:
            pyrage.encrypt_io(file, pipe, recipients)

    # The pipe closes first, which ends the thread if the rest is not wanted.
    with file, ThreadPoolExecutor(1, "encrypting") as pool, os.fdopen(reading_end, "rb") as pipe:
        encrypting = pool.submit(encrypt)
        yield from iter(lambda: pipe.read(CHUNK_BYTES), b"")
        encrypting.result()


def decrypt(file: IO[bytes], plain: IO[bytes], keys: Sequence[Identity], name: str) -> None:
    """Write out an encrypted file, or refuse a wrong key or a file that is not whole."""
    try:
        pyrage.decrypt_io(file, plain, keys)
    except (pyrage.DecryptError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # The disk's, and not the file's.
        if "No matching keys" in str(error):
            given = " or ".join(name_of(str(key.to_public())) for key in keys)
            raise Invalid(
                f"The recovery key {given} does not open {name}. "
                "It needs the key that was in use when it left the server."
            ) from None
        raise Invalid(f"{name} is cut short or damaged. Fetch it again, or another.") from None
