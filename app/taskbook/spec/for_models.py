"""The part of a spec that datasets and bundles carry."""

from typing import Any

from taskbook.spec.book import Spec
from taskbook.spec.fields.base import Field

# A plain book with no more context than this is carried whole.
MOST_CONTEXT = 50
_ONLY_FOR_ENTRY = {
    *("group", "node", "relevant", "prompt", "prompts", "picture", "source", "triggers"),
    *("constraint", "constraint_message", "constraint_messages", "calculation", "default"),
    *("required_if", "required_message", "required_messages", "automatic", "read_only", "hidden"),
}


def for_models(spec: Spec) -> Spec:
    """Return the parameters and targets, without the form's context, lists and logic.

    A parameter that the form may skip becomes optional, so a case may leave it out.
    """
    is_large = spec.lists or spec.attachments or spec.groups or len(spec.context) > MOST_CONTEXT
    if not (is_large or spec.needs_filling):
        return spec
    return Spec.model_validate(
        {
            "parameters": [
                _bare(field) | {"required": field.required and not spec.may_skip(field)}
                for field in spec.parameters
            ],
            "targets": list(map(_bare, spec.targets)),
            "order": [key for key in spec.order if key in spec.distinct_names],
        }
    )


def _bare(field: Field) -> dict[str, Any]:
    return field.model_dump(exclude=_ONLY_FOR_ENTRY)
