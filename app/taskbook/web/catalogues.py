"""The gettext catalogues, which translate the terminal and the cards that enrol it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from babel import Locale
from babel.messages.pofile import read_po

LOCALES = Path(__file__).with_name("locale")
# The `msgctxt` of the printed cards' messages, which a terminal does not need.
CARD_CONTEXT = "card"
# The `Last-Translator` of a catalogue that no person has checked.
MODEL = "model"


@dataclass(frozen=True)
class Catalogue:
    """One language's translations, by their English text."""

    name: str  # What the language calls itself.
    terminal: dict[str, str]
    card: dict[str, str]
    by_model: bool


@cache
def by_language() -> dict[str, Catalogue]:
    """Return each language's catalogue by its code, English first."""
    english = Catalogue("English", terminal={}, card={}, by_model=False)
    return {"en": english} | {path.stem: _read(path) for path in sorted(LOCALES.glob("*.po"))}


def first_offered(codes: list[str]) -> str:
    """Return the catalogue's code for the first of these languages that has one, or else "en"."""
    candidates = (candidate for code in codes for candidate in (code, code.split("-")[0]))
    return next((code for code in candidates if code in by_language()), "en")


def _read(path: Path) -> Catalogue:
    with path.open("rb") as file:
        messages = read_po(file)

    def texts(context: str | None) -> dict[str, str]:
        wanted = (message for message in messages if message.context == context and message.id)
        return {str(message.id): str(message.string) for message in wanted if message.string}

    name = Locale.parse(path.stem, sep="-").display_name or path.stem
    return Catalogue(
        name=name[0].upper() + name[1:],
        terminal=texts(None),
        card=texts(CARD_CONTEXT),
        by_model=messages.last_translator == MODEL,
    )
