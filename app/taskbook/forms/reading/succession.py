"""Makes a form follow a book's earlier versions: their keys, inputs, targets and added fields."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from taskbook.forms import lists
from taskbook.forms.reading import roles, totals
from taskbook.forms.reading.choices import Declared
from taskbook.forms.reading.design import Design
from taskbook.forms.reading.nodes import Path, free_key
from taskbook.forms.reading.texts import REFERENCE, Wording
from taskbook.spec import Spec
from taskbook.spec.fields.base import Field
from taskbook.spec.outline import Branch

IDENTIFIERS = ("subject", "reference")


@dataclass(frozen=True)
class _Item:
    key: str
    path: Path
    # A key's values keep their meaning only while these two stay the same.
    kind: str
    repeats: tuple[str, ...]  # The names of those that it lies in.


def keys_in(specs: Sequence[Spec]) -> set[str]:
    """Return every key that these versions have."""
    return {key for spec in specs for key in (*spec.branches, *spec.roles)}


def follow(design: Design, newest_first: Sequence[Spec], asked: Collection[Path] | None) -> None:
    """Give a newly read design what the book has made of the same questions.

    `asked` has the paths of the form that the book last imported. Any other field was added here.
    """
    current = newest_first[0]
    _keep_yes_no(design, current)
    _keep_keys(design, newest_first)
    design.earlier_keys = keys_in(newest_first)
    design.targets = [target.model_dump() for target in current.targets]
    design.attachments = {name: current.attachments.get(name, "") for name in design.attachments}
    by_key = {field["key"]: field for field in design.fields}
    by_path = {branch.path: by_key.get(key) for key, branch in design.branches().items()}
    successors = {
        key: successor
        for key in current.entered
        if (successor := by_key.get(key) or by_path.get(current.branches[key].path))
    }
    for key, successor in successors.items():
        _keep_role(design, current.entered[key], successor)
    for key, old in current.entered.items():
        if key not in successors and asked is not None and current.branches[key].path not in asked:
            successors |= _keep_added(design, current, old)
    design.inputs = [
        successors[old.key]["key"] for old in current.parameters if old.key in successors
    ]


def _keep_yes_no(design: Design, current: Spec) -> None:
    """Let the book's yes/no fields stay so, though a form can only write them as choices."""
    paths = {branch.path for branch in current.branches.values() if _kind(branch) == "boolean"}
    branches = design.branches()
    for field in design.all_fields():
        is_yes_no = {level["key"] for level in field.get("levels", [])} == {"yes", "no"}
        is_plain_choice = field["type"] == "choice" and "source" not in field
        if is_yes_no and is_plain_choice and branches[field["key"]].path in paths:
            field["type"] = "boolean"
            del field["levels"]


def _keep_keys(design: Design, newest_first: Sequence[Spec]) -> None:
    """Give each item the key that it had, or else one that nothing has had."""
    items = list(_items(design.branches()))
    paths = {item.path for item in items}
    keys: dict[str, str] = {}
    # A retired subject or reference does not return as plain text.
    retired = {
        field.key
        for spec in newest_first
        for field in spec.context
        if field.type in IDENTIFIERS and field.key not in newest_first[0].entered
    }
    newest_kinds = dict.fromkeys(retired, "")
    for spec in newest_first:
        used = set(keys.values())
        earlier = [old for old in _items(spec.branches) if old.key not in used]
        earlier = [old for old in earlier if newest_kinds.setdefault(old.key, old.kind) == old.kind]
        same_place = {(old.path, old.kind, old.repeats): old.key for old in earlier}
        for item in items:
            if key := same_place.get((item.path, item.kind, item.repeats)):
                keys.setdefault(item.key, key)
        used = set(keys.values())
        left = [old for old in earlier if old.key not in used and old.path not in paths]
        keys |= _moved([item for item in items if item.key not in keys], left)
    earlier_keys = keys_in(newest_first)
    taken = earlier_keys | {item.key for item in items}
    for item in items:
        if item.key not in keys and item.key in earlier_keys:
            keys[item.key] = free_key(item.key, taken)
            if item.kind != "group":
                design.notes.append(
                    f'The book has other values under "{item.key}", of another type or from '
                    f'another place. They stay as they are, and new ones go to "{keys[item.key]}".'
                )
    design.rename(keys)


