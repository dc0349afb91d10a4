"""Any of several declared levels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec.columns import CategoricalColumn, ModelColumn
from taskbook.spec.fields.base import BadValue, EncodableField, kind
from taskbook.spec.levels import Listed


@kind
class MultiChoice(Listed, EncodableField):
    """A value is a list of levels' keys. A model reads yes or no for each level."""

    type: Literal["multi"] = "multi"

    def check(self, value: object) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(key, str) for key in value):
            raise BadValue("not_level", "This is not a list of levels.")
        for key in value:
            if self.levels and key not in self.titles_by_key:
                raise BadValue("not_level", f'"{printable(key)}" is not one of the levels.')
        return list(dict.fromkeys(value))

    def to_xml(self, value: list[str]) -> str:
        return " ".join(value)

    def from_xml(self, text: str) -> Any:
        return [self.keys_by_odk_name.get(name, name) for name in text.split()]

    def spelt_for_odk(self, key: str) -> str:
        return "_".join(super().spelt_for_odk(key).split())

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [
            CategoricalColumn(
                f"{self.key}/{key}", f"{self.name}: {title}", (False, True), ("No", "Yes")
            )
            for key, title in self.titles_by_key.items()
        ]

    def to_columns(self, values: Sequence[list[str] | None]) -> Floats:
        codes = np.full((len(values), len(self.levels)), np.nan)
        for row, chosen in zip(codes, values, strict=True):
            if chosen is not None:
                row[:] = [level.key in chosen for level in self.levels]
        return codes
