"""A form on its way to being a spec: it may lack a target, and its keys may still change."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from taskbook.errors import Invalid, problems_in, sentence
from taskbook.forms.reading.choices import Declared
from taskbook.spec import Spec
from taskbook.spec.expressions import renamed
from taskbook.spec.fields import AnyField
from taskbook.spec.fields.base import Field
from taskbook.spec.logic import Group
from taskbook.spec.outline import Branch, outline, xml_name

_FIELD: TypeAdapter[Field] = TypeAdapter(AnyField)


@dataclass
class Design:
    """Fields, groups and targets are as a spec's JSON has them. `fields` is in the form's order."""

    fields: list[Declared]
    groups: list[Declared]
    lists: dict[str, list[dict[str, str]]]
    attachments: dict[str, str]
    inputs: list[str] = field(default_factory=list)
    targets: list[Declared] = field(default_factory=list)
    # Keys that a new field may not have, as an earlier version of the book had them.
    earlier_keys: set[str] = field(default_factory=set)
    # What the admin should know of what was done with it.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(
            fields=[entered.model_dump() for entered in spec.entered.values()],
            groups=[group.model_dump() for group in spec.groups],
            lists=dict(spec.lists),
            attachments=dict(spec.attachments),
            inputs=[parameter.key for parameter in spec.parameters],
            targets=[target.model_dump() for target in spec.targets],
        )

    def all_fields(self) -> list[Declared]:
        """Return the fields with those inside repeats."""
        return list(_walk(self.fields))

    def branches(self) -> dict[str, Branch]:
        """Return each checked field and group by key, as `Spec.branches` does."""
        groups = {}
        for group in self.groups:
            with _refusing(group):
                groups[group["key"]] = Group(**group)
        tops = outline(map(checked, self.fields), groups)
        return {branch.item.key: branch for top in tops for branch in top.walk()}

    def taken_keys(self) -> set[str]:
        items = (*self.all_fields(), *self.groups, *self.targets)
        return self.earlier_keys | {item["key"] for item in items}

    def rename(self, keys: Mapping[str, str]) -> None:
        """Give fields and groups other keys. Their names in XML stay."""
        keys = {old: new for old, new in keys.items() if old != new}
        if not keys:
            return
        for item in (*self.all_fields(), *self.groups):
            if item["key"] in keys:
                name = xml_name(Group(key=item["key"], node=item.get("node", "")))
                item["key"] = keys[item["key"]]
                item["node"] = "" if name == item["key"] else name
            item["group"] = keys.get(item.get("group", ""), item.get("group", ""))
            for link in filter(None, [*item.get("triggers", []), item.get("shown_if")]):
                link["key"] = keys.get(link["key"], link["key"])
            item |= {name: _renamed(part, keys) for name, part in item.items() if name != "fields"}
        self.inputs = [keys.get(key, key) for key in self.inputs]

    def spec(self) -> Spec:
        """Return the spec, or refuse it."""
        fields = list(map(checked, self.fields))
        by_key = {entered.key: entered for entered in fields}
        context = [entered for entered in fields if entered.key not in self.inputs]
        is_in_order = list(by_key) == [*self.inputs, *(entered.key for entered in context)]
        declared = {
            "parameters": [by_key[key] for key in self.inputs],
            "context": context,
            "order": [] if is_in_order else list(by_key),
            "targets": self.targets,
            "groups": self.groups,
            "lists": self.lists,
            "attachments": self.attachments,
        }
        try:
            return Spec.model_validate(declared)
        except ValidationError as error:
            problem = problems_in(error)[0]
            part = problem.key.partition(".")[0]
            raise Invalid(f"The book's {part or 'fields'} are refused. {problem.message}") from None


def checked(declared: Declared) -> Field:
    """Return a declared field, or refuse it by its name in the form."""
    with _refusing(declared):
        return _FIELD.validate_python(declared)


@contextmanager
def _refusing(declared: Declared) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        name = declared.get("node") or declared["key"]
        cause = sentence(error.errors()[0]["msg"])
        raise Invalid(f'"{name[:100]}" in the form cannot be kept. {cause}') from None


def _walk(fields: list[Declared]) -> Iterator[Declared]:
    for declared in fields:
        yield declared
        yield from _walk(declared.get("fields", []))


def _renamed(part: Any, keys: Mapping[str, str]) -> Any:
    """Return part of a declaration with other keys in its expressions and wordings."""
    match part:
        case str() if "${" in part:
            return renamed(part, keys)
        case list():
            return [_renamed(inner, keys) for inner in part]
        case dict():
            return {name: _renamed(inner, keys) for name, inner in part.items()}
    return part
