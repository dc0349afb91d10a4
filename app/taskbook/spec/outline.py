"""The form as a tree of groups, repeats and questions, with the names that they have in XML."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from taskbook.spec.fields.base import Field
from taskbook.spec.logic import FormItem, Group

XML_NAME = re.compile(r"(?!meta$)[A-Za-z_][A-Za-z0-9_.-]*")


@dataclass(frozen=True)
class Branch:
    """An item of the form. Those of a group or a repeat are its `children`."""

    item: FormItem
    path: tuple[str, ...]  # The names in XML from below the root down to its own.
    children: list["Branch"] = field(default_factory=list)

    def walk(self) -> Iterator["Branch"]:
        """Yield this branch and all below it, in the order of the form."""
        yield self
        for child in self.children:
            yield from child.walk()


def xml_name(item: FormItem) -> str:
    """Return an item's name in XML. Phones send it for as long as they hold a version.

    >>> xml_name(Group(key="soil")), xml_name(Group(key="Yield (t/ha)"))
    ('soil', 'Yield_t_ha_80770238')
    """
    if item.node or XML_NAME.fullmatch(item.key):
        return item.node or item.key
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", item.key) or ["field"]
    return "_".join([*words, f"{zlib.crc32(item.key.encode()):08x}"])


def outline(
    fields: Iterable[Field], groups: Mapping[str, Group], above: tuple[str, ...] = ()
) -> list[Branch]:
    """Return the top branches of a form or a repeat. A group stands where its first field does."""
    top: list[Branch] = []
    of_groups: dict[str, Branch] = {}

    def add(item: FormItem) -> Branch:
        if item.group and item.group not in of_groups:
            of_groups[item.group] = add(groups[item.group])
        parent = of_groups.get(item.group)
        branch = Branch(item, (*(parent.path if parent else above), xml_name(item)))
        (parent.children if parent else top).append(branch)
        return branch

    for question in fields:
        branch = add(question)
        branch.children.extend(outline(question.inner_fields, groups, branch.path))
    return top
