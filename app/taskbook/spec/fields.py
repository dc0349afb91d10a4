"""The kinds of field. Each checks a value, reads one from typed text, and shows one.

The terminal's `values.js` mirrors `check` and `parse`; `tests/value_cases.json` tests both.
"""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, ConfigDict, model_validator

from taskbook.errors import printable
from taskbook.spec.text import UNSTORABLE, Language, Line, Name, Paragraph

MAX_LEVELS = 500
MAX_PHOTO_CHARACTERS = 2_000_000

Bound = Annotated[float, pydantic.Field(ge=-1e15, le=1e15, allow_inf_nan=False)]

# Either mark is the decimal one. There are no thousands marks, so 4,75 can never be 475.
TYPED_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.+Z-]{5,21})?")
PHOTO_UPLOAD = re.compile(r"data:image/jpeg;base64,/9j/[A-Za-z0-9+/]*={0,2}")
PHOTO_DIGEST = re.compile(r"[0-9a-f]{64}")


class BadValue(ValueError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Declared(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Titled(Declared):
    """The key is permanent; the title, and its translations in `titles`, change freely."""

    key: Name
    title: Line = ""
    titles: dict[Language, Line] = pydantic.Field(default={}, max_length=20)

    @property
    def name(self) -> str:
        return self.title or self.key


class Level(Titled):
    @model_validator(mode="before")
    @classmethod
    def _from_key_alone(cls, data: Any) -> Any:
        return {"key": data} if isinstance(data, str) else data


class Condition(Declared):
    """Holds when the earlier parameter `key` has one of `levels`."""

    key: Name
    levels: list[bool | Name] = pydantic.Field(min_length=1, max_length=MAX_LEVELS)


class Field(Titled, ABC):
    type: str
    help: Paragraph = ""
    required: bool = True
    section: Line = ""
    carry_over: bool = False
    shown_if: Condition | None = None

    def applies(self, values: Mapping[str, Any]) -> bool:
        return self.shown_if is None or values.get(self.shown_if.key) in self.shown_if.levels

    @abstractmethod
    def check(self, value: object) -> Any:
        """Return the value as it is stored, or raise `BadValue`."""

    def parse(self, text: str) -> Any:
        """Return what typed text stands for, still to be checked."""
        return text

    def show(self, value: Any) -> str:
        return str(value)


class Number(Field):
    """Values outside `min`..`max` are refused; outside `usual_min`..`usual_max`, confirmed."""

    type: Literal["number"] = "number"
    min: Bound
    max: Bound
    usual_min: Bound | None = None
    usual_max: Bound | None = None
    unit: Line = ""

    @model_validator(mode="after")
    def _limits_are_ordered(self) -> Self:
        if self.min >= self.max:
            raise ValueError(f'The lowest value of "{self.name}" must be below the highest')
        limits = [x for x in (self.min, self.usual_min, self.usual_max, self.max) if x is not None]
        if limits != sorted(limits):
            raise ValueError(f'The usual range of "{self.name}" must lie within its limits')
        return self

    def check(self, value: object) -> float:
        number = finite(value)
        if not self.min <= number <= self.max:
            limits = f"{plain(self.min)} to {plain(self.max)}"
            raise BadValue("out_of_range", f"{plain(number)} is outside {limits}.")
        return number

    def parse(self, text: str) -> float:
        text = text.replace("−", "-")
        if not TYPED_NUMBER.fullmatch(text):
            raise BadValue("not_number", f'"{printable(text)}" is not a number.')
        return float(text.replace(",", "."))

    def show(self, value: float) -> str:
        return f"{plain(value)} {self.unit}".strip()


class Choice(Field):
    type: Literal["choice"] = "choice"
    levels: list[Level] = pydantic.Field(min_length=1, max_length=MAX_LEVELS)
    ordered: bool = False

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if len(self.options) < len(self.levels):
            raise ValueError(f'"{self.name}" has the same level twice')
        return self

    @cached_property
    def options(self) -> dict[Any, str]:
        """Each possible value with its title."""
        return {level.key: level.name for level in self.levels}

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            known = printable(", ".join(self.options))
            raise BadValue("not_level", f'"{printable(str(value))}" is not one of: {known}.')
        return value

    def show(self, value: str) -> str:
        return self.options.get(value, value)


class YesNo(Field):
    type: Literal["boolean"] = "boolean"

    @property
    def options(self) -> dict[Any, str]:
        return {True: "Yes", False: "No"}

    def check(self, value: object) -> bool:
        if not isinstance(value, bool):
            raise BadValue("not_boolean", f'"{printable(str(value))}" is neither true nor false.')
        return value

    def parse(self, text: str) -> Any:
        return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)

    def show(self, value: bool) -> str:
        return self.options[value]


class Context(Field):
    """Describes the case to people. It is no input of the model and does not count in n."""

    required: bool = False


class Text(Context):
    """A free note, the record's subject (patient, plot), or the user's own reference for it."""

    type: Literal["note", "subject", "reference"] = "note"

    def check(self, value: object) -> str:
        limit = 5000 if self.type == "note" else 200
        if not isinstance(value, str) or UNSTORABLE.search(value):
            raise BadValue("not_text", "This is not plain text.")
        if len(value) > limit:
            raise BadValue("too_long", f"This is longer than {limit} characters.")
        return value


class Date(Context):
    """An ISO date, which may carry a time."""

    type: Literal["date"] = "date"

    def check(self, value: object) -> str:
        if isinstance(value, str) and ISO_DATE.fullmatch(value):
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return value
        raise BadValue("not_date", f'"{printable(str(value))}" is not a date such as 2025-04-30.')


class Photo(Context):
    """Arrives as a JPEG data URL, and is stored as the digest that names it."""

    type: Literal["photo"] = "photo"

    def check(self, value: object) -> str:
        if isinstance(value, str):
            if len(value) > MAX_PHOTO_CHARACTERS:
                raise BadValue("too_long", "This photo is larger than 1.5 MB.")
            whole_base64 = len(value.partition(",")[2]) % 4 == 0
            if PHOTO_DIGEST.fullmatch(value) or (PHOTO_UPLOAD.fullmatch(value) and whole_base64):
                return value
        raise BadValue("not_photo", "This is not a JPEG photo.")


class Point(Context):
    """A place, as [latitude, longitude] in degrees."""

    type: Literal["point"] = "point"

    def check(self, value: object) -> list[float]:
        match value:
            case [int() | float() as north, int() | float() as east]:
                if abs(north) <= 90 and abs(east) <= 180:
                    return [float(north), float(east)]
        raise BadValue("not_point", "This is not a place such as 52.52, 13.40.")

    def parse(self, text: str) -> Any:
        match = re.fullmatch(r"(-?[0-9]+(?:\.[0-9]+)?)[,; ] *(-?[0-9]+(?:\.[0-9]+)?)", text)
        return [float(part) for part in match.groups()] if match else text

    def show(self, value: list[float]) -> str:
        return ", ".join(map(plain, value))


Parameter = Annotated[Number | Choice | YesNo, pydantic.Field(discriminator="type")]
ContextField = Annotated[Text | Date | Photo | Point, pydantic.Field(discriminator="type")]


def finite(value: object) -> float:
    is_flag = isinstance(value, bool)
    if isinstance(value, (int, float)) and not is_flag and abs(value) <= sys.float_info.max:
        return float(value)
    raise BadValue("not_number", f'"{printable(str(value))}" is not a number.')


def plain(number: float) -> str:
    """Write a number in full, without a needless ".0".

    >>> plain(1200.0), plain(0.125)
    ('1200', '0.125')
    """
    return repr(float(number)).removesuffix(".0")
