"""Finds the elements that a path names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from taskbook.spec.expressions.dates import Clock
from taskbook.spec.expressions.lists import Table
from taskbook.spec.expressions.syntax import Tree, walk
from taskbook.spec.expressions.values import (
    CannotTell,
    Element,
    Scalar,
    Value,
    single,
    to_boolean,
)

MOST_STEPS = 2_000_000

Step = list[Any]


@dataclass(slots=True)
class Scope:
    """Where an expression stands."""

    current: Element  # The question whose expression it is.
    context: Element  # What "." means: the same, except in a predicate.
    position: int
    rows: Mapping[str, int] = field(default_factory=dict)  # As indexed-repeat() numbers them.


def lineage(element: Element | None) -> Iterator[Element]:
    """Yield an element and all that it lies in."""
    while element is not None:
        yield element
        element = element.parent


class Paths(ABC):
    clock: Clock
    steps_left = MOST_STEPS

    @abstractmethod
    def root(self, is_last_saved: bool) -> Element:
        """Return the top of this record, or of the one that was saved before it."""

    @abstractmethod
    def names_to(self, key: str) -> Sequence[str]:
        """Return the names on the way from the top down to a field."""

    @abstractmethod
    def table(self, name: str) -> Table:
        """Return a list, or raise `CannotTell`."""

    @abstractmethod
    def kept(self, question: Element) -> Scalar:
        """Return the value that a question had before it was calculated."""

    @abstractmethod
    def level_title(self, question: Element, key: str) -> str:
        """Return what a question calls one of its levels."""

    @abstractmethod
    def evaluate(self, tree: Tree, scope: Scope) -> Value: ...

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise CannotTell

    def select(self, tree: Tree, scope: Scope) -> Sequence[Element]:
        """Return what a path finds, whether relevant or not."""
        origin, name, steps = _path_parts(tree)
        own_rows: Sequence[Element] = ()
        if origin in ("here", "current"):
            start = scope.context if origin == "here" else scope.current
        elif origin == "list":
            start, steps = self.table(name), steps[1:]
        else:
            start = self.root(origin == "saved")
            steps = self._steps_to(name, steps) if name else steps[1:]
            if steps and steps[0][0] == "meta":  # Only an ODK app has it.
                raise CannotTell
            own_rows = self._own_rows(start, name, scope)
        found: Sequence[Element] = [start]
        for step in steps:
            if step[0] == ".." and len(step) == 1:
                found = list(dict.fromkeys(each.parent for each in found if each.parent))
            else:
                found = [to for each in found for to in self._step(each, step, scope, own_rows)]
        return found

    def _own_rows(self, top: Element, key: str, scope: Scope) -> list[Element]:
        """Return the rows in which a path from the top stays: those where it stands."""
        around = list(lineage(scope.context))
        if around[-1] is not top:
            around = list(lineage(scope.current))
        # As pyxform writes it, the ${key} of a repeat inside another reaches all its rows there.
        above = around[-len(self.names_to(key)) :] if key else around
        return above if any(element.is_row for element in above) else around

    def _steps_to(self, key: str, further: list[Step]) -> list[Step]:
        steps: list[Step] = [[name] for name in self.names_to(key)]
        if further and further[0][0] == ".":
            return [*steps[:-1], steps[-1] + further[0][1:], *further[1:]]
        return steps + further

    def _step(
        self, start: Element, step: Step, scope: Scope, own_rows: Sequence[Element]
    ) -> Sequence[Element]:
        name, *tests = step
        self.spend(1)
        if name in (".", ".."):
            near = start if name == "." else start.parent
            return self.filtered([near] if near else [], tests, scope)
        if isinstance(start, Table) and tests:
            return self.filtered(self.likely(start, tests[0], scope), tests, scope)
        if name in scope.rows:
            return start.children(name)[scope.rows[name] - 1 : scope.rows[name]]
        if not tests and (own := [r for r in own_rows if r.parent is start and r.name == name]):
            return own
        return self.filtered(start.children(name), tests, scope)

    def filtered(
        self, found: Sequence[Element], tests: list[Tree], scope: Scope
    ) -> Sequence[Element]:
        """Return the elements that pass each predicate in turn."""
        self.spend(len(found))
        for number, test in enumerate(tests):
            passed = []
            for count, element in enumerate(found, start=1):
                position = count if number else element.position
                result = self.evaluate(test, Scope(scope.current, element, position))
                if result == position if isinstance(result, float) else to_boolean(result):
                    passed.append(element)
            found = passed
        return found

    def likely(self, table: Table, test: Tree, scope: Scope) -> Sequence[Element]:
        """Return the rows that might pass a test: few, if it asks that a column equal a value."""
        if lookup := _lookup_in(test):
            column, wanted = lookup
            in_list = Scope(scope.current, table, 1)
            return table.likely(column, single(self.evaluate(wanted, in_list)))
        return table.children("item")

    def anchored(self, tree: Tree, scope: Scope) -> Tree:
        """Return a relative path as one from the top of the form."""
        origin, _, steps = _path_parts(tree)
        if origin not in ("here", "current"):
            return tree
        start = scope.context if origin == "here" else scope.current
        whole = [[element.name] for element in lineage(start)][::-1]
        for step in steps:
            if step[0] == "..":
                whole = whole[:-1]
            elif step[0] != ".":
                whole.append(step)
        return ["path", "root", "", whole]

    def last_name(self, tree: Tree, scope: Scope) -> str:
        """Return the name of what a path ends at, even if there is none of it."""
        _, key, steps = _path_parts(self.anchored(tree, scope))
        if not (steps := self._steps_to(key, steps) if key else steps):
            raise CannotTell
        return str(steps[-1][0])


def _path_parts(tree: Tree) -> tuple[str, str, list[Step]]:
    if not isinstance(tree, list) or tree[0] != "path":
        raise CannotTell
    return tree[1], tree[2], tree[3]


def _lookup_in(test: Tree) -> tuple[str, Tree] | None:
    """Return a column and the value that a test asks of it, if that is the same for each row."""
    match test:
        case ["ops", _, "and", *_]:
            return next(filter(None, map(_lookup_in, test[1::2])), None)
        case ["ops", left, "=", right]:
            for side, other in ((left, right), (right, left)):
                match side:
                    case ["path", "here", _, [[column]]] if column not in (".", "..", "*"):
                        if not any(map(_varies_by_row, walk(other))):
                            return column, other
    return None


def _varies_by_row(tree: Tree) -> bool:
    match tree:
        case ["path", "here", *_] | ["call", "position" | "string-length" | "normalize-space"]:
            return True
    return False
