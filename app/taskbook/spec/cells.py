"""What a field may ask of a spreadsheet's column. `sheets.columns.ColumnReader` provides it."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

# What each different cell of a column stands for. None is a gap.
CellValues = dict[Any, Any]


class CellReader(Protocol):
    """The ways to read a column. Each sees all of it, so it can tell how the file spells things."""

    def numbers(self, unit: str, low: float, high: float) -> CellValues:
        """Read numbers in a unit. The limits tell a code for a gap, and whether 50% is 0.5."""

    def dates(self) -> CellValues:
        """Read dates, as ISO text."""

    def levels(self, titles: Mapping[str, str]) -> CellValues:
        """Read the keys of levels, from a key or a title in any letter case.

        `titles` has each level's title, by key. Other words are kept, except marks such as "n/a".
        """

    def several(self, parse: Callable[[str], Any], titles: Mapping[str, str]) -> CellValues:
        """Read lists of levels with `parse`. A mark such as "n/a" is a gap, unless a level."""

    def flags(self) -> CellValues:
        """Read yes and no, however they are spelt. Other words are kept, for `check` to refuse."""

    def texts(self) -> CellValues:
        """Read each cell as it is written. Only an empty one is a gap, unless the user says."""

    def identifiers(self) -> CellValues:
        """Like `texts`, but give codes the leading zeros that they had in earlier files."""

    def places(self, parse: Callable[[str], Any]) -> CellValues:
        """Read places as survey tools write them, and other cells with `parse`."""

    def parsed(self, parse: Callable[[str], Any]) -> CellValues:
        """Read cells with `parse`, which may raise `BadValue`. Marks such as "n/a" are gaps."""
