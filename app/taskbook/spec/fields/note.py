"""Free text."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.spec import words
from taskbook.spec.columns import ModelColumn, WordColumn
from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import Control, EncodableField, kind
from taskbook.spec.fields.families import TextField


@kind
class Note(TextField, EncodableField):
    """Free text. A model reads the hashes of its words."""

    type: Literal["note"] = "note"
    one_line: Annotated[bool, OPTIONAL] = False  # Whether the form gives it only a small box.

    required: bool = True

    longest = 5000

    @property
    def control(self) -> Control:
        return Control("line" if self.one_line else "paragraph")

    def describe(self) -> str:
        return "free text"

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [
            WordColumn(f"{self.key}.term{place + 1}", self.name, place)
            for place in range(words.MOST_TERMS)
        ]

    def to_columns(self, values: Sequence[str | None]) -> Floats:
        """Return the hashes of each note's terms, and then NaNs. A note of no words is a gap."""
        codes = np.full((len(values), words.MOST_TERMS), np.nan)
        for row, note in zip(codes, values, strict=True):
            terms = words.terms(note or "")
            row[: len(terms)] = [term.code for term in terms]
        return codes
