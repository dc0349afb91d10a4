"""Checking a record against a form that has logic or repeats.

Each value is first checked by its kind, and then the whole by the form's logic. What depends on
the clock or on chance cannot be told later, so the sender is believed.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from taskbook.errors import Problem, printable
from taskbook.spec import rows
from taskbook.spec.fields.base import BadValue, Field
from taskbook.spec.filling import Circumstances, Filling, Node
from taskbook.spec.rows import Place
from taskbook.spec.values import Values

if TYPE_CHECKING:
    from taskbook.spec.book import Spec

Lists = Mapping[str, Sequence[dict[str, str]]]


class Reading(NamedTuple):
    """What could be read of a record, and what is wrong with it."""

    values: Values
    problems: list[Problem]


class _Fault(NamedTuple):
    place: Place
    code: str
    message: str
    value: Any = None

    @property
    def identity(self) -> tuple[str | int, str, str]:
        """What tells it from other faults, even after its row has moved."""
        # A browser sends back as 2 what was stored as 2.0.
        value = json.loads(json.dumps(self.value, default=str), parse_int=float)
        return self.place[-1], self.code, repr(value)


class Form:
    """One set of values, read by their kinds and put through the form's logic."""

    def __init__(
        self, spec: "Spec", values: Mapping[str, Any], lists: Lists, now: datetime | None = None
    ) -> None:
        self._spec = spec
        self._kind_faults: dict[Place, _Fault] = {}
        self._unknown: list[_Fault] = []
        self.readable = self._read(spec.entered.values(), values, ())
        self.filling = Filling(spec, self.readable, Circumstances(lists=lists, now=now))

    def _read(self, fields: Iterable[Field], values: Mapping[str, Any], above: Place) -> Values:
        """Return the values that are of their fields' kinds, and note what any field refuses."""
        by_key = {field.key: field for field in fields}
        for key in values:
            if key not in by_key:
                message = "The book has no such parameter."
                self._unknown.append(_Fault((*above, key), "unknown", message, values[key]))
        readable = {}
        for key, field in by_key.items():
            if (value := values.get(key)) in (None, ""):
                continue
            place = (*above, key)
            try:
                value = field.check(value)
            except BadValue as error:
                self._kind_faults[place] = _Fault(place, error.code, str(error), value)
                value = _of_its_kind(field, value)
            if field.inner_fields and value is not None:
                inner = field.inner_fields
                value = [self._read(inner, row, (*place, at)) for at, row in enumerate(value)]
                value = value or None
            if value is not None:
                readable[key] = value
        return readable

    def calculated(self) -> dict[Place, Any]:
        """Return each value that can be worked out, by its place. None is a gap."""
        return {
            node.place: _of_its_kind(node.item, node.value)
            for node in self.filling.walk()
            if node.is_calculated
        }

    def skipped(self) -> list[Node]:
        """Return the nodes that have a value, although they are not asked."""
        nodes = self.filling.walk()
        return [node for node in nodes if node.given is not None and not node.is_relevant]

    def faults(self, counts_rows: bool = True) -> list[_Fault]:
        """Return what is wrong, in the order of the form."""
        found = list(self._unknown)
        for node in self.filling.walk():
            found += self._faults_of(node, node.item, counts_rows)
        return found

    def _faults_of(self, node: Node, field: Field, counts_rows: bool) -> Iterator[_Fault]:
        place = node.place
        given: Any = node.given
        if not node.is_relevant:
            is_sent = given not in (None, []) or (given is None and place in self._kind_faults)
            if is_sent and field.is_answered:
                yield _Fault(place, "not_applicable", "This does not apply to the case.", given)
        elif place in self._kind_faults and field.is_answered:
            yield self._kind_faults[place]
        elif field.hidden or field.automatic:
            return  # Nobody is shown it, so nobody could mend it.
        elif node.value in (None, []):
            if node.is_required and not field.calculation:
                message = node.fill(field.required_message) or "A value is required."
                yield _Fault(place, "required", message)
        elif not node.meets_constraint:
            message = node.fill(field.constraint_message) or "The form does not allow this value."
            yield _Fault(place, "constraint", message, node.value)
        elif node.source and not field.calculation:
            for level in given if field.holds_several else [given]:
                if not node.offers(level):
                    message = f'"{printable(level)}" is not among the choices for this case.'
                    yield _Fault(place, "not_offered", message, level)
        is_counted = counts_rows and field.inner_fields and node.relevance
        if is_counted and node.count not in (None, len(given or ())):
            message = f"The form asks for {node.count:,} rows, and there are {len(given or ()):,}."
            yield _Fault(place, "row_count", message, (node.count, len(given or ())))

    def problem(self, fault: _Fault, more: str = "") -> Problem:
        where = rows.rows_in_words(fault.place, self._spec.all_fields)
        message = f"{where}: {fault.message}" if where else fault.message
        return Problem(printable(str(fault.place[-1]), 200), fault.code, message + more)


