"""A form's labels, hints and messages in each language, as plain text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from taskbook.forms.reading import languages, limits
from taskbook.forms.reading.document import XForm, attachment_at
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation
from taskbook.spec.text import CONTROL, MAX_LANGUAGES, single_spaced

LONGEST_TITLE = 60
ITEXT = re.compile(r"\s*jr:itext\(\s*(['\"])(.*)\1\s*\)\s*")
REFERENCE = re.compile(r"\$\{([^}]*)\}")
LINE_BREAK = re.compile(r"<br\s*/?>|</p>|</li>", re.IGNORECASE)
TAG = re.compile(r"</?(span|b|i|u|p|em|strong|font|div|h[1-6]|su[bp]|[uo]l|li)\b[^<>]*>", re.I)
HEADING = re.compile(r"^ *#{1,6} *(?=[^\W\d]|[*_$])(?<!# )|^ *#{1,6} +(?=[^a-z])", re.MULTILINE)
EMPHASIS = re.compile(r"(?<![\w\\*])(\*{1,3}|_{1,2})(?=[^\s*_])([^\n]{1,500}?)(?<=\S)\1(?![\w*])")
LINK = re.compile(r"\[([^\][]+)\]\((https?://[^\s()]+)\)")
ESCAPE = re.compile(r"\\([*_#\\])")

# Returns what stands in a text for the `value` of an <output>.
ShowOutput = Callable[[str], str]


@dataclass(frozen=True)
class Wording:
    """A text in the form's main language, and in the others by their codes."""

    text: str = ""
    translations: dict[str, str] = field(default_factory=dict)

    @classmethod
    def plain(cls, styled: str) -> "Wording":
        return cls(plain(styled))

    def map(self, change: Callable[[str], str]) -> "Wording":
        changed = {code: change(text) for code, text in self.translations.items()}
        return Wording(change(self.text), changed)

    def declared(self, attribute: str) -> dict[str, object]:
        """Return it as an attribute of a field, and the plural that holds its translations."""
        return {attribute: self.text, f"{attribute}s": self.translations}


class Texts:
    """Reads the texts of one form, and collects the files that they name."""

    def __init__(self, form: XForm) -> None:
        self.limitations: list[Limitation] = []
        self.files: dict[str, None] = {}
        translations = form.model.findall("itext/translation")
        limits.check_count(len(translations), MAX_LANGUAGES, "languages")
        translations.sort(key=lambda translation: translation.get("default") is None)
        # Each language's code with its texts by id. The main language is first.
        self._languages = [
            (self._code(translation, number), {text.get("id"): text for text in translation})
            for number, translation in enumerate(translations)
        ]

    def _code(self, translation: Element, number: int) -> str:
        name = translation.get("lang", "default")
        if code := languages.code_of(name):
            return code
        if name == "default":
            return ""
        code = languages.private_code(number)
        self.limitations.append(said.UncodedLanguage(language=name, given=code))
        return code

    def of(self, element: Element | None, show: ShowOutput) -> Wording:
        """Return the wording of a label or a hint."""
        if element is None:
            return Wording()
        if reference := ITEXT.fullmatch(element.get("ref", "")):
            return self.by_id(reference[2], show)
        return Wording(_written(element, show))

    def of_message(self, message: str, show: ShowOutput) -> Wording:
        """Return the wording of a bind's message."""
        reference = ITEXT.fullmatch(message)
        return self.by_id(reference[2], show) if reference else Wording.plain(message)

    def by_id(self, text_id: str, show: ShowOutput) -> Wording:
        """Return a translated text, followed by any guidance. A language that lacks it has none."""
        found = []
        for code, texts in self._languages:
            values = [
                value
                for form in (None, "long", "guidance")
                for value in texts.get(text_id, ())
                if value.get("form") == form
            ]
            parts = (_written(value, show) for value in values)
            if text := "\n".join(part for part in parts if part not in ("", "-")):
                found.append((code, text))
        if not found:
            return Wording()
        # A text with no translation is taken for English, so that needs no copy.
        main = found[0][1]
        return Wording(
            main, {code: text for code, text in found if code and (code, text) != ("en", main)}
        )

    def picture_of(self, element: Element | None) -> str:
        """Return the name of the picture that goes with a label, or ""."""
        reference = None if element is None else ITEXT.fullmatch(element.get("ref", ""))
        return self.picture_by_id(reference[2]) if reference else ""

    def picture_by_id(self, text_id: str) -> str:
        """Return the first picture of a translated text. Its other files are only for Collect."""
        picture = ""
        for _, texts in self._languages:
            for value in texts.get(text_id, ()):
                if value.get("form") and (file := attachment_at(value.text or "")):
                    self.files[file] = None
                    if value.get("form") == "image" and picture in ("", file):
                        picture = file
                    else:
                        self.limitations.append(said.UnplayedMedia(file=file))
        return picture


def _written(element: Element, show: ShowOutput) -> str:
    parts = [element.text or ""]
    for child in element:
        if child.tag == "output":
            parts.append(show(child.get("value") or child.get("ref", "")))
        else:
            parts.append(_written(child, show))
        parts.append(child.tail or "")
    return plain("".join(parts))


def plain(text: str) -> str:
    """Return a text without the Markdown and HTML with which Collect styles it.

    >>> plain('## **Leaves** of <span style="color:red">${plot_a_b}</span>, 2 * 3 * 4')
    'Leaves of ${plot_a_b}, 2 * 3 * 4'
    >>> plain("# of plants")
    '# of plants'
    """
    text = TAG.sub("", LINE_BREAK.sub("\n", text))
    text = EMPHASIS.sub(_without_emphasis, HEADING.sub("", text))
    text = ESCAPE.sub(r"\1", LINK.sub(r"\1 (\2)", text))
    lines = (single_spaced(CONTROL.sub(" ", line)) for line in text.splitlines())
    return "\n".join(filter(None, lines))


def _without_emphasis(styled: re.Match[str]) -> str:
    is_in_a_key = styled.string.endswith("${", 0, styled.start())
    return styled[0] if is_in_a_key else styled[2]


def title_of(text: str) -> str:
    """Return the start of a wording, on one line and without the answers that it quotes.

    >>> title_of("Height of ${plant}:")
    'Height of …'
    """
    title = single_spaced(REFERENCE.sub("…", text)).rstrip(": ")
    return shortened(title, LONGEST_TITLE) if title.strip("… ") else ""


def shortened(text: str, longest: int) -> str:
    """Cut a text to a length, between words if it can be.

    >>> shortened("Leaves with spots", 14)
    'Leaves with…'
    """
    if len(text) <= longest:
        return text
    start = text[: longest - 1]
    words = start.rpartition(" ")[0]
    return (words if 2 * len(words) > longest else start).rstrip(" ,;:(") + "…"
