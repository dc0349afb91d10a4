"""How a book's parameters make up its quality index J."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from taskbook.spec.fields import Choice, Declared, Number, Parameter
from taskbook.spec.text import Name

Group = Literal["quantitative", "presence", "qualitative", "price"]
GROUPS: tuple[Group, ...] = get_args(Group)
Weight = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]


class Mark(Declared):
    group: Group
    better: Literal["higher", "lower"] = "higher"
    weight: Weight = 1


class Index(Declared):
    marks: dict[Name, Mark] = Field(min_length=1)
    groups: dict[Group, Weight] = {}  # A group that is left out weighs 1.
    scaled: bool = False  # The values are scores from 0 to 1 already.


def can_rank(parameter: Parameter) -> bool:
    """A ratio to the best needs values that are in order, and are never negative."""
    if isinstance(parameter, Number):
        return parameter.min >= 0
    return not isinstance(parameter, Choice) or parameter.ordered
