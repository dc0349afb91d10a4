"""What lets the database be read when its disk is full, and tells that it is."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Lock

from cachetools import TTLCache, cached
from sqlalchemy import URL
from sqlalchemy.orm import Session

RESERVE_FILE = "taskbook.reserve"
# SQLite reads nothing until it has made the index of its log, which takes 32 KB.
BYTES_FOR_A_START = 2**16
RESERVE_BYTES = 16 * BYTES_FOR_A_START
FEWEST_BYTES_FOR_SORTING = 200_000_000
REFUSAL_REMEMBERED_SECONDS = 30

_refusing: TTLCache[URL, bool] = TTLCache(maxsize=16, ttl=REFUSAL_REMEMBERED_SECONDS)
_lock = Lock()


def keep_reserve(folder: Path) -> None:
    """Set a little room aside beside an SQLite database, as far as there is any."""
    with suppress(OSError), (folder / RESERVE_FILE).open("ab") as reserve:
        # Random, as some file systems compress what they store.
        reserve.write(os.urandom(max(0, RESERVE_BYTES - reserve.tell())))


def spend_reserve(folder: Path) -> None:
    """Free enough of the reserve for the database to be opened once."""
    with suppress(OSError):
        reserve = folder / RESERVE_FILE
        os.truncate(reserve, max(0, reserve.stat().st_size - BYTES_FOR_A_START))


@cached(TTLCache(maxsize=16, ttl=1), lock=Lock())
def is_cramped(folder: Path) -> bool:
    """Return True if the folder's disk has no room to spare for the files of a large sort."""
    try:
        return shutil.disk_usage(folder).free < FEWEST_BYTES_FOR_SORTING
    except OSError:
        return False


def note_refusal(url: URL) -> None:
    """Remember for a while that this database could not be written to."""
    with _lock:
        _refusing[url] = True


def refuses_writes(tx: Session) -> bool:
    """Return True if this process has just found that the database cannot be written to."""
    with _lock:
        return tx.get_bind().engine.url in _refusing
