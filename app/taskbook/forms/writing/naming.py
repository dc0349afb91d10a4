"""The names of a form's nodes, and expressions rewritten to use them."""

import re
from collections import Counter
from typing import Any

import numpy as np

from taskbook.spec import Spec
from taskbook.spec.expressions import parse, unparse
from taskbook.spec.fields.listed import Listed
from taskbook.spec.levels import as_pyxform_spells
from taskbook.spec.outline import Branch

LAST_SAVED = "last-saved#"
# A reference, a quoted text, the end of a step with the slash after it, or the root's name.
TOKEN = re.compile(
    r"""\$\{(?P<key>[^}]*)\}(\s*/)?|(?P<text>'[^']*'|"[^"]*")|[)\].]\s*/+|[\w/]/+"""
    r"|/(?P<root>[^\W\d][\w.-]*)(?=/)"
)
SELECTED = re.compile(r"""(selected\(\s*(?:\$\{([^}]*)\}|\.)\s*,\s*)('[^']*'|"[^"]*")""")


class Naming:
    """Knows which names a form has taken, and how one of its nodes can refer to another."""

    def __init__(self, spec: Spec) -> None:
        # A target's key stands for the question whose answer is its fact.
        self._branches = spec.branches | {
            target: spec.branches[key] for key, target in spec.fact_targets.items()
        }
        self._uses = Counter(branch.path[-1] for branch in spec.branches.values())
        self._uses.update(["meta", "instanceID"])
        self._repeats = {
            branch.path
            for branch in spec.branches.values()
            if getattr(branch.item, "inner_fields", ())
        }
        self._lists = spec.lists
        self.root = self.fresh("data")

    def fresh(self, name: str) -> str:
        """Take a name for a node that the spec does not have."""
        while self._uses[name]:
            name += "_"
        self._uses[name] += 1
        return name

    def short(self, key: str) -> str | None:
        """Return ${name} for a key, or None if no node has that name alone."""
        prefix = LAST_SAVED if key.startswith(LAST_SAVED) else ""
        branch = self._branches.get(key.removeprefix(prefix))
        if branch is None or self._uses[branch.path[-1]] > 1:
            return None
        return f"${{{prefix}{branch.path[-1]}}}"

    def is_in_a_repeat(self, path: tuple[str, ...]) -> bool:
        return any(path[:depth] in self._repeats for depth in range(1, len(path)))

    def reference(self, key: str, origin: Branch) -> str:
        """Return what stands for a field in an expression of `origin`."""
        if key not in self._branches or self.short(key):
            return self.short(key) or f"${{{key}}}"
        path = self._branches[key].path
        shared = sum(path[:depth] == origin.path[:depth] for depth in range(1, len(path) + 1))
        if not self.is_in_a_repeat((*path[:shared], "")):
            return "/".join(["", self.root, *path])
        return "/".join(["current()", *[".."] * (len(origin.path) - shared), *path[shared:]])

    def expression(self, text: str, origin: Branch) -> str:
        """Return an expression of `origin` with the form's names in place of the spec's."""
        if self._lists and "pulldata" in text:
            text = unparse(self._without_pulls(parse(text)))

        def rewritten(token: re.Match[str]) -> str:
            if token["key"] is not None:
                return self.reference(token["key"], origin) + (token[2] or "")
            if token["text"]:
                return literal(token["text"][1:-1])
            return f"/{self.root}" if token["root"] else token[0]

        def with_level_renamed(call: re.Match[str]) -> str:
            name = self.level(call[2] or origin.item.key, call[3][1:-1])
            return call[1] + literal(name)

        return as_pyxform_spells(TOKEN.sub(rewritten, SELECTED.sub(with_level_renamed, text)))

    def _without_pulls(self, tree: Any) -> Any:
        """Put a path for each `pulldata` of a list inside the form, as that reads only files."""
        if not isinstance(tree, list):
            return tree
        match list(map(self._without_pulls, tree)):
            case ["call", "pulldata", str(name), str(column), str(by), value] if (
                name in self._lists
            ):
                is_wanted = ["ops", ["path", "here", "", [[by]]], "=", value]
                found = ["path", "list", name, [["root"], ["item", is_wanted], [column]]]
                return ["call", "string", found]
            case others:
                return others

    def level(self, key: str, level: str) -> str:
        """Return the form's name for a level of the field `key`."""
        field = self._branches[key].item if key in self._branches else None
        keys = field.keys_by_odk_name if isinstance(field, Listed) else {}
        return next((name for name, its_key in keys.items() if its_key == level), level)


def literal(text: str) -> str:
    """Return an expression for a text, in which pyxform finds no reference.

    >>> print(literal("clay"), literal("it’s"), literal("${a}"))
    'clay' "it's" concat('$', '{a}')
    """
    text = as_pyxform_spells(text)
    if "${" in text or ("'" in text and '"' in text):
        pieces = filter(None, re.split(r"('|\$(?=\{))", text))
        return f"concat({', '.join(map(literal, pieces))})"
    return f'"{text}"' if "'" in text else f"'{text}'"


def number(value: float) -> str:
    """Return a number with no exponent, which XPath does not have."""
    return np.format_float_positional(value, trim="-")
