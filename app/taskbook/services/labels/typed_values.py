"""Reading the value of one target from a form."""

from collections.abc import Mapping
from typing import Any

from taskbook.errors import InvalidValues, Problem
from taskbook.spec import BadValue, Target
from taskbook.spec.values import parse_typed


def read(target: Target, typed: Mapping[str, str]) -> Any:
    """Return the checked value in the target's box, or raise `InvalidValues`."""
    return check(target, parse_typed([target], typed)[target.key])


def check(target: Target, value: Any) -> Any:
    """Return a value that must be given as it is stored, or raise `InvalidValues`."""
    if value is None:
        raise InvalidValues([Problem(target.key, "required", "A value is required.")])
    try:
        return target.check(value)
    except BadValue as error:
        raise InvalidValues([Problem(target.key, error.code, str(error))]) from None
