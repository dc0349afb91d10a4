"""The questions of a form that is being filled in, and the record and rows that hold them.

Whatever cannot be told takes its safe meaning: the question is asked but not required, any answer
passes, and the value that was given stands.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from taskbook.spec.expressions import stored
from taskbook.spec.expressions.lists import Item, Row
from taskbook.spec.expressions.values import (
    CannotTell,
    Element,
    Scalar,
    to_integer,
)
from taskbook.spec.fields.base import Field
from taskbook.spec.levels import Source
from taskbook.spec.outline import Branch
from taskbook.spec.parts import Part
from taskbook.spec.rows import Place

if TYPE_CHECKING:
    from taskbook.spec.filling import Filling


class Holder(Part):
    """The top of a form, or a row of a repeat. Its `nodes` are all that its values can be of."""

    def __init__(
        self,
        filling: "Filling",
        branches: list[Branch],
        given: Mapping[str, Any],
        repeat: "Node | None" = None,
        index: int = 0,
    ) -> None:
        super().__init__(filling, repeat.parent if repeat else None, repeat.name if repeat else "")
        self.item = repeat.item if repeat else None
        self.place: Place = (*repeat.place, index) if repeat else ()
        self.position = index + 1
        self.is_row = repeat is not None
        self.given = given
        self.nodes: dict[str, Any] = {}
        self._make_members(self, branches)

    def _make_members(self, parent: Part, branches: list[Branch]) -> None:
        """Make the members of this holder, or of a group in it."""
        for branch in branches:
            member: Part
            if isinstance(branch.item, Field):
                member = self.nodes[branch.item.key] = Node(branch, parent, self)
            else:
                member = self.nodes[branch.item.key] = Part(self.filling, parent, branch.path[-1])
                member.item = branch.item
                self._make_members(member, branch.children)
            parent.add(member)

    @property
    def questions(self) -> list["Node"]:
        return [node for node in self.nodes.values() if isinstance(node, Node)]

    def walk(self) -> Iterator["Node"]:
        """Yield each field's node in the order of the form: a repeat, and then those in it."""
        for node in self.questions:
            yield node
            for row in node.rows:
                yield from row.walk()

    def values(self) -> dict[str, Any]:
        """Return the values, with the calculated ones and without any that are not relevant."""
        pairs = ((node.item.key, node.value) for node in self.questions)
        return {key: value for key, value in pairs if value is not None}


class Saved(Holder):
    """The record that was saved last. Its values stand as they are."""

    is_saved = True


class Node(Part):
    """A field, in one row if it lies in a repeat."""

    item: Field

    def __init__(self, branch: Branch, parent: Part, record: Holder) -> None:
        super().__init__(parent.filling, parent, branch.path[-1])
        assert isinstance(branch.item, Field)
        self.item = branch.item
        self.place: Place = (*record.place, self.item.key)
        self.given = record.given.get(self.item.key)
        self.is_repeat = bool(branch.children)
        rows = self.given if self.is_repeat and isinstance(self.given, list) else []
        self.rows = [
            Holder(self.filling, branch.children, row, self, index)
            for index, row in enumerate(rows)
        ]

    @property
    def elements(self) -> Sequence[Part]:
        return self.rows if self.is_repeat else (self,)

    def find_relevance(self) -> bool | None:
        if not self.rows:
            return super().find_relevance()
        of_rows = {row.relevance for row in self.rows}
        return True if True in of_rows else None if None in of_rows else False

    def _calculate(self) -> tuple[Any, Scalar] | None:
        """Return the result as it is stored and as expressions see it, if it can be told."""
        filling = self.filling
        is_unsure = self.relevance is None and filling.is_later
        if self.is_saved or not self.is_relevant or is_unsure or filling.is_drawn(self):
            return None
        try:
            result = self.result(self.item.calculation)
            value = stored.to_stored(self.item, result, filling.clock)
        except CannotTell:
            return None
        return value, result

    @property
    def _calculated(self) -> tuple[Any, Scalar] | None:
        return self.filling.once(self._calculate) if self.item.calculation else None

    @property
    def is_calculated(self) -> bool:
        """True if its value was worked out here. If not, the value that was given stands."""
        return self._calculated is not None

    @property
    def value(self) -> Any:
        """Its value as it is stored, still to be checked. None if it is blank or not relevant."""
        if not self.is_relevant:
            return None
        if self.is_repeat:
            return [row.values() for row in self.rows if row.is_relevant] or None
        if calculated := self._calculated:
            return calculated[0]
        return None if self.given in ("", []) else self.given

    @property
    def scalar(self) -> Scalar:
        clock = self.filling.clock
        if self.is_repeat:
            return ""
        if calculated := self._calculated:
            return stored.settled(self.item, calculated[1], clock)
        if self.item.calculation and self.filling.is_later and self.item.type not in stored.TYPED:
            raise CannotTell  # On the device it may have been a number, a date or a truth.
        return stored.to_scalar(self.item, self.given, clock)

    @property
    def is_required(self) -> bool:
        condition = self.item.required_if
        if self.relevance is not True:
            return False
        return self.holds(condition) is True if condition else self.item.required

    @property
    def meets_constraint(self) -> bool:
        """False only if it has a value, and its constraint is known to refuse that."""
        constraint = self.item.constraint
        return not constraint or self.value is None or self.holds(constraint) is not False

    @property
    def count(self) -> int | None:
        """How many rows a repeat should have, if the form says."""
        if expression := getattr(self.item, "count", ""):
            with suppress(CannotTell):
                return max(0, to_integer(self.result(expression)))
        return None

    @property
    def default(self) -> Any:
        """The value with which it starts, in a new record or row."""
        with suppress(CannotTell):
            return self.value_of(self.item.default)
        return None

    def value_of(self, expression: str) -> Any:
        """Return an expression's result as this field stores it, or raise `CannotTell`."""
        result = self.result(expression) if expression else ""
        return stored.to_stored(self.item, result, self.filling.clock)

    @property
    def source(self) -> Source | None:
        return getattr(self.item, "source", None)

    @cached_property
    def offered(self) -> Sequence[Row] | None:
        """The rows of its source that pass the filter. None if it has none, or we cannot tell."""
        if source := self.source:
            with suppress(CannotTell):
                table = self.filling.table(source.name)
                if not source.filter:
                    return table.rows
                test = self.filling.tree(source.filter)
                return self._passing(self.filling.likely(table, test, self.scope), source)
        return None

    def offers(self, key: str) -> bool:
        """Return False if its source is known to lack this level, or to filter it out."""
        if source := self.source:
            with suppress(CannotTell):
                return bool(self._passing(self.items_of(key), source))
        return True

    def items_of(self, key: str) -> list[Item]:
        """Return the rows of its source that stand for a level."""
        if not (source := self.source):
            return []
        likely = self.filling.table(source.name).likely(source.key_column, key)
        return [item for item in likely if item.row.get(source.key_column) == key]

    def _passing(self, items: Sequence[Element], source: Source) -> list[Row]:
        tests = [self.filling.tree(source.filter)] if source.filter else []
        passed = self.filling.filtered(items, tests, self.scope)
        return [item.row for item in passed if isinstance(item, Item)]
