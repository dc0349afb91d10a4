"""A record's values by key: finding one, and reading them from a page's boxes."""

from collections.abc import Iterable, Mapping
from typing import Any

from taskbook.errors import InvalidValues, Problem, printable
from taskbook.spec.fields.base import BadValue, Field

# A record's values by key. An absent key is a gap.
Values = dict[str, Any]


def value_of(field: Field | None, values: Mapping[str, Any]) -> Any:
    """Return the value of a field that the book may not have, such as `Spec.subject_field`."""
    return values.get(field.key) if field else None


def unknown_keys(values: Mapping[str, Any], known: Mapping[str, Field]) -> list[Problem]:
    """Return a problem for each key of `values` that names no known field."""
    return [
        Problem(printable(key), "unknown", "The book has no such parameter.")
        for key in values
        if key not in known
    ]


def parse_typed(fields: Iterable[Field], typed: Mapping[str, str]) -> Values:
    """Read the text of a form's boxes, by key. An empty box gives None."""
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
