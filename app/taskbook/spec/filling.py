"""A form with one record's values: what is asked, calculated, required and allowed.

Each thing is worked out when it is first wanted, so a field may depend on one below it. The twin
is `web/static/logic/filling.js`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from taskbook.spec.expressions import BadExpression, Tree, parse, stored
from taskbook.spec.expressions.dates import Clock
from taskbook.spec.expressions.evaluator import Evaluator
from taskbook.spec.expressions.lists import Rows, Table
from taskbook.spec.expressions.syntax import DEEPEST, walk
from taskbook.spec.expressions.values import CannotTell, Element, Scalar, as_one_word
from taskbook.spec.nodes import Holder, Node, Saved
from taskbook.spec.parts import Part

if TYPE_CHECKING:
    from taskbook.spec.book import Spec

__all__ = ["Circumstances", "Filling", "Node"]

Result = TypeVar("Result")


@dataclass(frozen=True)
class Circumstances:
    """What expressions read besides the record.

    Without `now`, the record is being checked later. Nothing can then be told that rests on the
    device's clock or zone, on chance, on once() or on the last saved record.
    """

    lists: Mapping[str, Rows] = field(default_factory=dict)  # Those that are attached.
    now: datetime | None = None  # In the device's time zone.
    last_saved: Mapping[str, Any] | None = None
    language: str = ""


class _TooDeep(Exception):
    """Unwinds a long chain of fields that depend on each other, to take it up from its far end."""


class Filling(Evaluator):
    """The values must each have passed their field's `check`. They must not change afterwards."""

    def __init__(
        self, spec: "Spec", values: Mapping[str, Any], circumstances: Circumstances | None = None
    ) -> None:
        self.spec = spec
        self.circumstances = circumstances or Circumstances()
        self.clock = Clock(self.circumstances.now)
        self.is_later = self.circumstances.now is None
        self._results: dict[Callable[[], Any], Any] = {}
        self._under_way: dict[Callable[[], Any], None] = {}
        self._top = Holder(self, spec.outline, values)
        self.nodes = self._top.nodes

    def walk(self) -> Iterator[Node]:
        """Yield each field's node in the order of the form: a repeat, and then those in it."""
        return self._top.walk()

    def values(self) -> dict[str, Any]:
        """Return the values, with the calculated ones and without any that are not relevant."""
        return self._top.values()

    def triggered_by(self, changed: Node) -> list[tuple[Node, Any]]:
        """Return the nodes that a change of this one sets, each with its new value."""
        settings = []
        for key, branch in self.spec.branches.items():
            for trigger in getattr(branch.item, "triggers", ()):
                with suppress(CannotTell):
                    if self.names_to(trigger.key) == self.names_to(changed.item.key):
                        targets = self.nodes_of(key, changed)
                        settings += [(node, node.value_of(trigger.value)) for node in targets]
        return settings

    # What nodes ask of it

    def once(self, work: Callable[[], Result]) -> Result | None:
        """Return what a node's method gives, and remember it. None if it depends on itself."""
        if work not in self._results:
            if work in self._under_way:
                return None
            is_first = not self._under_way
            self._under_way[work] = None
            if is_first:
                while self._under_way:
                    with suppress(_TooDeep):
                        self._do(next(reversed(self._under_way)), 0)
            elif self.depth > DEEPEST + 10:
                raise _TooDeep
            else:
                self._do(work, self.depth + 1)
        result: Result = self._results[work]
        return result

    def _do(self, work: Callable[[], Any], depth: int) -> None:
        outer, self.depth = self.depth, depth
        try:
            self._results[work] = work()
            del self._under_way[work]
        finally:
            self.depth = outer

    def tree(self, expression: str) -> Tree:
        try:
            return parse(expression)
        except BadExpression:
            raise CannotTell from None

    def nodes_of(self, key: str, start: Part) -> list[Node]:
        """Return the nodes that ${key} means at a place, whether relevant or not."""
        found = self.select(["path", "field", key, []], start.scope)
        return [node for node in found if isinstance(node, Node)]

    def is_drawn(self, node: Node) -> bool:
        """Return True if a node has a value that chance alone gave it, and so keeps that."""
        if node.given is None:
            return False
        with suppress(CannotTell):
            parts = [part for part in walk(self.tree(node.item.calculation)) if type(part) is list]
            is_by_chance = any(part[:2] in (["call", "random"], ["call", "uuid"]) for part in parts)
            return is_by_chance and not any(part[0] == "path" for part in parts)
        return False

    def translated(self, text: str, translations: Mapping[str, str]) -> str:
        language = self.circumstances.language
        return translations.get(language) or translations.get(language.split("-")[0]) or text

    # What the evaluator asks of it

    def root(self, is_last_saved: bool) -> Element:
        return self._last_saved if is_last_saved else self._top

    @cached_property
    def _last_saved(self) -> Element:
        self.clock.known_time()
        return Saved(self, self.spec.outline, self.circumstances.last_saved or {})

    def names_to(self, key: str) -> Sequence[str]:
        if branch := self.spec.named_branches.get(key):
            return branch.path
        raise CannotTell

    def table(self, name: str) -> Table:
        lists = self.spec.lists if name in self.spec.lists else self.circumstances.lists
        if (rows := lists.get(name)) is None:
            raise CannotTell
        return Table(rows)

    def kept(self, question: Element) -> Scalar:
        if not isinstance(question, Node):
            return ""
        return stored.to_scalar(question.item, question.given, self.clock)

    def level_title(self, question: Element, key: str) -> str:
        if not isinstance(question, Node):
            raise CannotTell
        for level in getattr(question.item, "levels", ()):
            if key in (level.key, as_one_word(level.key)):
                if self.is_later and level.titles:  # The operator's language is not known.
                    raise CannotTell
                return self.translated(level.name, level.titles)
        column = question.source.title_column if question.source else ""
        return next((item.row.get(column, key) for item in question.items_of(key)), "")
