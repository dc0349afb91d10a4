"""A list of rows as paths see it, `root/item/column`, and the index by which rows are found."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache, cached

from taskbook.spec.expressions.values import Element, Scalar, to_number

Row = Mapping[str, str]
Rows = Sequence[Row]
LONGEST_UNINDEXED = 50


@dataclass(eq=False)
class Cell(Element):
    name: str
    parent: Element | None
    text: str
    position: int = 1

    def children(self, name: str) -> Sequence[Element]:
        return ()

    @property
    def scalar(self) -> Scalar:
        return self.text


@dataclass(eq=False)
class Item(Element):
    parent: Element | None
    row: Row
    position: int
    name: str = "item"

    def children(self, name: str) -> Sequence[Element]:
        columns = self.row if name == "*" else [name]
        return [Cell(column, self, self.row[column]) for column in columns if column in self.row]

    @property
    def scalar(self) -> Scalar:
        return ""


@dataclass(eq=False)
class Table(Element):
    """The root of a list. Any name reaches its rows, as an XML file may call them otherwise."""

    rows: Rows
    name: str = "root"
    parent: Element | None = None
    position: int = 1

    def children(self, name: str) -> Sequence[Item]:
        return self._items(range(len(self.rows)))

    def likely(self, column: str, wanted: Scalar) -> Sequence[Item]:
        """Return some rows, among which are all whose `column` equals a value."""
        if len(self.rows) <= LONGEST_UNINDEXED or not isinstance(wanted, str | float):
            return self.children("item")
        is_number = isinstance(wanted, float)
        _, index = _index(self.rows, column, is_number)
        return self._items(index.get(_entry(wanted, is_number), ()))

    def _items(self, places: Iterable[int]) -> list[Item]:
        return [Item(self, self.rows[place], place + 1) for place in places]

    @property
    def scalar(self) -> Scalar:
        return ""


def _entry(value: Scalar, is_number: bool) -> Scalar:
    return round(to_number(value), 9) if is_number else value


@cached(LRUCache(32), key=lambda rows, *rest: (id(rows), *rest), lock=threading.Lock())
def _index(rows: Rows, column: str, is_number: bool) -> tuple[Rows, dict[Scalar, list[int]]]:
    """Return the places of a column's values. The rows are kept, so their id is not used again."""
    places = defaultdict(list)
    for place, row in enumerate(rows):
        places[_entry(row.get(column, ""), is_number)].append(place)
    return rows, places
