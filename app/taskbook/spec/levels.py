"""The levels of a choice or a multi-select, and the list that they come from."""

from functools import cached_property
from typing import Annotated, Any

import pydantic
from pydantic import model_validator

from taskbook.spec.declaration import OPTIONAL, Declaration, Titled
from taskbook.spec.text import Expression, Line

MAX_LEVELS = 2000
_PYXFORM_SPELLING = str.maketrans("\u2018\u2019\u201c\u201d\xa0", "''\"\" ")


def as_pyxform_spells(text: str) -> str:
    """Return a text with plain quotation marks and spaces, which is how it reaches an XForm."""
    return text.translate(_PYXFORM_SPELLING)


class Level(Titled):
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


class Listed(Declaration):
    """A field that offers levels. It declares none if its `source` is missing or very long."""

    levels: list[Level] = pydantic.Field(max_length=MAX_LEVELS)
    source: Annotated[Source | None, OPTIONAL] = None

    @cached_property
    def titles_by_key(self) -> dict[str, str]:
        return {level.key: level.name for level in self.levels}

    def spelt_for_odk(self, key: str) -> str:
        return as_pyxform_spells(key)

    @cached_property
    def keys_by_odk_name(self) -> dict[str, str]:
        """Each level's key, by its name in a form that we write. Most are the same."""
        keys: dict[str, str] = {}
        for key in self.titles_by_key:
            name = self.spelt_for_odk(key)
            while name != key and (name in keys or name in self.titles_by_key):
                name += "_"
            keys[name] = key
        return keys
