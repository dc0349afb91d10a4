"""Merging a correction, field by field, with what others have changed since its base."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from sqlalchemy.orm import Session

from taskbook.errors import InvalidValues
from taskbook.services.books import form_files
from taskbook.services.editing.bases import Base
from taskbook.spec import Spec, Values
from taskbook.tables import Book, Record, Revision


class Names(NamedTuple):
    """A subject and a reference given beside the values. None leaves one, and "" takes it away."""

    subject: str | None = None
    reference: str | None = None


@dataclass(frozen=True)
class Merged:
    """What the record becomes, and what both sides changed, in which the record stands."""

    values: Values
    names: Names
    contested_keys: list[str]
    contested_names: Names

    @property
    def has_conflict(self) -> bool:
        return bool(self.contested_keys) or self.contested_names != Names()


def merge(
    tx: Session, book: Book, spec: Spec, record: Record, base: Base, sent: Values, names: Names
) -> Merged:
    """Apply the changes that only the sender made. `spec` is the version that it filled in."""
    current = tx.get_one(Revision, (record.id, record.revision)).values
    differing = [key for key in spec.entered if sent.get(key) != current.get(key)]
    changed = [key for key in differing if not base.had(key, sent.get(key))]
    contested = [key for key in changed if not base.had(key, current.get(key))]
    # What the form fills in by itself is nobody's change: it follows the answers that stand.
    derived = {key for key in differing if not spec.entered[key].is_answered}
    lists = form_files.lists_of(tx, book, spec)
    check = partial(spec.check, stored=current, lists=lists, made_at=record.entered_at)
    for group in _linked(spec, [key for key in differing if key not in derived]):
        if_offer_used = [key for key in group if key in changed]
        if_offer_refused = [key for key in if_offer_used if key not in contested]
        outcomes = (overlay(current, sent, keys) for keys in (if_offer_used, if_offer_refused))
        if not all(_fits_together(check, outcome, current, sent) for outcome in outcomes):
            contested = [key for key in differing if key in contested or key in group]
    is_whole = set(contested) <= derived
    taken = [key for key in changed if key not in contested and (is_whole or key not in derived)]
    contested = [key for key in contested if key not in derived]
    values = overlay(current, sent, taken)
    if spec.calculates and values not in (current, sent):
        try:
            values = check(values)
        except InvalidValues:
            values, contested = current, [key for key in differing if key not in derived]

    new_names: dict[str, str] = {}
    contested_names: dict[str, str] = {}
    for kind, name in names._asdict().items():
        in_base = name_at(tx, record, base.revision, kind)
        stored = getattr(record, kind)
        if name is not None and (name or None) not in (in_base, stored):
            (new_names if stored == in_base else contested_names)[kind] = name
    return Merged(values, Names(**new_names), contested, Names(**contested_names))


def overlay(values: Values, other: Values, keys: Collection[str]) -> Values:
    """Return the values with these fields as `other` has them, gaps included."""
    kept = {key: value for key, value in values.items() if key not in keys or key in other}
    return kept | {key: other[key] for key in keys if key in other}


def name_at(tx: Session, record: Record, revision: Revision, kind: str) -> str | None:
    """Return the "subject" or "reference" that the record had at a revision."""
    name: str | None = getattr(record, kind)
    for number in range(record.revision, revision.number, -1):
        renamed = tx.get_one(Revision, (record.id, number)).renamed or {}
        name = renamed.get(kind, [name])[0]
    return name


def _linked(spec: Spec, keys: list[str]) -> list[list[str]]:
    """Group the fields that conditions tie together, directly or through others.

    Expressions may tie any fields together.
    """
    if spec.has_logic:
        return [keys]
    groups: dict[str, list[str]] = {}
    for key in keys:
        top = key
        while condition := spec.entered[top].shown_if:
            top = condition.key
        groups.setdefault(top, []).append(key)
    return list(groups.values())


def _fits_together(
    check: Callable[[Values], Values], values: Values, current: Values, sent: Values
) -> bool:
    """Return False if one side's change makes a field of the other's needed, or not apply."""
    if values in (current, sent):
        return True
    try:
        check(values)
    except InvalidValues:
        return False
    return True
