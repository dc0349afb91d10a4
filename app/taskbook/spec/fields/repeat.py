"""Questions that are asked again for each plant, child or sample."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pydantic

from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import BadValue, Field, kind
from taskbook.spec.text import Expression

MOST_ROWS = 1000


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
        is_rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        if not is_rows or len(value) > MOST_ROWS:  # type: ignore[arg-type]
            raise BadValue("not_rows", f"This is not a list of up to {MOST_ROWS:,} rows.")
        return value  # type: ignore[return-value]
