"""One version of a book's parameters, targets and context fields."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import pydantic
from pydantic import model_validator

from taskbook.errors import InvalidValues, Problem, printable
from taskbook.spec.fields import BadValue, ContextField, Declared, Field, Number, Parameter

MAX_PARAMETERS = 200
MAX_TARGETS = 20
MAX_CONTEXT = 100

# A record's values by key. An absent key is a gap.
Values = dict[str, Any]


class Spec(Declared):
    parameters: list[Parameter] = pydantic.Field(min_length=1, max_length=MAX_PARAMETERS)
    targets: list[Parameter] = pydantic.Field(min_length=1, max_length=MAX_TARGETS)
    context: list[ContextField] = pydantic.Field(default=[], max_length=MAX_CONTEXT)

    @property
    def n(self) -> int:
        return len(self.parameters)

    @cached_property
    def entered(self) -> dict[str, Field]:
        """The fields that an operator fills in, by key."""
        return {field.key: field for field in (*self.parameters, *self.context)}

    @property
    def fields(self) -> list[Field]:
        return [*self.parameters, *self.context, *self.targets]

    @property
    def groups(self) -> dict[str, Any]:
        return {"parameters": self.parameters, "targets": self.targets, "context": self.context}

    def target(self, key: str) -> Parameter | None:
        return next((target for target in self.targets if target.key == key), None)

    def context_value(self, kind: str, values: Values) -> Any:
        """Return the value of the first context field of this kind, if there is one."""
        return values.get(self._first_of_kind.get(kind, ""))

    @cached_property
    def _first_of_kind(self) -> dict[str, str]:
        return {field.type: field.key for field in reversed(self.context)}

    @model_validator(mode="after")
    def _fields_are_distinct(self) -> Self:
        key, uses = Counter(field.key for field in self.fields).most_common(1)[0]
        if uses > 1:
            raise ValueError(f'Two fields have the key "{key}"')
        for kind in ("subject", "reference"):
            if sum(field.type == kind for field in self.context) > 1:
                raise ValueError(f"A book can have only one {kind} field")
        return self

    @model_validator(mode="after")
    def _targets_can_vary(self) -> Self:
        for target in self.targets:
            if not isinstance(target, Number) and len(target.options) < 2:
                raise ValueError(f'The target "{target.name}" needs at least two levels')
            if target.shown_if:
                raise ValueError(f'The target "{target.name}" cannot depend on a parameter')
        return self

    @model_validator(mode="after")
    def _conditions_look_back(self) -> Self:
        earlier: dict[str, Iterable[object]] = {}
        for field in self.entered.values():
            rule = field.shown_if
            if rule and not set(rule.levels) <= set(earlier.get(rule.key, ())):
                raise ValueError(
                    f'"{field.name}" must depend on levels of a choice or yes/no parameter above it'
                )
            earlier[field.key] = getattr(field, "options", ())
        return self

    def check(self, values: Mapping[str, Any]) -> Values:
        """Return a record's values as they are stored, or raise with every problem in them."""
        checked: Values = {}
        problems = unknown_keys(values, self.entered)
        for key, field in self.entered.items():
            value = values.get(key)
            if value is None or value == "":
                if field.required and field.applies(checked):
                    problems.append(Problem(key, "required", "A value is required."))
            elif not field.applies(checked):
                problems.append(Problem(key, "not_applicable", "This does not apply to the case."))
            else:
                try:
                    checked[key] = field.check(value)
                except BadValue as error:
                    problems.append(Problem(key, error.code, str(error)))
        if problems:
            raise InvalidValues(problems)
        return checked


def unknown_keys(values: Mapping[str, Any], known: Mapping[str, Field]) -> list[Problem]:
    return [
        Problem(printable(key), "unknown", "The book has no such parameter.")
        for key in values
        if key not in known
    ]


def parse_typed(fields: Iterable[Field], typed: Mapping[str, str]) -> Values:
    """Read a form's text, by key. An empty box is a gap."""
    values: Values = {}
    problems = []
    for field in fields:
        text = typed.get(field.key, "").strip()
        try:
            values[field.key] = field.parse(text) if text else None
        except BadValue as error:
            problems.append(Problem(field.key, error.code, str(error)))
    if problems:
        raise InvalidValues(problems)
    return values
