"""What every part of a form that is being filled in has: its members, relevance and wording."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from taskbook.spec.expressions.paths import Scope
from taskbook.spec.expressions.syntax import LAST_SAVED, PLACEHOLDER
from taskbook.spec.expressions.values import (
    CannotTell,
    Element,
    Scalar,
    to_boolean,
    to_text,
)

if TYPE_CHECKING:
    from taskbook.spec.filling import Filling


class Part(Element):
    """The top of a form, a group, a row or a question."""

    parent: "Part | None"
    item: Any = None
    is_saved: bool = False  # True within the record that was saved last.

    def __init__(self, filling: "Filling", parent: "Part | None", name: str) -> None:
        self.filling = filling
        self.parent = parent
        self.name = name
        self.position = 1
        if parent:
            self.is_saved = parent.is_saved
        self.members: list[Part] = []
        self._by_name: dict[str, Part] = {}

    def add(self, member: "Part") -> None:
        self.members.append(member)
        self._by_name[member.name] = member

    def children(self, name: str) -> Sequence["Part"]:
        if name == "*":
            return [element for member in self.members for element in member.elements]
        return self._by_name[name].elements if name in self._by_name else ()

    @property
    def elements(self) -> Sequence["Part"]:
        """What a path finds under its name."""
        return (self,)

    @property
    def scalar(self) -> Scalar:
        return ""

    @property
    def relevance(self) -> bool | None:
        """Whether it is asked, or None if that cannot be told."""
        relevance: bool | None = self.filling.once(self.find_relevance)
        return relevance

    @property
    def is_relevant(self) -> bool:
        return self.relevance is not False

    def find_relevance(self) -> bool | None:
        if self.parent is None or self.is_saved:
            return True
        above = self.parent.relevance
        if above is False:
            return False
        outcomes = (above, self._is_shown(), self.holds(self.item.relevant))
        return False if False in outcomes else None if None in outcomes else True

    def _is_shown(self) -> bool | None:
        if not (condition := getattr(self.item, "shown_if", None)):
            return True
        try:
            found = self.filling.nodes_of(condition.key, self)
            return any(node.value in condition.levels for node in found)
        except CannotTell:
            return None

    def result(self, expression: str) -> Scalar:
        """Return what an expression comes to here, or raise `CannotTell`."""
        return self.filling.scalar(self.filling.tree(expression), self.scope)

    @property
    def scope(self) -> Scope:
        return Scope(self, self, self.position)

    def holds(self, condition: str) -> bool | None:
        """Return whether a condition holds here, or None if that cannot be told."""
        try:
            return to_boolean(self.result(condition)) if condition else True
        except CannotTell:
            return None

    def fill(self, text: str) -> str:
        """Return a prompt or a message with the answers in place of their ${keys}."""
        return PLACEHOLDER.sub(lambda found: self._words(found[0]), text)

    def _words(self, expression: str) -> str:
        key = expression[2:-1].strip().removeprefix(LAST_SAVED)
        if expression.startswith("$") and key not in self.filling.spec.named_branches:
            return expression
        try:
            return to_text(self.result(expression))
        except CannotTell:
            return ""

    @property
    def prompt(self) -> str:
        """What the form shows for it, in the language of the circumstances."""
        item, translated = self.item, self.filling.translated
        title = translated(item.name, item.titles)
        return self.fill(translated(item.prompt or title, item.prompts))
