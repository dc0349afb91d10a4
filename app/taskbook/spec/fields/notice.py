"""Text for the operator to read."""

from typing import Literal, NoReturn

from taskbook.spec.fields.base import BadValue, Field, kind


@kind
class Notice(Field):
    """It has no value. One that is required stops the form for as long as it is relevant."""

    type: Literal["notice"] = "notice"

    holds_a_value = False
    fits_the_table = False

    def describe(self) -> str:
        return "text to read"

    def check(self, value: object) -> NoReturn:
        raise BadValue("not_applicable", "This is only shown, and takes no value.")
