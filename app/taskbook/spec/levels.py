"""The levels of a choice or a multi-select, and the list that they come from."""

from typing import Annotated, Any, TypeGuard

import pydantic
from pydantic import model_validator

from taskbook.spec.declaration import OPTIONAL, Declaration, Titled
from taskbook.spec.text import MAX_LANGUAGES, UNSTORABLE, Expression, Language, Line, LongLine

MAX_LEVELS = 2000
LONGEST_KEY = 200
_PYXFORM_SPELLING = str.maketrans("\u2018\u2019\u201c\u201d\xa0", "''\"\" ")


def as_pyxform_spells(text: str) -> str:
    """Return a text with plain quotation marks and spaces, which is how it reaches an XForm."""
    return text.translate(_PYXFORM_SPELLING)


def is_a_key(value: object) -> TypeGuard[str]:
    """Return True if a level could have this key."""
    return isinstance(value, str) and 0 < len(value) <= LONGEST_KEY and not UNSTORABLE.search(value)


class Level(Titled):
    title: LongLine = ""
    titles: dict[Language, LongLine] = pydantic.Field(default={}, max_length=MAX_LANGUAGES)
    # The attachment that is shown beside its title.
    picture: Annotated[Line, OPTIONAL] = ""

    @model_validator(mode="before")
    @classmethod
    def _from_key_alone(cls, data: Any) -> Any:
        return {"key": data} if isinstance(data, str) else data


class Source(Declaration):
    """The list whose rows a field offers: one of `Spec.lists`, or an attachment by its stem."""

    name: Line
    filter: Expression = ""  # Only the rows for which this holds are offered.
    key_column: Line = "name"
    title_column: Line = "label"
