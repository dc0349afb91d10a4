"""Unpacks one post from Collect, before any writer has to wait for it."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Problem
from taskbook.forms import submissions
from taskbook.forms.submissions import Submission
from taskbook.services.transfer.collect import checking, offering
from taskbook.services.transfer.collect.checking import Filled
from taskbook.spec import BadValue, jpegs
from taskbook.tables import Book, StoredXForm


@dataclass
class Arrival:
    """A filled form, with those of its files that came in this post."""

    submission: Submission
    filled: Filled
    # Each photo's digest by its file's name, or "" if it is no readable picture. Once the
    # record is known, also the name under which each recording is kept.
    digests: dict[str, str] = field(default_factory=dict)
    photos: dict[str, bytes] = field(default_factory=dict)  # As a book keeps them, by digest.
    unreadable: dict[str, Problem] = field(default_factory=dict)  # By name.
    files: dict[str, bytes] = field(default_factory=dict)  # The rest, with the unreadable.

    @property
    def digest(self) -> str:
        """What tells a retry, or another part of the same upload."""
        return hashlib.sha256(self.submission.xml).hexdigest()


def unpack(db: Database, book: Book, xml: bytes, parts: Mapping[str, IO[bytes]]) -> Arrival:
    """Read a submission and shrink its photos. A file that no answer names is passed over."""
    submission = submissions.parse(xml)
    offering.carry_forward(db, book)
    with db.read() as tx:
        filled = _best_reading(tx, book, submission, offering.filled_in(tx, book, submission))
    arrival = Arrival(submission, filled)
    by_name = {_as_compared(name): part for name, part in parts.items()}
    for name, key in filled.answers.photo_keys.items():
        if part := by_name.get(_as_compared(name)):
            _add_photo(arrival, name, key, _contents(part))
    for name in filled.answers.file_names:
        if part := by_name.get(_as_compared(name)):
            arrival.files[name] = _contents(part)
    return arrival


def _best_reading(
    tx: Session, book: Book, submission: Submission, forms: Sequence[StoredXForm]
) -> Filled:
    """Read by the newest version that finds no fault, as the phone may have had an older list."""
    if len(forms) > 1:
        for form in forms:
            filled = checking.read(tx, book, submission, form)
            _, causes = checking.check(tx, book, filled, {})
            if not causes:
                return filled
    return checking.read(tx, book, submission, forms[0])


def _as_compared(name: str) -> str:
    """Return a file's name in the form in which a part's header and the XML agree."""
    return unicodedata.normalize("NFC", name.replace("%22", '"'))


def _contents(part: IO[bytes]) -> bytes:
    part.seek(0)
    return part.read()


def _add_photo(arrival: Arrival, name: str, key: str, data: bytes) -> None:
    try:
        jpeg = jpegs.normalised(data)
    except BadValue as error:
        arrival.digests[name] = ""
        arrival.unreadable[name] = Problem(key, error.code, str(error))
        arrival.files[name] = data
    else:
        arrival.digests[name] = hashlib.sha256(jpeg).hexdigest()
        arrival.photos[arrival.digests[name]] = jpeg
