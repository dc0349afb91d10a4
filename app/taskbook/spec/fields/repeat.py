"""Questions that are asked again for each plant, child or sample."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import pydantic

from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import BadValue, Control, Field, kind
from taskbook.spec.text import Expression

MOST_ROWS = 1000
MOST_NESTED_ROWS = 10_000


@kind
class Repeat(Field):
    """A value is a list of rows, each with the values of `fields` by key."""

    type: Literal["repeat"] = "repeat"
    fields: list["AnyField"] = pydantic.Field(min_length=1)  # type: ignore[name-defined]  # noqa: F821
    # How many rows there are. Without it, the operator adds and removes them.
    count: Annotated[Expression, OPTIONAL] = ""

    fits_the_table = False

    @property
    def inner_fields(self) -> Sequence[Field]:
        return self.fields

    def check(self, value: object) -> list[dict[str, Any]]:
        """Check only the shape. A row's values are checked with the rest of the form."""
        is_short = isinstance(value, list) and len(value) <= MOST_ROWS
        if not (isinstance(value, list) and is_short and all(type(row) is dict for row in value)):
            raise BadValue("not_rows", f"This is not a list of up to {MOST_ROWS:,} rows.")
        if _count_rows(self, value) > MOST_NESTED_ROWS:
            message = f"With the repeats inside it, this has over {MOST_NESTED_ROWS:,} rows."
            raise BadValue("not_rows", message)
        return value

    @property
    def translations(self) -> list[dict[str, str]]:
        inner = (texts for field in self.inner_fields for texts in field.translations)
        return [*super().translations, *inner]

    @property
    def control(self) -> Control:
        return Control("paragraph")

    def parse(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text

    def as_typed(self, value: list[dict[str, Any]]) -> str:
        return json.dumps(value, ensure_ascii=False)

    def show(self, value: list[dict[str, Any]]) -> str:
        return "1 row" if len(value) == 1 else f"{len(value):,} rows"

    def describe(self) -> str:
        return "rows of repeated questions"

    def including(self, older: Self) -> Self:
        by_key = {field.key: field for field in self.inner_fields}
        for field in older.inner_fields:
            newer = by_key.get(field.key)
            by_key[field.key] = newer.including(field) if newer else field
        return self.constructed(fields=list(by_key.values()))


def _count_rows(repeat: Field, rows: object) -> int:
    """Return how many rows an unchecked value has, with those of the repeats inside it."""
    if not isinstance(rows, list):
        return 0
    inner_repeats = [field for field in repeat.inner_fields if field.inner_fields]
    return len(rows) + sum(
        _count_rows(inner, row.get(inner.key))
        for inner in inner_repeats
        for row in rows
        if isinstance(row, dict)
    )
