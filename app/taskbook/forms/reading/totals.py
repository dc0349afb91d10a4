"""The counts and sums of a form's repeats, which can be added to it as inputs."""

from collections.abc import Iterator

from taskbook.forms.reading.choices import Declared
from taskbook.forms.reading.design import Design
from taskbook.forms.reading.nodes import free_key


def offered(design: Design) -> dict[str, Declared]:
    """Return the totals that a design could be given, by names such as "count(plants)".

    One that it calculates already is that field.
    """
    present = {field.get("calculation"): field for field in design.fields}
    taken = design.taken_keys()
    totals = {}
    for function, field in _totalled(design.fields, is_in_repeat=False):
        key = field["key"]
        calculation = f"{function}(${{{key}}})"
        if function == "sum":  # In ODK, one empty answer would make the whole sum empty.
            calculation = f"sum(${{{key}}}[. != ''])"
        name = field.get("title") or key
        totals[f"{function}({key})"] = present.get(calculation) or {
            "type": "number",
            "key": free_key(f"{key}_{function}", taken),
            "title": f"{name}: {'how many' if function == 'count' else 'total'}"[:200],
            "calculation": calculation,
            "hidden": True,
            "required": False,
        }
    return totals


def is_worked_out(field: Declared) -> bool:
    """Return True if the server gives a field its value, so that Collect's form need not."""
    return bool(field.get("calculation"))


def _totalled(fields: list[Declared], is_in_repeat: bool) -> Iterator[tuple[str, Declared]]:
    for field in fields:
        if field["type"] == "repeat":
            yield "count", field
            yield from _totalled(field["fields"], is_in_repeat=True)
        elif is_in_repeat and field["type"] == "number":
            yield "sum", field
