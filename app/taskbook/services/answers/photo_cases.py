"""Gives cases their photos' features, without which a model does not answer them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import InvalidValues, Problem
from taskbook.model.cases import applicable
from taskbook.services.books.access import Right, Visit
from taskbook.services.records import photo_features
from taskbook.services.runs import photo_reading
from taskbook.spec import BadValue, Field, Spec, Values, jpegs
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import Book

Name = TypeVar("Name")

SEND_THE_PHOTO = "Send the photo itself, as a data URL."


def photo_keys(spec: Spec, case: Values) -> list[str]:
    """Return the keys of the photos in a case that a model of this spec reads."""
    used = applicable(spec, case)
    return [parameter.key for parameter in spec.photo_parameters if used.get(parameter.key)]


@contextmanager
def naming(field: Field) -> Iterator[None]:
    """Turn a bad value into a refusal that names its field."""
    try:
        yield
    except BadValue as error:
        raise InvalidValues([Problem(field.key, error.code, str(error))]) from None


def ready(tx: Session, book: Book, spec: Spec, stored: Mapping[Name, Values]) -> dict[Name, Values]:
    """Return records' values as a model reads them, less those with a photo still to be encoded."""
    cases = photo_features.attach(tx, book.id, spec, list(stored.values()))
    return {
        name: case
        for name, case in zip(stored, cases, strict=True)
        if photo_features.is_ready(spec, case)
    }


def encoded(db: Database, visit: Visit, spec: Spec, case: Values) -> dict[str, EncodedPhoto]:
    """Return, by key, the photos that a program has sent in a checked case, with their features."""
    photos: dict[str, EncodedPhoto] = {}
    sent = {}
    for key in photo_keys(spec, case):
        field = spec.entered[key]
        digest, file = field.split_file(case[key])
        with naming(field):
            if file is None:
                photos[key] = _of_digest(db, visit, digest)
            else:
                sent[key] = jpegs.normalised(file)
    if sent:
        read = photo_reading.read_now(db, visit.book, list(sent.values()))
        photos.update(zip(sent, read, strict=True))
    return photos


def _of_digest(db: Database, visit: Visit, digest: str) -> EncodedPhoto:
    """Return a photo that the book has, but only to someone who may read its records."""
    if visit.may(Right.READ):
        with db.read() as tx:
            if found := photo_features.find(tx, visit.book.id, [digest]):
                return found[digest]
    raise BadValue("not_photo", SEND_THE_PHOTO)
