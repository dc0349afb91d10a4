"""Making a field of another kind from an old one, and its values from the old values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal, NamedTuple

from taskbook.errors import Invalid
from taskbook.spec import periods
from taskbook.spec.book import Spec
from taskbook.spec.fields.base import BadValue, Field
from taskbook.spec.levels import MAX_LEVELS
from taskbook.spec.text import folded, single_spaced

NewKind = Literal["number", "choice", "boolean", "date", "note"]

KIND_TITLES: dict[NewKind, str] = {
    "number": "A number",
    "choice": "A choice of levels",
    "boolean": "Yes or no",
    "date": "A date",
    "note": "Free text",
}
TARGET_KINDS = ("number", "choice", "boolean")
# What the new field takes over from the old one.
INHERITED = {
    *("titles", "help", "helps", "required", "section", "sections"),
    *("carry_over", "shown_if", "relevant", "group"),
}
FLAGS = dict.fromkeys(("1", "y", "yes", "true"), True) | dict.fromkeys(
    ("0", "n", "no", "false"), False
)
DAY_LENGTH = len("2025-04-30")


class Use(NamedTuple):
    """So many records have this value of this field."""

    field: Field
    value: Any
    records: int


def convertible(spec: Spec) -> list[Field]:
    """Return the fields whose kind can be changed."""
    return [field for field in spec.fields if field.type in KIND_TITLES and field.is_answered]


def is_of_kind(field: Field, kind: NewKind) -> bool:
    return field.type == kind


def lineage(whole: Spec, field: Field) -> list[Field]:
    """Return a field, then the one that it was made from, and so on back to the first."""
    by_key = {each.key: each for each in whole.fields}
    fields = [field]
    while earlier := by_key.pop(fields[-1].made_from, None):
        fields.append(earlier)
    return fields


def declare(whole: Spec, old: Field, kind: NewKind, uses: Sequence[Use]) -> dict[str, Any]:
    """Return the declaration of the field that is to take these values over from `old`."""
    taken_keys = {*whole.all_fields, *whole.roles, *(group.key for group in whole.groups)}
    stem = lineage(whole, old)[-1].key[:80]
    keys = (f"{stem}_{kind}{number if number > 1 else ''}" for number in count(1))
    declared = old.model_dump(include=INHERITED) | {
        "key": next(key for key in keys if key not in taken_keys),
        "type": kind,
        "title": old.name,
        "made_from": old.key,
    }
    if kind == "choice":
        declared |= {"levels": _levels(old, uses), "ordered": old.sql_type == "number"}
    return declared


def _levels(old: Field, uses: Sequence[Use]) -> list[str]:
    """Return each different value in its commonest spelling, in the order of the uses."""
    spellings: dict[str, Counter[str]] = {}
    for field, value, records in uses:
        if text := single_spaced(_in_words(field, value)):
            spellings.setdefault(folded(text), Counter())[text] += records
    if not 2 <= len(spellings) <= MAX_LEVELS:
        raise Invalid(
            f"A choice has 2 to {MAX_LEVELS:,} levels, and the records have {len(spellings):,} for "
            f'"{old.name}". Nothing was changed.'
        )
    return [counted.most_common(1)[0][0] for counted in spellings.values()]


def _in_words(old: Field, value: Any) -> str:
    return old.show(value) if old.options else old.as_typed(value)


def converted(old: Field, new: Field, value: Any) -> Any:
    """Return the new field's value for one of the old field, or None if it has no such value."""
    if value is None:
        return None
    if isinstance(value, bool) and new.sql_type == "number":
        return float(value)
    for text in map(single_spaced, (_in_words(old, value), old.as_typed(value))):
        with suppress(BadValue):
            return new.check(_read_as(new, text)) if text else None
    return None


def _read_as(new: Field, text: str) -> Any:
    if new.type == "boolean":
        return FLAGS.get(folded(text), text)
    if new.type == "date":
        period = periods.read(text)
        return period if len(period) >= DAY_LENGTH else text
    by_folded = (level for level in new.options if folded(level) == folded(text))
    return text if text in new.options else next(by_folded, None) or new.parse(text)


def replaced(spec: Spec, old: Field, declared: Mapping[str, Any]) -> dict[str, Any]:
    """Return the spec's declaration with the new field in the old one's place and role."""
    declaration = spec.model_dump()
    for role in ("parameters", "context", "targets"):
        declaration[role] = [
            declared if field["key"] == old.key else field for field in declaration[role]
        ]
    if spec.order:
        declaration["order"] = [declared["key"] if key == old.key else key for key in spec.order]
    return declaration
