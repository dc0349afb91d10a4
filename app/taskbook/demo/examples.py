"""Three small books, imported as a user would: a ranking, a fuzzy estimate and a series."""

import csv
import io
from importlib.resources import files

from taskbook.db import Database
from taskbook.services.books import books
from taskbook.services.books.books import About
from taskbook.services.editing import policy
from taskbook.services.runs import runs
from taskbook.services.transfer.imports import loading
from taskbook.services.transfer.imports.choices import Choices
from taskbook.sheets import table
from taskbook.spec.index import GROUPS, Index, Mark
from taskbook.tables import Book, User

REPEATER_INDEX = Index(
    marks={group: Mark(group=group, better="higher") for group in GROUPS},
    groups=dict(zip(GROUPS, (0.649, 0.122, 0.229, 1.0), strict=True)),
    scaled=True,
    known_j="J",
)


def data(name: str) -> bytes:
    """Return one of the demo's CSV files."""
    return (files("taskbook.demo") / "data" / f"{name}.csv").read_bytes()


def fuzzy_cars() -> bytes:
    """Return the cars' CSV with simulated ranges: from 15% below each distance to 25% above."""
    _, *rows = csv.reader(io.StringIO(data("cars").decode()))
    lines = (
        f"{speed},{0.85 * float(feet):.1f},{feet},{1.25 * float(feet):.1f}" for speed, feet in rows
    )
    return "\n".join(["speed,distance (low),distance,distance (high)", *lines]).encode()


def load(db: Database, admin: User) -> None:
    """Make the three books."""
    _load_ranking(db, admin)
    _load_fuzzy_estimate(db, admin)
    _load_series(db, admin)


def _load_ranking(db: Database, admin: User) -> None:
    about = About(
        title="Repeaters: a ranking",
        description="From Bukharin, Melnikov and Navoev (2015). See Ask, Ranking.",
    )
    book = _import(db, admin, data("repeaters"), Choices(slug="repeaters"), about)
    with db.write() as tx:
        policy.change(tx, admin, book, {"index": REPEATER_INDEX})


def _load_fuzzy_estimate(db: Database, admin: User) -> None:
    about = About(
        title="Stopping distance: a fuzzy estimate",
        description="From Ezekiel (1930), with simulated ranges. See Ask, Fuzzy estimate.",
    )
    _import(db, admin, fuzzy_cars(), Choices(slug="cars"), about)


def _load_series(db: Database, admin: User) -> None:
    about = About(
        title="Temperature: a series",
        description="Monthly means at Nottingham in °F, from Anderson (1976). See Ask, Series.",
    )
    choices = Choices(slug="nottingham", series="temperature")
    book = _import(db, admin, data("nottingham"), choices, about)
    runs.request_by_hand(db, admin, book)


def _import(db: Database, admin: User, file: bytes, choices: Choices, about: About) -> Book:
    loading.load_now(
        db, admin, loading.plan_table(db, table.read(file), choices, f"{choices.slug}.csv")
    )
    with db.write() as tx:
        book = books.named(tx, choices.slug)
        books.describe(tx, admin, book, about)
        return book
