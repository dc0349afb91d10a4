"""Questions whose answers are facts on a target, as `Field.fact_for` declares."""

from collections.abc import Sequence

from taskbook.spec.fields.base import Field
from taskbook.spec.targets import Target


def check(parameters: Sequence[Field], context: Sequence[Field], targets: Sequence[Target]) -> None:
    """Raise `ValueError` unless each such question is context, and its target takes its answers."""
    for field in parameters:
        if field.fact_for:
            raise ValueError(
                f'"{field.name}" gives a target its value, so it cannot be a parameter too'
            )
    for field in (*targets, *_inside_repeats(context)):
        if field.fact_for:
            raise ValueError(
                f'"{field.name}" cannot give a target its value. '
                "Only a question outside repeats can"
            )
    by_key = {target.key: target for target in targets}
    given_by: dict[str, Field] = {}
    for field in (field for field in context if field.fact_for):
        target = by_key.get(field.fact_for)
        if target is None:
            raise ValueError(f'"{field.name}" gives its value to a target that the book lacks')
        if not target.takes_every_value_of(field):
            raise ValueError(
                f'"{field.name}" gives its value to the target "{target.name}", which must then '
                "be of the same kind, and have all its levels or its whole range"
            )
        first = given_by.setdefault(target.key, field)
        if first is not field:
            raise ValueError(
                f'Both "{first.name}" and "{field.name}" give the target "{target.name}" its '
                "value. Only one question can"
            )


def _inside_repeats(fields: Sequence[Field]) -> list[Field]:
    inner = [inner for field in fields for inner in field.inner_fields]
    return [*inner, *_inside_repeats(inner)] if inner else []
