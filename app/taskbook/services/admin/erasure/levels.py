"""A subject's name as a level in the book's design, as when a column of names became a choice."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages.audit import Action
from taskbook.services.admin.erasure import scopes
from taskbook.services.admin.erasure.traces import Traces
from taskbook.services.books import books
from taskbook.spec import Spec
from taskbook.spec.policy import Policy
from taskbook.tables import (
    AuditEvent,
    Book,
    ChosenFilter,
    LoggedAnswer,
    QueuePart,
    Revision,
    SpecVersion,
)


@dataclass(frozen=True)
class NamingLevel:
    """A level that names the subject, and that no other record has ever had."""

    field_key: str
    field_name: str
    key: str
    new_key: str


def find(tx: Session, book: Book, traces: Traces) -> list[NamingLevel]:
    """Return the levels, of any version, that are the subject's alone."""
    names = traces.names
    erased_ids = set(traces.erased_ids)
    found = []
    whole = books.whole_spec(tx, book)
    for field in whole.all_fields.values():
        # A multi-select's keys are parted by spaces in ODK.
        erased = "erased_" if field.holds_several else "erased "
        new_keys = (key for n in count(1) if (key := f"{erased}{n}") not in field.level_titles)
        for key, title in field.level_titles.items():
            if not isinstance(key, str) or not names.are_in([key, title]):
                continue
            outer_key = whole.outermost[field.key]
            stored = db.json_member(tx, Revision.values, outer_key, "text")
            has_it = stored == key
            if field.holds_several or outer_key != field.key:
                has_it = stored.contains(json.dumps(key, ensure_ascii=False), autoescape=True)
            holders = scopes.whole(book).revisions(Revision.record_id, Revision.number)
            if all(
                record_id in erased_ids or number in traces.corrected.get(record_id, ())
                for record_id, number in tx.execute(holders.where(has_it)).all()
            ):
                found.append(NamingLevel(field.key, field.name, key, next(new_keys)))
    return found


def rename(tx: Session, book: Book, levels: Sequence[NamingLevel]) -> None:
    """Rename the levels in every version. They stay in place, as a level's code is its position."""
    book = books.locked(tx, book)
    book.spec = renamed(book.spec, levels)
    book.draft = book.draft and renamed(book.draft, levels)
    for version in tx.scalars(select(SpecVersion).filter_by(book_id=book.id)):
        version.spec = renamed(version.spec, levels)
    book.policy = Policy.model_validate(_rules_renamed(book.policy.model_dump(mode="json"), levels))
    policy_changes = select(AuditEvent).filter_by(book_id=book.id, action=Action.POLICY_CHANGED)
    for event in tx.scalars(policy_changes):
        event.detail = _rules_renamed(event.detail, levels)
    for level in levels:
        as_logged = db.dump_json({level.field_key: level.key}).strip("{}")
        has_it = LoggedAnswer.inputs.contains(as_logged, autoescape=True)
        tx.execute(delete(LoggedAnswer).where(LoggedAnswer.book_id == book.id, has_it))
    _rename_in_queue(tx, book, levels)


def _rename_in_queue(tx: Session, book: Book, levels: Sequence[NamingLevel]) -> None:
    """Rename the levels in the queue's filters and parts."""
    rows: list[ChosenFilter | QueuePart] = [
        *tx.scalars(select(ChosenFilter).filter_by(book_id=book.id)),
        *tx.scalars(select(QueuePart).filter_by(book_id=book.id)),
    ]
    for row, level in product(rows, levels):
        if row.criteria["level"] == [level.field_key, level.key]:
            row.criteria = row.criteria | {"level": [level.field_key, level.new_key]}


def renamed(spec: Spec, levels: Sequence[NamingLevel]) -> Spec:
    """Return a spec with these levels renamed, and without their titles."""
    new_keys = {(level.field_key, level.key): level.new_key for level in levels}
    document = spec.model_dump(mode="json")
    for field in _with_inner([*document["parameters"], *document["context"]]):
        if source := field.get("source"):
            for row in document.get("lists", {}).get(source["name"], ()):
                if new_key := new_keys.get((field["key"], row.get(source["key_column"]))):
                    titles = [name for name in row if name.startswith(source["title_column"])]
                    row.update(dict.fromkeys([source["key_column"], *titles], new_key))
        for position, level in enumerate(field.get("levels", [])):
            if new_key := new_keys.get((field["key"], level["key"])):
                field["levels"][position] = new_key
        if condition := field.get("shown_if"):
            condition["levels"] = [
                new_keys.get((condition["key"], key), key) for key in condition["levels"]
            ]
    return Spec.model_validate(document)


def _with_inner(fields: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for field in fields:
        yield field
        yield from _with_inner(field.get("fields", []))


def _rules_renamed(policy: dict[str, Any], levels: Sequence[NamingLevel]) -> dict[str, Any]:
    def rename_in(text: str) -> str:
        for level in levels:
            for quote in "'\"":
                text = text.replace(f"{quote}{level.key}{quote}", f"{quote}{level.new_key}{quote}")
        return text

    if "rules" not in policy:
        return policy
    rules = {
        target: [{part: rename_in(text) for part, text in rule.items()} for rule in target_rules]
        for target, target_rules in policy["rules"].items()
    }
    return policy | {"rules": rules}
