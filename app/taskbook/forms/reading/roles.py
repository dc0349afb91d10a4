"""What the admin makes of a form's questions: inputs, targets, the subject and the reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from taskbook.errors import Invalid, printable
from taskbook.forms.reading import kinds, totals
from taskbook.forms.reading.choices import Declared
from taskbook.forms.reading.design import Design, checked
from taskbook.forms.reading.nodes import free_key

# What a target takes over from the question whose answers are its facts.
OF_A_TARGET = ("type", "title", "titles", "ordered", "unit")


@dataclass(frozen=True)
class Picks:
    """A question is named by its key, or by its name or path in the form."""

    inputs: Sequence[str] = ()
    keeps_inputs: bool = True  # Whether those that the book has stay beside them.
    # The levels of each target that experts judge. With none, it is the question of that name.
    targets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    subject: str = ""
    reference: str = ""


def apply(design: Design, picks: Picks) -> None:
    """Give a design's fields the roles that were picked, or refuse."""
    if not picks.keeps_inputs:
        design.inputs = []
    _drop_unreadable_inputs(design)
    names = _Names(design)
    inputs = [names.field(name) for name in picks.inputs]
    questions = [
        names.field(name)
        for name, levels in picks.targets.items()
        if not levels and (names.has(name) or not _target(design, name))
    ]
    identifiers = {"subject": picks.subject, "reference": picks.reference}
    for kind, question in [(kind, names.field(name)) for kind, name in identifiers.items() if name]:
        _identify_by(design, question, kind)
    for question in questions:
        _make_target(design, question)
    for name, levels in picks.targets.items():
        if levels:
            _add_target(design, name, levels)
    for question in inputs:
        _make_input(design, question)
    for question in design.fields:
        if target := _target(design, question.get("fact_for", "")):
            _widen(target, question)


def why_no_input(question: Declared) -> str | None:
    """Say why the model cannot read a field outside repeats, if it cannot."""
    if question.get("fact_for"):
        return "Its answers are a target's."
    if question.get("source") and not question["levels"]:
        return f'Its list "{question["source"]["name"]}" is missing, or too long.'
    return checked(question).why_no_input


def can_be_target(question: Declared) -> bool:
    return question["type"] in ("number", "boolean") or (
        question["type"] == "choice" and len(question["levels"]) > 1
    )


def can_identify(question: Declared) -> bool:
    """Return True if a field's value can name a subject or a record."""
    return question["type"] in ("note", "choice", "number", "subject", "reference")


def make_identifier(question: Declared, kind: str) -> None:
    """Make a text question the subject or the reference."""
    question.pop("one_line", None)
    question["type"] = kind


