"""How versions of a spec relate: their union, what may change, and what a change means."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from taskbook.spec.book import FieldRole, Spec
from taskbook.spec.fields.base import Field


def merged(newest_first: Sequence[Spec]) -> Spec:
    """Return the newest spec, followed by the retired fields and levels of the others."""
    by_role: dict[FieldRole, dict[str, Any]] = {role: {} for role in FieldRole}
    newest_role: dict[str, FieldRole] = {}
    for spec in newest_first:
        for field in (*spec.parameters, *spec.context, *spec.targets):
            fields = by_role[newest_role.setdefault(field.key, spec.roles[field.key])]
            newer = fields.get(field.key)
            fields[field.key] = newer.including(field) if newer else field
    # Unchecked, as a union may break rules that hold within one version, such as its size.
    return Spec.model_construct(
        parameters=list(by_role[FieldRole.INPUT].values()),
        targets=list(by_role[FieldRole.TARGET].values()),
        context=list(by_role[FieldRole.CONTEXT].values()),
        order=newest_first[0].order,
        groups=list(
            {group.key: group for spec in reversed(newest_first) for group in spec.groups}.values()
        ),
    )


def forbidden(whole: Spec, draft: Spec) -> Iterator[str]:
    """Say where a draft would change the meaning of values stored under `whole`."""
    before, old_repeats = _by_key(whole), _repeats_around(whole)
    new_repeats = _repeats_around(draft)
    for field in _by_key(draft).values():
        old = before.get(field.key)
        if old is None:
            continue
        # Targets have classes of their own, so this also keeps a target from joining the form.
        if type(old) is not type(field):
            yield (
                f'The key "{field.key}" belongs to another kind of field, and keys are '
                "permanent. Give the new field a key of its own."
            )
        elif old_repeats.get(field.key) != new_repeats.get(field.key):
            yield (
                f'"{field.name}" cannot move into or out of a repeat, as its stored values '
                "would not follow. Give it a new key there."
            )
        elif reason := field.forbidden_change(old):
            yield reason


def described(current: Spec, draft: Spec) -> Iterator[str]:
    """Say what each difference means for the records that exist."""
    before, after = _by_key(current), _by_key(draft)
    old_repeats, new_repeats = _repeats_around(current), _repeats_around(draft)
    for key, field in before.items():
        is_in_a_retired_repeat = key in old_repeats and old_repeats[key] not in after
        if key not in after and not field.holds_a_value:
            yield f'"{field.name}" is no longer shown.'
        elif key not in after and not is_in_a_retired_repeat:
            yield f'"{field.name}" is retired. Its old values are kept and still exported.'
    for key, field in after.items():
        old = before.get(key)
        role = draft.roles.get(key, FieldRole.CONTEXT)
        if old is None and role is FieldRole.TARGET:
            yield f'"{field.name}" is a new target. Every record returns to the experts for it.'
        elif old is None:
            if key not in new_repeats or new_repeats[key] in before:
                yield f'"{field.name}" {_describe_new_field(field, role)}'
        elif type(old) is type(field):
            if role is not current.roles.get(key, FieldRole.CONTEXT):
                yield f'"{field.name}" {_describe_new_role(role)}'
            if old.model_dump(exclude={"fields"}) != field.model_dump(exclude={"fields"}):
                yield f'"{field.name}" {_describe_change(old, field)}'
    if [key for key in before if key in after] != [key for key in after if key in before]:
        yield "The order of the fields changes."
    yield from _describe_groups_and_lists(current, draft)
    uses = Counter(field.name for field in draft.fields)
    for name in dict.fromkeys(field.name for field in draft.fields if field.key not in before):
        if uses[name] > 1:
            yield f'{uses[name]} fields are titled "{name}", so their columns will look alike.'


def _by_key(spec: Spec) -> dict[str, Field]:
    return spec.all_fields | {target.key: target for target in spec.targets}


def _repeats_around(spec: Spec) -> dict[str, str]:
    """Return the key of the repeat that a field lies directly in, by that field's key."""
    fields = spec.all_fields.values()
    return {inner.key: field.key for field in fields for inner in field.inner_fields}


def _describe_groups_and_lists(current: Spec, draft: Spec) -> Iterator[str]:
    old_groups = {group.key: group for group in current.groups}
    for group in draft.groups:
        old = old_groups.get(group.key)
        if group.relevant != (old.relevant if old else ""):
            yield f'The group "{group.name}" is asked in other cases. Earlier answers stay.'
        elif old and old.model_dump() != group.model_dump():
            yield f'The group "{group.name}" changes, and its answers keep their meaning.'
    for name, rows in draft.lists.items():
        if current.lists.get(name, rows) != rows:
            yield f'The list "{name}" changes. Earlier records keep what they chose from it.'
    for name, digest in draft.attachments.items():
        if digest and digest != current.attachments.get(name):
            verb = "replaced" if current.attachments.get(name) else "added"
            yield f'The file "{name}" is {verb}. Earlier records stay as they are.'
    for name in sorted(current.attachments.keys() - draft.attachments.keys()):
        yield f'The file "{name}" is no longer part of the form.'


def _describe_new_field(field: Field, role: FieldRole) -> str:
    if not field.holds_a_value:
        return "is new text to read."
    if field.calculation and role is FieldRole.INPUT:
        return (
            "is new. Earlier records show a gap there, but training works it out for those "
            "that have its sources, unless it depends on the clock."
        )
    return "is new. Earlier records have a gap there."


def _describe_new_role(role: FieldRole) -> str:
    if role is FieldRole.INPUT:
        return "becomes a parameter. The next model reads it, in earlier records too."
    return "becomes context. It is still entered, but the next model does not read it."


def _describe_change(old: Field, new: Field) -> str:
    if particular := new.describe_change(old):
        return particular
    if new.calculation != old.calculation:
        return "is worked out another way. Earlier records keep their values."
    if new.required and not old.required:
        return "becomes required. Earlier records may still lack it."
    return "changes, and its stored values keep their meaning."
