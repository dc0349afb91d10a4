"""Checks that a spec's fields fit together. No spec can be made that fails."""

from collections import Counter
from typing import TYPE_CHECKING

from taskbook.spec import fact_fields, rows
from taskbook.spec.fields.base import Field

if TYPE_CHECKING:
    from taskbook.spec.book import Spec


def check(spec: "Spec") -> None:
    """Raise `ValueError` with the first fault."""
    _fields_are_distinct(spec)
    _models_can_read_it(spec)
    _targets_can_be_learnt(spec)
    fact_fields.check(spec.parameters, spec.context, spec.targets)
    _order_lists_the_form(spec)
    _conditions_look_back(spec)


def _fields_are_distinct(spec: "Spec") -> None:
    fields = rows.with_inner((*spec.parameters, *spec.context, *spec.targets))
    keys = Counter(item.key for item in (*fields, *spec.groups))
    [(key, uses)] = keys.most_common(1)
    if uses > 1:
        raise ValueError(f'Two fields have the key "{key}"')
    for kind in ("subject", "reference"):
        if sum(field.type == kind for field in spec.context) > 1:
            raise ValueError(f"A book can have only one {kind} field")


def _models_can_read_it(spec: "Spec") -> None:
    for field in (*spec.parameters, *spec.targets):
        if reason := field.why_no_input:
            raise ValueError(f'A model cannot use "{field.name}", as {reason}')


def _targets_can_be_learnt(spec: "Spec") -> None:
    for target in spec.targets:
        if len(target.options) == 1:
            raise ValueError(f'The target "{target.name}" needs at least two levels')
        if target.shown_if:
            raise ValueError(f'The target "{target.name}" cannot depend on a parameter')


def _order_lists_the_form(spec: "Spec") -> None:
    keys = [field.key for field in (*spec.parameters, *spec.context)]
    if spec.order and sorted(spec.order) != sorted(keys):
        raise ValueError("The order must name each parameter and context field once")


def _conditions_look_back(spec: "Spec") -> None:
    """Refuse a field whose condition is not on the levels of a field above it.

    A case to answer has only parameters, so a parameter cannot depend on context.
    """
    inputs = {parameter.key for parameter in spec.parameters}
    above: dict[str, Field] = {}
    for field in spec.entered.values():
        if condition := field.shown_if:
            parent = above.get(condition.key)
            if parent is None or not set(condition.levels) <= set(parent.options):
                raise ValueError(
                    f'"{field.name}" must depend on levels of a choice or yes/no parameter above it'
                )
            if field.key in inputs and parent.key not in inputs:
                raise ValueError(
                    f'The parameter "{field.name}" depends on "{parent.name}", '
                    "which must then be a parameter too"
                )
        above[field.key] = field