def _moved(items: list[_Item], left: list[_Item]) -> dict[str, str]:
    """Match the items that changed their group, where a name leaves no doubt."""

    def identity(item: _Item) -> tuple[object, ...]:
        return item.path[-1], item.kind, item.repeats

    uses = Counter(map(identity, items))
    earlier_uses = Counter(map(identity, left))
    keys = {identity(old): old.key for old in left}
    return {
        item.key: keys[identity(item)]
        for item in items
        if uses[identity(item)] == earlier_uses[identity(item)] == 1
    }


def _items(branches: dict[str, Branch]) -> Iterator[_Item]:
    repeats = {branch.path for branch in branches.values() if _kind(branch) == "repeat"}
    for key, branch in branches.items():
        path = branch.path
        around = tuple(path[end - 1] for end in range(1, len(path)) if path[:end] in repeats)
        yield _Item(key, path, _kind(branch), around)


def _kind(branch: Branch) -> str:
    """Return an item's kind as a form would declare it."""
    kind = branch.item.type if isinstance(branch.item, Field) else "group"
    return "note" if kind in IDENTIFIERS else kind


def _keep_role(design: Design, old: Field, field: Declared) -> None:
    """Give a question what the book had made of it, beyond what a form can say."""
    if field["key"] == old.key:
        if old.type in IDENTIFIERS:
            roles.make_identifier(field, old.type)
        kept = {"unit", "usual_min", "usual_max", "warning", "warnings", "ordered", "carry_over"}
        if "min" in field or "max" in field:
            kept -= {"usual_min", "usual_max"}
        field |= old.model_dump(include=kept, exclude_defaults=True)
        if unit := field.get("unit"):  # The book's own XLSForm has it in the label.
            titles = Wording(field["title"], field["titles"])
            field |= titles.map(lambda title: title.removesuffix(f", {unit}")).declared("title")
    target = next((target for target in design.targets if target["key"] == old.fact_for), None)
    if target and target["type"] == field["type"]:
        field["fact_for"] = target["key"]
    elif target:
        design.notes.append(
            f'"{old.name}" has changed its type, so its answers no longer settle the target. '
            "Make it a target again, or leave that to the experts."
        )


def _keep_added(design: Design, current: Spec, old: Field) -> dict[str, Declared]:
    """Keep a field that no form had, if all that it reads is still there. Return it by its key."""
    field = old.model_dump()
    present = {item["key"] for item in (*design.all_fields(), *design.groups)}
    needed = {key.removeprefix("last-saved#") for key in REFERENCE.findall(old.model_dump_json())}
    needed |= {link.key for link in (*old.triggers, old.shown_if) if link}
    if not needed <= present:
        design.notes.append(f'"{old.name}" is retired, as it reads a question that is gone.')
        return {}
    if old.group not in present:
        field["group"] = ""
    if not totals.is_worked_out(field):
        design.notes.append(f'"{old.name}" is kept, but only Taskbook\'s own terminal asks for it.')
        field["required"] = False
    neighbours = [at for at, other in enumerate(design.fields) if other["group"] == old.group]
    design.fields.insert(
        neighbours[-1] + 1 if old.group and neighbours else len(design.fields), field
    )
    _keep_files(design, current, old)
    return {old.key: field}


def _keep_files(design: Design, current: Spec, added: Field) -> None:
    """Keep the lists and pictures that an added field has the name of anywhere."""
    words = set(re.split(r"""['"]""", added.model_dump_json().replace("\\", "")))
    design.lists = {
        name: rows for name, rows in current.lists.items() if name in words
    } | design.lists
    for name, digest in current.attachments.items():
        if words & {name, lists.stem(name)}:
            design.attachments[name] = digest
