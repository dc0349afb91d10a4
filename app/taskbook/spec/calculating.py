"""Bringing values in line with a form's logic: filling in what it calculates, or dropping skips."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from typing import TYPE_CHECKING, Any

from taskbook.spec import rows
from taskbook.spec.checking import Form, Lists
from taskbook.spec.expressions import parse, references
from taskbook.spec.fields.base import Field
from taskbook.spec.values import Values

if TYPE_CHECKING:
    from taskbook.spec.book import Spec


def with_calculated(spec: "Spec", values: Mapping[str, Any], lists: Lists) -> Values:
    """Return the values with each gap filled that a calculation can fill."""
    filled = deepcopy(dict(values))
    for place, value in Form(spec, values, lists).calculated().items():
        if value is not None and rows.value_at(filled, place) in (None, ""):
            rows.put(filled, place, value)
    return filled


def recalculated(spec: "Spec", values: Values, lists: Lists) -> Values:
    """Return checked values with every calculation that can be told worked out again."""
    fresh = deepcopy(values)
    for place, value in Form(spec, values, lists).calculated().items():
        rows.put(fresh, place, value)
    return fresh


def without_skipped(spec: "Spec", values: Values, lists: Lists) -> Values:
    """Return the values without the answers that the form does not ask for."""
    kept = deepcopy(values)
    for node in Form(spec, values, lists).skipped():
        rows.put(kept, node.place, None)
    return kept


def missing_inputs(
    spec: "Spec", values: Mapping[str, Any], lists: Lists, now: datetime | None = None
) -> Values:
    """Return the calculated parameters that the values leave out, but give a source of.

    With no source given, a count of rows would come to 0 although nobody had counted. So would
    the sum of a question that was added to a repeat later.
    """
    lacking = [field for field in spec.parameters if field.calculation and field.key not in values]
    if not lacking:
        return {}
    form = Form(spec, values, lists, now)
    given = {key for key, value in values.items() if value is not None}
    given |= {node.item.key for node in form.filling.walk() if node.given is not None}
    # To say that a repeat has no rows is to answer all its questions.
    given |= {key for key, top in spec.outermost.items() if values.get(top) == []}
    wanted = [field.key for field in lacking if given.intersection(_sources(spec, field))]
    calculated = form.calculated() if wanted else {}
    return {key: calculated.get((key,)) for key in wanted}


def _sources(spec: "Spec", field: Field) -> Iterator[str]:
    """Yield the keys from which a field is calculated, at any remove."""
    seen = {field.key}
    waiting = [field]
    while waiting:
        for key in references(parse(waiting.pop().calculation)).fields - seen:
            seen.add(key)
            yield key
            if (source := spec.all_fields.get(key)) and source.calculation:
                waiting.append(source)