class _Names:
    """Finds the fields that an admin names."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._fields = {question["key"]: question for question in design.all_fields()}
        branches = design.branches()
        self._paths = {key: branches[key].path for key in self._fields}
        self._totals = totals.offered(design)

    def field(self, name: str) -> Declared:
        """Return a field outside repeats, or refuse. A total that is named is added."""
        by_key = {total["key"]: total for total in self._totals.values()}
        if total := self._totals.get(name) or by_key.get(name):
            if total not in self._design.fields:
                self._design.fields.append(total)
            return total
        question = self._fields[name if name in self._fields else self._key_at(name)]
        if not any(question is other for other in self._design.fields):
            offer = f" These can: {', '.join(self._totals)}." if self._totals else ""
            raise Invalid(f'"{printable(name)}" is inside a repeat, so it cannot be picked.{offer}')
        return question

    def has(self, name: str) -> bool:
        return bool(self._keys_at(name))

    def _keys_at(self, name: str) -> list[str]:
        steps = tuple(name.strip("/").split("/"))
        return [key for key, path in self._paths.items() if path[-len(steps) :] == steps]

    def _key_at(self, name: str) -> str:
        keys = self._keys_at(name)
        if len(keys) > 1:
            raise Invalid(f'Several questions are named "{name}". Give one of: {", ".join(keys)}.')
        if not keys:
            near = get_close_matches(name, [*self._fields, *self._totals], n=1)
            hint = f' Did you mean "{near[0]}"?' if near else ""
            raise Invalid(f'The form has no question "{printable(name)}".{hint}')
        return keys[0]


def _name(question: Declared) -> str:
    return str(question.get("node") or question["key"])


def _target(design: Design, key: str) -> Declared | None:
    return next((target for target in design.targets if target["key"] == key), None)


def _drop_unreadable_inputs(design: Design) -> None:
    for question in design.fields:
        if question["key"] in design.inputs and (cause := why_no_input(question)):
            design.inputs.remove(question["key"])
            design.notes.append(f'"{_name(question)}" is no longer an input. {cause}')


def _make_input(design: Design, question: Declared) -> None:
    if cause := why_no_input(question):
        raise Invalid(f'"{_name(question)}" cannot be an input. {cause}')
    if question["key"] not in design.inputs:
        design.inputs.append(question["key"])


def _add_target(design: Design, key: str, levels: Sequence[str]) -> None:
    """Add a choice for the experts, or give the one of this key these levels."""
    if target := _target(design, key):
        if target["type"] != "choice":
            raise Invalid(f'The target "{printable(key)}" is no choice, so it has no levels.')
        known = {level["key"]: level for level in target["levels"]}
        target["levels"] = [known.get(level, {"key": level}) for level in levels]
    elif any(item["key"] == key for item in (*design.all_fields(), *design.groups)):
        raise Invalid(
            f'The form has "{printable(key)}" already. Give the new target another name, or leave '
            "out the levels to make that question the target."
        )
    else:
        declared = [{"key": level} for level in levels]
        design.targets.append({"type": "choice", "key": key, "levels": declared})


def _make_target(design: Design, question: Declared) -> None:
    """Add a target whose facts are a question's answers."""
    if question.get("fact_for"):
        return
    if not can_be_target(question):
        raise Invalid(
            f'"{_name(question)}" cannot be a target. Only a number can, or a single choice among '
            "two or more known levels."
        )
    key = question["key"]
    if key in design.inputs:
        design.inputs.remove(key)
    if key in design.earlier_keys:  # Records hold values under it, so it stays the question's.
        key = free_key(f"{key}_target", design.taken_keys())
    else:
        design.rename({key: free_key(f"{key}_answer", design.taken_keys())})
    target = {name: question[name] for name in OF_A_TARGET if name in question} | {"key": key}
    question["fact_for"] = key
    design.targets.append(target)


def _widen(target: Declared, question: Declared) -> None:
    """Let a target take every answer that its question does, and every one that it did."""
    if question["type"] == "choice":
        offered = {level["key"] for level in question["levels"]}
        retired = [level for level in target.get("levels", []) if level["key"] not in offered]
        target["levels"] = [*question["levels"], *retired]
    elif question["type"] == "number":
        number = checked(question).model_dump()
        said = kinds.range_in(question.get("constraint", ""), question.get("whole", False))
        for end, innermost, outermost in (("min", max, min), ("max", min, max)):
            limit: float = number[end]
            question[end] = limit = innermost(said.get(end, limit), limit)
            target[end] = outermost(float(target.get(end, limit)), limit)


def _identify_by(design: Design, question: Declared, kind: str) -> None:
    """Make a question's answer the subject or the reference of its record."""
    quoted = f"${{{question['key']}}}"
    present = next((other for other in design.fields if other["type"] == kind), None)
    if present and (present is question or present.get("calculation") == quoted):
        return
    if present:
        raise Invalid(
            f'"{_name(present)}" is the book\'s {kind} already, and it can have only one.'
        )
    if not can_identify(question):
        raise Invalid(f'"{_name(question)}" cannot be the {kind}: it is no text, number or choice.')
    if question["type"] == "note" and question["key"] not in design.earlier_keys:
        make_identifier(question, kind)
        return
    # The question must keep its kind, so a hidden field copies it.
    key = free_key(kind, design.taken_keys())
    copy = {"type": kind, "key": key, "title": kind.capitalize(), "calculation": quoted}
    design.fields.append(copy | {"hidden": True, "required": False})
