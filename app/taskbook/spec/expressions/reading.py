"""Says what an expression names, without working it out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from taskbook.spec.expressions.functions import ARITIES
from taskbook.spec.expressions.syntax import Tree, walk

_FIELD = re.compile(r"\$\{\s*(last-saved#)?([^}]+)\}")


@dataclass
class References:
    fields: set[str] = field(default_factory=set)  # Only those written as ${key}.
    lists: set[str] = field(default_factory=set)
    unknown_functions: set[str] = field(default_factory=set)


def references(tree: Tree) -> References:
    """Return the fields and lists that an expression names, and its functions that we lack."""
    found = References()
    for part in walk(tree):
        match part:
            case ["path", "field" | "saved", key, _] if key:
                found.fields.add(key)
            case ["path", "list", name, _]:
                found.lists.add(name)
            case ["call", "pulldata", str(name), *_]:
                found.lists.add(name.removesuffix(".csv"))
            case ["call", name, *_] if name not in ARITIES:
                found.unknown_functions.add(name)
    return found


def renamed(text: str, new_keys: Mapping[str, str]) -> str:
    """Return an expression or a prompt with some of its fields' keys replaced.

    >>> renamed("${a}+${last-saved#a}+${b}", {"a": "c"})
    '${c}+${last-saved#c}+${b}'
    """

    def replace(found: re.Match[str]) -> str:
        key = new_keys.get(found[2].strip())
        return found[0] if key is None else "${" + (found[1] or "") + key + "}"

    return _FIELD.sub(replace, text)
