"""Checking a record against a form with no logic or repeats, where each value stands alone."""

from collections.abc import Mapping
from typing import Any

from taskbook.errors import Problem
from taskbook.spec.fields.base import BadValue, Field
from taskbook.spec.values import Values, unknown_keys


def read(
    fields: Mapping[str, Field], values: Mapping[str, Any], stored: Values | None
) -> tuple[Values, list[Problem]]:
    """Return the checked values and their problems. `stored` is as for `Spec.check`."""
    checked: Values = {}
    if stored is not None:
        checked = {key: value for key, value in stored.items() if key not in fields}
        values = {
            key: value
            for key, value in values.items()
            if key not in checked or value != checked[key]
        }
    problems = unknown_keys(values, fields)
    for key, field in fields.items():
        value = values.get(key)
        if stored is not None and _is_untouched(field, value, stored, checked):
            if key in stored:
                checked[key] = stored[key]
        elif value is None or value == "":
            if field.required and field.applies(checked):
                problems.append(Problem(key, "required", "A value is required."))
        elif not field.applies(checked):
            problems.append(Problem(key, "not_applicable", "This does not apply to the case."))
        else:
            try:
                checked[key] = field.check(value)
            except BadValue as error:
                problems.append(Problem(key, error.code, str(error)))
    return checked, problems


def _is_untouched(field: Field, value: Any, stored: Values, checked: Values) -> bool:
    """Return True if a correction changes neither a field's value nor whether it applies."""
    is_same = (None if value == "" else value) == stored.get(field.key)
    return is_same and field.applies(checked) == field.applies(stored)
