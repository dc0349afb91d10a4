"""The part of a spec that datasets and bundles carry."""

from typing import Any

from taskbook.spec.book import FieldRole, Spec
from taskbook.spec.expressions import parse
from taskbook.spec.expressions.syntax import walk
from taskbook.spec.fields.base import Condition, Field
from taskbook.spec.fields.notice import Notice
from taskbook.spec.filling import Filling
from taskbook.spec.logic import FormItem

# A plain book with no more context than this is carried whole.
MOST_CONTEXT = 50
MOST_LEVELS_TRIED = 200
_ONLY_FOR_ENTRY = {
    *("group", "node", "relevant", "prompt", "prompts", "picture", "source", "triggers"),
    *("constraint", "constraint_message", "constraint_messages", "calculation", "default"),
    *("required_if", "required_message", "required_messages", "automatic", "read_only", "hidden"),
}


def for_models(spec: Spec) -> Spec:
    """Return the parameters and targets, without the form's context, lists and logic.

    A parameter that the form may skip becomes optional, so a case may leave it out. Where one
    other parameter's level decides that, the model is told, lest it take the gap for an unknown.
    """
    is_large = spec.lists or spec.attachments or spec.groups or len(spec.context) > MOST_CONTEXT
    if not (is_large or spec.needs_filling):
        return spec
    return Spec.model_validate(
        {
            "parameters": [
                _bare(field)
                | {
                    "required": field.required and not spec.may_skip(field),
                    "shown_if": field.shown_if or _condition_of(spec, field),
                }
                for field in spec.parameters
            ],
            "targets": list(map(_bare, spec.targets)),
            "order": [key for key in spec.order if key in spec.distinct_names],
        }
    )


def _condition_of(spec: Spec, field: Field) -> Condition | None:
    """Return the levels of a parameter above this one without which the form skips it, if any."""
    keys = list(spec.entered)
    item: FormItem = field
    while True:
        if parent := _only_parameter_in(spec, item.relevant):
            is_above = keys.index(parent.key) < keys.index(field.key)
            if is_above and (levels := _levels_that_meet(parent, item.relevant)):
                return Condition(key=parent.key, levels=levels)
        if not item.group:
            return None
        item = spec.branches[item.group].item


def _only_parameter_in(spec: Spec, expression: str) -> Field | None:
    """Return the parameter of few levels that is all that an expression reads, if there is one."""
    parts = walk(parse(expression)) if expression else ()
    read = {(part[1], part[2]) for part in parts if isinstance(part, list) and part[0] == "path"}
    match list(read):
        case [("field", key)] if spec.roles.get(key) is FieldRole.INPUT:
            parent = spec.entered[key]
            return parent if 0 < len(parent.options) <= MOST_LEVELS_TRIED else None
    return None


def _levels_that_meet(parent: Field, expression: str) -> list[Any]:
    """Return the levels for which a condition may hold, or none if it may hold for a gap."""
    asked = Notice(key="_" if parent.key != "_" else "__", relevant=expression)
    alone: Any = type(parent).model_validate(_bare(parent) | {"shown_if": None})
    pair = Spec.model_construct(parameters=[alone], context=[asked], targets=[])

    def may_hold(level: Any) -> bool:
        return bool(Filling(pair, {parent.key: level}).nodes[asked.key].is_relevant)

    return [] if may_hold(None) else list(filter(may_hold, parent.options))


def _bare(field: Field) -> dict[str, Any]:
    return field.model_dump(exclude=_ONLY_FOR_ENTRY)
