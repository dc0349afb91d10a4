"""How versions of a spec relate: what may change, what it means, and their union."""

from collections.abc import Iterator, Sequence
from typing import Any

from taskbook.spec.book import Spec
from taskbook.spec.fields import Choice, Field, Number

GROUPS = ("parameters", "targets", "context")


def merged(newest_first: Sequence[Spec]) -> Spec:
    """Return the newest spec, followed by the retired fields and levels of the others."""
    groups: dict[str, dict[str, Field]] = {group: {} for group in GROUPS}
    for spec in newest_first:
        for group, fields in groups.items():
            for field in getattr(spec, group):
                kept = fields.setdefault(field.key, field)
                if isinstance(kept, Choice) and isinstance(field, Choice):
                    retired = [level for level in field.levels if level.key not in kept.options]
                    declared: dict[str, Any] = {
                        name: getattr(kept, name) for name in Choice.model_fields
                    }
                    declared["levels"] = kept.levels + retired
                    fields[field.key] = Choice.model_construct(**declared)
    # A union may break rules that hold within one version, such as its size.
    lists: dict[str, Any] = {group: list(fields.values()) for group, fields in groups.items()}
    return Spec.model_construct(**lists)


def forbidden(whole: Spec, draft: Spec) -> Iterator[str]:
    """Say where a draft would change the meaning of values stored under `whole`."""
    before = {field.key: (group, field) for group in GROUPS for field in getattr(whole, group)}
    for group in GROUPS:
        for field in getattr(draft, group):
            old_group, old = before.get(field.key, (group, field))
            if (old_group, old.type) != (group, field.type):
                yield (
                    f'The key "{field.key}" belongs to another kind of field, and keys are '
                    "permanent. Give the new field a key of its own."
                )
            elif isinstance(field, Number) and old.unit and old.unit != field.unit:
                yield (
                    f'Stored values of "{field.name}" are in {old.unit}. For another unit, '
                    "remove the field and add a new one."
                )


def described(current: Spec, draft: Spec) -> Iterator[str]:
    """Say what each difference means for the records that exist."""
    before = {field.key: field for field in current.fields}
    after = {field.key: field for field in draft.fields}
    for key, field in before.items():
        if key not in after:
            yield f'"{field.name}" is retired. Its old values are kept and still exported.'
    for key, field in after.items():
        old = before.get(key)
        if old is None and draft.target(key):
            yield f'"{field.name}" is a new target. Every record returns to the experts for it.'
        elif old is None:
            yield f'"{field.name}" is new. Earlier records have a gap there.'
        elif old.model_dump() != field.model_dump():
            yield f'"{field.name}" {_change(old, field)}'
    if [key for key in before if key in after] != [key for key in after if key in before]:
        yield "The order of the fields changes."


def _change(old: Field, new: Field) -> str:
    if isinstance(old, Choice) and isinstance(new, Choice):
        retired = [title for key, title in old.options.items() if key not in new.options]
        if retired:
            return f"loses {', '.join(retired)}. Records keep these; training sees a gap."
    if (
        isinstance(old, Number)
        and isinstance(new, Number)
        and (old.min, old.max) != (new.min, new.max)
    ):
        return "has new limits. Earlier values stay, even outside them."
    if new.required and not old.required:
        return "becomes required. Earlier records may still lack it."
    return "changes, and its stored values keep their meaning."
