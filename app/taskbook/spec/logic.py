"""What a form's questions and groups declare beside their values: their wording and their logic.

An expression is in XLSForm's language, and names a field as ${key}. An attribute that is not used
is not written, so that a plain book's spec stays small.
"""

from typing import Annotated

from taskbook.spec.declaration import OPTIONAL, Declaration, Titled
from taskbook.spec.text import Expression, Line, Name, Paragraph, Paragraphs


class FormItem(Titled):
    """A question or a group. Its key differs from all others in the book, even inside a repeat."""

    # What the form shows, if that is more than a title can hold. ${key} stands for an answer.
    prompt: Annotated[Paragraph, OPTIONAL] = ""
    prompts: Paragraphs = {}
    # The key of the group that it lies directly in, if it does.
    group: Annotated[Line, OPTIONAL] = ""
    # Its name in the ODK form that it came from, if that is not its key.
    node: Annotated[Line, OPTIONAL] = ""
    # It is asked only if this holds, and that of every group around it.
    relevant: Annotated[Expression, OPTIONAL] = ""

    @property
    def translations(self) -> list[dict[str, str]]:
        return [*super().translations, self.prompts]


class Group(FormItem):
    """Questions that stand together, and may be skipped together. It has no value of its own."""


class Trigger(Declaration):
    """Whenever the operator changes the field `key`, the trigger's own field is set to `value`."""

    key: Name
    value: Expression = ""