def read_leniently(spec: "Spec", values: Mapping[str, Any], lists: Lists) -> Reading:
    """Return every value that is of its field's kind, as it was sent, and all the problems."""
    form = Form(spec, values, lists)
    problems = []
    # ODK Collect may keep rows that were filled in before their count was lowered.
    for fault in form.faults(counts_rows=False):
        is_left_out = fault.value is not None and rows.value_at(form.readable, fault.place) is None
        quoted = f' It was sent as "{printable(str(fault.value))}".' if is_left_out else ""
        problems.append(form.problem(fault, quoted))
    values = deepcopy(form.readable)
    for node in form.skipped():
        if node.given == []:
            rows.put(values, node.place, None)
    return Reading(values, problems)


def read_new(spec: "Spec", values: Mapping[str, Any], lists: Lists) -> Reading:
    """Return a new record's values with its calculations worked out again, and its problems."""
    form = Form(spec, values, lists)
    return Reading(_completed(form, form.calculated()), list(map(form.problem, form.faults())))


def read_correction(
    spec: "Spec", values: Mapping[str, Any], stored: Values, lists: Lists, made_at: datetime | None
) -> Reading:
    """Like `read_new`, but leave alone whatever the change from `stored` does not reach.

    A calculation on the clock is worked out for `made_at`, when the record was entered.
    """
    before = Form(spec, stored, lists)
    form = Form(spec, values, lists)
    moved = _moved_by_clock(spec, form, before, lists, made_at) if made_at else {}
    if moved:
        values = deepcopy(dict(values))
        for place, value in moved.items():
            rows.put(values, place, value)
        form = Form(spec, values, lists)
    earlier = before.calculated()
    changed = {
        place: value
        for place, value in form.calculated().items()
        if place not in earlier or earlier[place] != value or not _is_untouched(place, form, before)
    }
    checked = _completed(form, changed, before)
    old_faults = {fault.identity for fault in before.faults()}
    problems = []
    for fault in form.faults():
        if fault.identity not in old_faults:
            problems.append(form.problem(fault))
        elif fault.code == "unknown":  # Another version's field.
            rows.put(checked, fault.place, fault.value)
    retired = {key: value for key, value in stored.items() if key not in spec.entered}
    return Reading(retired | checked, problems)


def _moved_by_clock(
    spec: "Spec", form: Form, before: Form, lists: Lists, made_at: datetime
) -> dict[Place, Any]:
    """Return the new values of untouched calculations that read the clock.

    Only one whose stored value comes out again is worked out, as the time zone is not known.
    """
    if not spec.calculates:
        return {}
    then = Form(spec, before.readable, lists, made_at).calculated()
    now = Form(spec, form.readable, lists, made_at).calculated()
    return {
        place: value
        for place, value in now.items()
        if place in then
        and then[place] == rows.value_at(before.readable, place) != value
        and _is_untouched(place, form, before)
    }


def _is_untouched(place: Place, form: Form, before: Form) -> bool:
    return bool(rows.value_at(form.readable, place) == rows.value_at(before.readable, place))


def _completed(form: Form, calculated: Mapping[Place, Any], before: Form | None = None) -> Values:
    """Return the values with these put in, and without what the form filled in but then skipped."""
    values = deepcopy(form.readable)
    skipped_before = {node.place for node in before.skipped()} if before else set()
    for place, value in calculated.items():
        rows.put(values, place, value)
    for node in form.skipped():
        is_empty = node.given == [] or not node.item.is_answered
        if is_empty and node.place not in skipped_before:
            rows.put(values, node.place, None)
    return values


def _of_its_kind(field: Field, value: Any) -> Any:
    """Return the value as it is stored, whatever the field's limits, or None if it cannot be."""
    with suppress(BadValue):
        return None if value is None else field.check_leniently(value)
    return None
