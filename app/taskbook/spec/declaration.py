"""The bases of everything that an admin declares about a book."""

import pydantic
from pydantic import BaseModel, ConfigDict

from taskbook.spec.text import MAX_LANGUAGES, Language, Line, Name

# For an attribute that is left out of the JSON while it is empty.
OPTIONAL = pydantic.Field(exclude_if=lambda value: not value)


class Declaration(BaseModel):
    """Immutable, so that requests can share it. An unknown name is refused, as it is a typo."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Titled(Declaration):
    """The key is permanent; the title, and its translations in `titles`, change freely."""

    key: Name
    title: Line = ""
    titles: dict[Language, Line] = pydantic.Field(default={}, max_length=MAX_LANGUAGES)

    @property
    def name(self) -> str:
        """What people see: the title, or the key if there is none."""
        return self.title or self.key

    @property
    def translations(self) -> list[dict[str, str]]:
        """Each of its texts' translations, by language, with those of any parts."""
        return [self.titles]
