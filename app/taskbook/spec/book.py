"""The spec: one version of a book's fields, the role of each, and the check of a record."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Self

import pydantic
from pydantic import field_validator, model_validator

from taskbook.errors import PROBLEMS_IN_A_MESSAGE, Invalid, InvalidValues, Problem
from taskbook.spec import (
    calculating,
    checking,
    consistency,
    logic_check,
    observation_date,
    plain_checking,
    rows,
)
from taskbook.spec.checking import Lists, Reading
from taskbook.spec.columns import ModelColumn, is_filler
from taskbook.spec.declaration import OPTIONAL, Declaration
from taskbook.spec.fields import AnyEncodableField, AnyField
from taskbook.spec.fields.base import EncodableField, Field
from taskbook.spec.fields.reference import Reference
from taskbook.spec.fields.subject import Subject
from taskbook.spec.logic import FormItem, Group
from taskbook.spec.outline import Branch, outline
from taskbook.spec.targets import AnyTarget, NumberTarget, Target
from taskbook.spec.text import Name
from taskbook.spec.values import Values

MAX_PARAMETERS = 200
MAX_TARGETS = 20
MAX_CONTEXT = 2000


class FieldRole(StrEnum):
    """What a book does with a field, whatever its kind. A later version may swap the first two."""

    INPUT = "input"  # A parameter: the model reads it, and it counts in n.
    CONTEXT = "context"  # Entered for people to read.
    TARGET = "target"


class Spec(Declaration):
    """A field has the role of the list that it is in.

    The form shows the parameters and then the context, unless `order` lists their keys otherwise.
    """

    parameters: list[AnyEncodableField] = pydantic.Field(max_length=MAX_PARAMETERS)
    targets: list[AnyTarget] = pydantic.Field(min_length=1, max_length=MAX_TARGETS)
    context: list[AnyField] = pydantic.Field(default=[], max_length=MAX_CONTEXT)
    order: list[Name] = pydantic.Field(
        default=[], max_length=MAX_PARAMETERS + MAX_CONTEXT, exclude_if=lambda keys: not keys
    )
    groups: Annotated[list[Group], OPTIONAL] = []
    # The rows of each list that expressions read, by its name. Longer ones are attachments.
    lists: Annotated[dict[Name, list[dict[str, str]]], OPTIONAL] = {}
    # The SHA-256 of each file that the form names, or "" while that is missing.
    attachments: Annotated[dict[Name, str], OPTIONAL] = {}

    @cached_property
    def outline(self) -> list[Branch]:
        """The form as a tree."""
        return outline(self.entered.values(), {group.key: group for group in self.groups})

    @cached_property
    def branches(self) -> dict[str, Branch]:
        """Every group and field of the form by key, with those inside repeats."""
        return {branch.item.key: branch for top in self.outline for branch in top.walk()}

    @cached_property
    def named_branches(self) -> dict[str, Branch]:
        """What ${key} means. A target's key stands for the question that is a fact for it."""
        branches = self.branches.values()
        facts = {getattr(branch.item, "fact_for", ""): branch for branch in branches}
        return {key: branch for key, branch in facts.items() if key} | self.branches

    @cached_property
    def has_logic(self) -> bool:
        """False if a `Filling` could say no more than the fields themselves do."""
        return logic_check.has_logic(self)

    @cached_property
    def trees(self) -> dict[str, Any]:
        """Each expression's tree by its text, for browsers, which do not parse."""
        return logic_check.trees_of(logic_check.items_of(self))

    @property
    def unknown_functions(self) -> dict[str, list[str]]:
        """The functions that only ODK has, by the key of each field or group that calls any."""
        return logic_check.unknown_functions(self)

    def logic_problems(self) -> list[Problem]:
        """Return what in its groups and expressions keeps it from being published."""
        return logic_check.problems(self)

    def check_logic(self) -> None:
        """Refuse a spec that has any such problem."""
        if problems := self.logic_problems()[:PROBLEMS_IN_A_MESSAGE]:
            raise Invalid(" ".join(problem.message for problem in problems))

    @cached_property
    def entered(self) -> dict[str, Field]:
        """The fields that an operator fills in, by key, in the order of the form."""
        by_key = {field.key: field for field in (*self.parameters, *self.context)}
        return {key: by_key[key] for key in (*self.order, *by_key)}

    @cached_property
    def valued(self) -> dict[str, Field]:
        """Like `entered`, without the notices, which have no column or cell anywhere."""
        return {key: field for key, field in self.entered.items() if field.holds_a_value}

    @cached_property
    def all_fields(self) -> dict[str, Field]:
        """Like `entered`, with the fields inside repeats."""
        return {field.key: field for field in rows.with_inner(self.entered.values())}

    @cached_property
    def outermost(self) -> dict[str, str]:
        """For each of `all_fields`, the key under which a record holds its values."""
        tops = self.entered.values()
        return {field.key: top.key for top in tops for field in rows.with_inner([top])}

    @cached_property
    def calculates(self) -> bool:
        return any(field.calculation for field in self.all_fields.values())

    def places(self, values: Values) -> Iterator[tuple[Field, Values]]:
        """Yield the field of each checked value, and the record or row that holds it."""
        return ((field, row) for _, field, row in rows.holders(self.entered.values(), values))

    def may_skip(self, item: FormItem) -> bool:
        """Return True if the form asks it only where an expression holds."""
        while item.group and not item.relevant:
            item = self.branches[item.group].item
        return bool(item.relevant)

    @cached_property
    def skippable_inputs(self) -> set[str]:
        """The keys of the parameters that the form `may_skip`."""
        return {field.key for field in self.parameters if self.may_skip(field)}

    @property
    def fields(self) -> list[Field]:
        """Every field: those of the form, then the targets."""
        return [*self.entered.values(), *self.targets]

    @cached_property
    def roles(self) -> dict[str, FieldRole]:
        """Each field's role, by key."""
        return (
            {field.key: FieldRole.INPUT for field in self.parameters}
            | {field.key: FieldRole.CONTEXT for field in self.context}
            | {field.key: FieldRole.TARGET for field in self.targets}
        )

    @cached_property
    def distinct_names(self) -> dict[str, str]:
        """Each parameter's name, by key. A name that several share is followed by the key."""
        uses = Counter(field.name for field in self.parameters)
        return {
            field.key: f"{field.name} ({field.key})" if uses[field.name] > 1 else field.name
            for field in self.parameters
        }

    @property
    def n(self) -> int:
        """The number of parameters, from which K follows."""
        return len(self.parameters)

    @cached_property
    def columns(self) -> list[ModelColumn]:
        """The parameters' model columns, side by side."""
        return [column for parameter in self.parameters for column in parameter.columns]

    @cached_property
    def column_owners(self) -> list[int]:
        """For each of `columns`, the position of its parameter."""
        numbered = enumerate(self.parameters)
        return [position for position, parameter in numbered for _ in parameter.columns]

    @cached_property
    def column_reaches(self) -> list[tuple[int, int]]:
        """The position of each column but a note's later ones, and where its parameter's end."""
        ends = {owner: position + 1 for position, owner in enumerate(self.column_owners)}
        return [
            (position, ends[self.column_owners[position]])
            for position, column in enumerate(self.columns)
            if not is_filler(column)
        ]

    @cached_property
    def conditional_parameters(self) -> list[EncodableField]:
        """The parameters that apply only to some cases, each after any that it depends on."""
        by_key = {field.key: field for field in self.parameters if field.shown_if}
        return [by_key[key] for key in self.entered if key in by_key]

    @cached_property
    def photo_parameters(self) -> list[EncodableField]:
        """The parameters that a model can read only once the worker has encoded them."""
        return [parameter for parameter in self.parameters if parameter.names_a_file]

    @property
    def photo_fields(self) -> list[Field]:
        """The photos of the form, whether parameters or context, in its order."""
        return [field for field in self.entered.values() if field.names_a_file]

    @cached_property
    def fact_targets(self) -> dict[str, str]:
        """The key of the target of which a field's value is a fact, by that field's key."""
        return {field.key: field.fact_for for field in self.context if field.fact_for}

    def target(self, key: str) -> Target | None:
        return next((target for target in self.targets if target.key == key), None)

    @property
    def number_targets(self) -> list[NumberTarget]:
        """The targets that have tolerances and fuzzy estimates."""
        return [target for target in self.targets if isinstance(target, NumberTarget)]

    @cached_property
    def subject_field(self) -> Field | None:
        return self._first_of(Subject)

    @cached_property
    def reference_field(self) -> Field | None:
        return self._first_of(Reference)

    @cached_property
    def date_field(self) -> Field | None:
        """The field that says when a case was observed."""
        return observation_date.find(self)

    def _first_of(self, kind: type[Field]) -> Field | None:
        return next((field for field in self.entered.values() if isinstance(field, kind)), None)

    @property
    def declared(self) -> dict[str, Any]:
        """The arguments that make this spec, for a model that adds to them."""
        return {name: getattr(self, name) for name in Spec.model_fields}

    def with_fields(self, replacements: Mapping[str, Field]) -> "Spec":
        """Return this spec with some fields replaced, by key."""
        lists = {
            name: [replacements.get(field.key, field) for field in getattr(self, name)]
            for name in ("parameters", "targets", "context")
        }
        return Spec(**self.declared | lists)

    @field_validator("context", mode="before")
    @classmethod
    def _context_is_optional_by_default(cls, fields: Any) -> Any:
        if not isinstance(fields, list):
            return fields
        optional = {"required": False}
        return [optional | field if isinstance(field, dict) else field for field in fields]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        consistency.check(self)
        return self

    @cached_property
    def needs_filling(self) -> bool:
        """False if each value can be checked alone, which is much faster."""
        return self.has_logic or any(field.inner_fields for field in self.context)

    def check(
        self,
        values: Mapping[str, Any],
        stored: Values | None = None,
        lists: Lists | None = None,
        made_at: datetime | None = None,
    ) -> Values:
        """Return a record's values as they are stored, or raise with every problem in them.

        A correction is checked only where it differs from the `stored` values, which may be from
        another version. It keeps those for which this version has no field.

        `lists` are the rows of the attached lists. A correction's calculations that read the clock
        are worked out for `made_at`.
        """
        if not self.needs_filling:
            checked, problems = plain_checking.read(self.entered, values, stored)
        elif stored is None:
            checked, problems = checking.read_new(self, values, lists or {})
        else:
            checked, problems = checking.read_correction(self, values, stored, lists or {}, made_at)
        if problems:
            raise InvalidValues(problems)
        return checked

    def read_leniently(self, values: Mapping[str, Any], lists: Lists | None = None) -> Reading:
        """Return all that can be stored of values that nobody can mend, with their problems."""
        return checking.read_leniently(self, values, lists or {})

    def with_calculated(self, values: Values, lists: Lists | None = None) -> Values:
        """Return the values with each gap filled that a calculation can fill without a clock."""
        return calculating.with_calculated(self, values, lists or {}) if self.calculates else values
