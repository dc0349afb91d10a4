"""The printable sheet of cards, each of which enrols one phone."""

import re
from datetime import UTC
from typing import Annotated

from babel import Locale
from babel.dates import format_datetime
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError

from taskbook.errors import Invalid, printable
from taskbook.services.accounts import tokens
from taskbook.services.books import enrolment_sheets, languages
from taskbook.services.books.enrolment_sheets import MAX_NAMES, Card
from taskbook.spec.text import Name, single_spaced
from taskbook.web import catalogues
from taskbook.web.context import Db
from taskbook.web.forms import EmptyIsNone, on_refusal
from taskbook.web.page import Managing, Page
from taskbook.web.pages.books.terminals import reach_of

router = APIRouter(prefix="/books/{slug}/terminals/sheets")

# The text of a card, which each catalogue translates.
TRUST_STEP = "First trust the server: {address}"
STEPS = (
    "Scan the QR code, or open the address.",
    "Install before you enrol: choose Add to Home Screen, under Share on an iPhone or in the menu "
    "on Android.",
    "Open the new app, type the code and press Enrol.",
)
EXPIRY = "Works once, until {time} UTC."


class SheetForm(BaseModel):
    """The page brings the key, so that a second press makes the same sheet."""

    key: Annotated[str, StringConstraints(pattern="^[0-9a-f]{48}$")]


class NamesForm(SheetForm):
    """`first` is the number of the first phone, if they are only counted."""

    pasted: str = ""
    count: Annotated[Annotated[int, Field(ge=1, le=MAX_NAMES)] | None, EmptyIsNone] = None
    first: Annotated[int, Field(ge=1, le=1_000_000)] = 1

    @property
    def names(self) -> list[str]:
        lines = [single_spaced(line) for line in self.pasted.splitlines() if line.strip()]
        if lines and self.count not in (None, len(lines)):
            raise Invalid("Give either names or a number of phones, and leave the other box empty.")
        for line in lines:
            _check_name(line)
        return lines or enrolment_sheets.numbered_names(self.first, self.count or 0)


def _check_name(line: str) -> None:
    try:
        TypeAdapter(Name).validate_python(line)
    except ValidationError:
        raise Invalid(f'"{printable(line)}" is not plain text of up to 200 characters.') from None


@router.get("")
def sheet_form(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        waiting = enrolment_sheets.unenrolled(tx, page.book)
        first = enrolment_sheets.next_number(tx, page.book)
    return page.render(
        "books/terminals/sheet_form.html",
        waiting=waiting,
        first=first,
        most=MAX_NAMES,
        key=tokens.new_secret(),
        reprint_key=tokens.new_secret(),
    )


@router.post("")
@on_refusal(sheet_form)
def make_sheet(page: Managing, db: Db) -> Response:
    form = page.form.read(NamesForm)
    with db.write() as tx:
        enrolled = enrolment_sheets.make(tx, page.user, page.book, form.key, form.names)
    notice = f"Already enrolled, and so given no card: {printable(', '.join(enrolled), 200)}."
    return page.redirect("show_sheet", notice if enrolled else "", key=form.key)


@router.post("/unenrolled")
@on_refusal(sheet_form)
def reprint_sheet(page: Managing, db: Db) -> Response:
    form = page.form.read(SheetForm)
    with db.write() as tx:
        enrolment_sheets.make_for_unenrolled(tx, page.user, page.book, form.key)
    return page.redirect("show_sheet", key=form.key)


@router.get("/{key}")
def show_sheet(key: str, page: Managing, db: Db, language: str = "") -> Response:
    """Show the cards in the language asked for, else the book's first, else the browser's."""
    with db.read() as tx:
        cards = enrolment_sheets.cards(tx, page.book, key)
    accepted = re.findall(r"[A-Za-z-]{2,}", page.request.headers.get("accept-language", ""))
    language = catalogues.first_offered([language, *languages.of_book(page.book), *accepted])
    return page.render(
        "books/terminals/sheet.html",
        key=key,
        cards=[(card, _expiry(card, language)) for card in cards],
        steps=_steps(page, language),
        language=language,
        catalogues=catalogues.by_language(),
        **reach_of(page),
    )


def _translated(text: str, language: str) -> str:
    return catalogues.by_language()[language].card.get(text, text)


def _steps(page: Page, language: str) -> list[str]:
    steps = [_translated(step, language) for step in STEPS]
    if page.request.app.state.authority:
        address = page.public_url_for("show_trust")
        steps.insert(0, _translated(TRUST_STEP, language).format(address=address))
    return steps


def _expiry(card: Card, language: str) -> str:
    locale = Locale.parse(language, sep="-")
    time = format_datetime(card.expires_at, "d MMM y, HH:mm", UTC, locale)
    return _translated(EXPIRY, language).format(time=time)
