"""What a choice and a multi-select have in common."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

import pydantic
from pydantic import model_validator

from taskbook.errors import printable
from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import EncodableField
from taskbook.spec.levels import MAX_LEVELS, Level, Source, as_pyxform_spells


class Listed(EncodableField):
    """A field that offers levels. It declares none if its `source` is missing or very long."""

    levels: list[Level] = pydantic.Field(max_length=MAX_LEVELS)
    source: Annotated[Source | None, OPTIONAL] = None

    @cached_property
    def titles_by_key(self) -> dict[str, str]:
        return {level.key: level.name for level in self.levels}

    @property
    def level_titles(self) -> dict[Any, str]:
        return self.titles_by_key

    @property
    def long_list(self) -> Source | None:
        return None if self.levels else self.source

    def with_titles(self, titles: Mapping[str, str], value: Any) -> Self:
        keys = value if isinstance(value, list) else [value]
        named = [Level.model_construct(key=key, title=titles[key]) for key in keys if key in titles]
        others = [level for level in self.levels if level.key not in titles]
        return self.constructed(levels=named + others)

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

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if not (self.levels or self.source):
            raise ValueError(f'"{self.name}" needs at least one level')
        if len(self.titles_by_key) < len(self.levels):
            raise ValueError(f'"{self.name}" has the same level twice')
        return self

    @property
    def why_no_input(self) -> str | None:
        if self.levels:
            return None
        return f"its list is missing, or has more than {MAX_LEVELS:,} rows"

    @property
    def translations(self) -> list[dict[str, str]]:
        return [*super().translations, *(level.titles for level in self.levels)]

    @property
    def levels_in_words(self) -> str:
        if not self.levels and self.source:
            return f'the list "{self.source.name}"'
        return f"{len(self.levels)}: {printable(', '.join(self.titles_by_key), 80)}"

    def including(self, older: Self) -> Self:
        retired = [level for level in older.levels if level.key not in self.titles_by_key]
        return self.constructed(levels=self.levels + retired) if self.levels and retired else self

    def describe_change(self, older: Self) -> str | None:
        retired = [level.name for level in older.levels if level.key not in self.titles_by_key]
        if self.levels and retired:
            lost = printable(", ".join(retired), 300)
            return f"loses {lost}. Records keep these; training sees a gap."
        return None
