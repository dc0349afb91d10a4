"""Checks a case that is put to a fuzzy fit or a ranking, and warns of it as Ask does."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from taskbook.messages import Message
from taskbook.messages.estimates import TooLittleToEstimate
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.cases import check_case, doubts, unused
from taskbook.model.seen import Seen, seen_by_column
from taskbook.spec import Spec, Values
from taskbook.spec.values import parse_typed

# Too little is known if the unknown parameters have over half the share in the result.
MOST_UNKNOWN = 0.501


def typed_case(spec: Spec, typed: Mapping[str, str]) -> Values:
    """Return a checked case from the text of a form's boxes. A box that is left out is unknown."""
    return check_case(spec, {**typed, **parse_typed(spec.parameters, typed)})


class Experience(BaseModel):
    """What a result was worked out from. Use it only with the spec that it was made with."""

    seen: list[Seen]  # By model column.
    reliance: list[float]  # By parameter: how much the result goes by it, in any unit.

    @classmethod
    def of(cls, spec: Spec, x: Floats, reliance: Sequence[float]) -> Self:
        """Summarise the records whose codes are `x`."""
        return cls(seen=seen_by_column(spec, x), reliance=list(reliance))

    def warnings(self, spec: Spec, cases: Sequence[Values], x: Floats) -> Iterator[list[Message]]:
        """Yield the warnings for each checked case. `x` holds the codes that the result used."""
        unknown_reliance = coding.unknown(spec, x) @ np.array(self.reliance)
        too_little = unknown_reliance > MOST_UNKNOWN * sum(self.reliance)
        for case, codes, is_too_little in zip(cases, x.tolist(), too_little, strict=True):
            first = [TooLittleToEstimate()] if is_too_little else []
            yield [*first, *doubts(spec, self.seen, case, codes), *unused(spec, case)]
