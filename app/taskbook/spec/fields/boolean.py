"""Yes or no."""

from typing import Any, Literal

from taskbook.errors import printable
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import BadValue, kind
from taskbook.spec.fields.families import LevelsField

TYPED_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


@kind
class YesNo(LevelsField):
    """A value is true or false."""

    type: Literal["boolean"] = "boolean"

    sql_type = "boolean"

    @property
    def options(self) -> dict[Any, str]:
        return {True: "Yes", False: "No"}

    def check(self, value: object) -> bool:
        if not isinstance(value, bool):
            raise BadValue("not_boolean", f'"{printable(str(value))}" is neither true nor false.')
        return value

    def parse(self, text: str) -> Any:
        return TYPED_FLAGS.get(text.lower(), text)

    def as_typed(self, value: bool) -> str:
        return "true" if value else "false"

    def to_xml(self, value: bool) -> str:
        return "yes" if value else "no"

    def describe(self) -> str:
        return "yes or no"

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.flags()
