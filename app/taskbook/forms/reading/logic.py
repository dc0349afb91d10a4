"""Rewrites an XForm's expressions as an XLSForm's author wrote them, with ${key} for paths."""

import re
from collections.abc import Mapping
from typing import Any

from taskbook.errors import printable
from taskbook.forms.reading.nodes import Node, NodeTree
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation
from taskbook.spec.expressions import BadExpression, parse, references, unparse

LAST_SAVED = "jr://instance/last-saved"
LONGEST_EXPRESSION = 5000
BARE_WORD = re.compile(r"\w[\w.-]*")


class Logic:
    """Rewrites the expressions of one form, and collects the lists that they read."""

    def __init__(self, tree: NodeTree, list_names: Mapping[str, str]) -> None:
        """`list_names` has, by an instance's id, its file's stem or `LAST_SAVED`."""
        self._tree = tree
        self._list_names = list_names
        self.lists_read: set[str] = set()
        self.limitations: list[Limitation] = []

    def rewrite(self, text: str, node: Node) -> str:
        """Return an expression of a node's, or raise `BadExpression` if it cannot be run."""
        return self.written(self.keyed(parse(text), node))

    def written(self, tree: Any) -> str:
        """Return a keyed tree as text, or raise `BadExpression` if it cannot be run."""
        used = references(tree)
        self.lists_read |= used.lists  # Collect needs them in any case.
        if used.unknown_functions:
            raise BadExpression(f"Taskbook has no {min(used.unknown_functions)}().")
        text = unparse(tree)
        if len(text) > LONGEST_EXPRESSION:
            raise BadExpression(f"It is longer than {LONGEST_EXPRESSION:,} characters.")
        return text

    def keyed(self, tree: Any, node: Node, is_in_predicate: bool = False) -> Any:
        """Return a tree in which each plain path to a question is its key."""
        match tree:
            case ["path", origin, name, steps]:
                return self._keyed_path(origin, name, steps, node, is_in_predicate)
            case [*parts]:
                return [self.keyed(part, node, is_in_predicate) for part in parts]
        return tree

    def _at(self, path: str, node: Node) -> Node | None:
        found = self._tree.find(path, node.path)
        return found if found and found.key else None

    def _keyed_path(
        self, origin: str, name: str, steps: list[Any], node: Node, is_in_predicate: bool
    ) -> Any:
        steps = [
            [step, *(self.keyed(test, node, is_in_predicate=True) for test in tests)]
            for step, *tests in steps
        ]
        path = "/".join(step[0] for step in steps)
        is_plain = all(len(step) == 1 for step in steps)
        if origin == "list":
            name = self._list_names.get(name, name)
        if name == LAST_SAVED or (origin == "saved" and not name):
            if is_plain and (saved := self._at(f"/{path}", node)):
                return ["path", "saved", saved.key, []]
            return ["path", "saved", "", steps]
        starts_at_node = origin == "current" or (origin == "here" and not is_in_predicate)
        if starts_at_node and is_plain and BARE_WORD.fullmatch(path) and not self._at(path, node):
            self.limitations.append(said.BareWord(question=node.name, word=path))
            return ""
        if origin == "root" or (starts_at_node and path.startswith("..")):
            found = self._tree.find(f"/{path}" if origin == "root" else path, node.path)
            if found is None and "*" not in path:
                raise BadExpression(f'"{printable(path)}" is no question of the form.')
            if found and is_plain and not path.endswith(".") and _is_same_by_key(found, node):
                return ["path", "field", found.key, []]
        return ["path", origin, name, steps]


def _is_same_by_key(found: Node, node: Node) -> bool:
    """Return True if a key means what the path does: not so for a group, or one's own repeat."""
    is_around = node.path[: len(found.path)] == found.path
    return not found.is_container or (found.repeat is not None and not is_around)
