"""Tells whether two versions of a book ask the same, so that phones can keep their form."""

import re
from typing import Any

from taskbook.spec import Field, Spec
from taskbook.spec.expressions import renamed
from taskbook.spec.outline import Branch

# A branch's path and children stand for these, or they make no difference on a phone.
UNASKED = {"key", "node", "group", "title", "fields", "fact_for"}
TOTAL = re.compile(r"(count|sum)\(\$\{[^}]+\}(\[\. != ''\])?\)")


def are_the_same(one: Spec, other: Spec) -> bool:
    """Return True if two specs differ only in roles, targets and the contents of attachments.

    A hidden total of a repeat may also come or go, as the server can work that out.
    """
    in_both = one.branches.keys() & other.branches.keys()
    return one.lists == other.lists and _asked(one, in_both) == _asked(other, in_both)


def _asked(spec: Spec, in_both: set[str]) -> list[Any]:
    # A question that is made a target gets another key, but keeps its path.
    paths = {key: "/".join(branch.path) for key, branch in spec.branches.items()}
    paths |= {target: paths[key] for key, target in spec.fact_targets.items()}
    return [
        _question(spec, branch, paths)
        for key, branch in spec.branches.items()
        if key in in_both or not _is_a_total(spec.entered.get(key))
    ]


def _is_a_total(field: Field | None) -> bool:
    return bool(field and field.hidden and TOTAL.fullmatch(field.calculation))


def _question(spec: Spec, branch: Branch, paths: dict[str, str]) -> list[Any]:
    declared = branch.item.model_dump(mode="json", exclude=UNASKED)
    if (source := declared.get("source")) and source["name"] not in spec.lists:
        del declared["levels"]  # They follow the attachment.
    for reference in (declared.get("shown_if"), *declared.get("triggers", ())):
        if reference:
            reference["key"] = paths.get(reference["key"])
    return [branch.path, branch.item.name, _by_paths(declared, paths)]


def _by_paths(declared: Any, paths: dict[str, str]) -> Any:
    """Return a declaration in which each ${key} has become ${path}."""
    if isinstance(declared, dict):
        return {name: _by_paths(part, paths) for name, part in declared.items()}
    if isinstance(declared, list):
        return [_by_paths(part, paths) for part in declared]
    return renamed(declared, paths) if isinstance(declared, str) and "${" in declared else declared
