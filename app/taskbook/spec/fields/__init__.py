"""The kinds of field, one module each. Every module here is loaded, so a new one needs no listing.

Each has a twin in `web/static/fields/`, and `tests/value_cases.json` holds the two together.
"""

import operator
import pkgutil
from collections.abc import Iterable
from functools import reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import pydantic

from taskbook.spec.fields.base import KINDS, EncodableField, Field

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")


def one_of(kinds: Iterable[type[Field]]) -> Any:
    """Return the annotation by which Pydantic picks among these classes by their `type`."""
    return Annotated[reduce(operator.or_, kinds), pydantic.Field(discriminator="type")]


if TYPE_CHECKING:
    AnyField = Field
    AnyEncodableField = EncodableField
else:
    AnyField = one_of(KINDS)
    AnyEncodableField = one_of(kind for kind in KINDS if issubclass(kind, EncodableField))
    for kind in KINDS:  # A repeat has fields of every kind.
        kind.model_rebuild()
