"""The questions of a design among which an admin picks inputs, targets and identifiers."""

from dataclasses import dataclass

from taskbook.forms.reading import roles, totals
from taskbook.forms.reading.choices import Declared
from taskbook.forms.reading.design import Design


@dataclass(frozen=True)
class Offer:
    key: str
    title: str
    group: str  # Its group's title.
    kind: str
    is_input: bool
    is_target: bool
    why_no_input: str | None
    can_be_target: bool
    can_identify: bool


@dataclass(frozen=True)
class Offers:
    questions: list[Offer]
    targets: list[str]  # The titles of those that the book has.
    identifiers: dict[str, str]  # The titles of its subject and reference, by those words.


def of(design: Design) -> Offers:
    """Return what may be picked: the fields outside repeats, and then the repeats' totals."""
    group_titles = {group["key"]: group["title"] or group["key"] for group in design.groups}
    unused_totals = [
        total for total in totals.offered(design).values() if total not in design.fields
    ]
    questions = [
        Offer(
            key=field["key"],
            title=_title(field),
            group=group_titles.get(field.get("group"), ""),
            kind=field["type"],
            is_input=field["key"] in design.inputs,
            is_target=bool(field.get("fact_for")),
            why_no_input=roles.why_no_input(field),
            can_be_target=roles.can_be_target(field),
            can_identify=roles.can_identify(field),
        )
        for field in (*design.fields, *unused_totals)
        if field["type"] not in ("notice", "repeat")
    ]
    identifiers = {
        field["type"]: _title(field)
        for field in design.fields
        if field["type"] in ("subject", "reference")
    }
    return Offers(questions, list(map(_title, design.targets)), identifiers)


def _title(field: Declared) -> str:
    return str(field.get("title") or field["key"])
