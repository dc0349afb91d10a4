"""Checks a case that someone asks about, and says what in it a model cannot vouch for."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from taskbook.errors import InvalidValues, Problem, WrongState, printable
from taskbook.messages import Message
from taskbook.messages.answers import DoesNotApply, LevelNeverSeen, ValuesUnknown
from taskbook.model.seen import Seen, SeenElsewhere
from taskbook.spec import BadValue, Spec, Values
from taskbook.spec.pictures import EncodedPhoto
from taskbook.spec.values import unknown_keys


def check_case(spec: Spec, values: Mapping[str, Any]) -> Values:
    """Return a case to answer. More lenient than entry: only names and types must be right.

    A required parameter may be a gap, but must say so with None, lest it was merely forgotten.
    """
    case: Values = {}
    problems = unknown_keys(values, spec.entered)
    for parameter in spec.parameters:
        if values.get(parameter.key) is not None:
            try:
                case[parameter.key] = parameter.check_asked(values[parameter.key])
            except BadValue as error:
                problems.append(Problem(parameter.key, error.code, str(error)))
    used = applicable(spec, case)
    for parameter in spec.parameters:
        if parameter.key not in values and parameter.required and parameter.applies(used):
            advice = "This is left out. Send null if it is unknown."
            problems.append(Problem(parameter.key, "required", advice))
    if problems:
        raise InvalidValues(problems)
    return case


def check_photos_encoded(spec: Spec, cases: Sequence[Values]) -> None:
    """Refuse if a case has a photo without its features, which would pass for an unknown one."""
    for parameter in spec.photo_parameters:
        given = (applicable(spec, case).get(parameter.key) for case in cases)
        if any(photo and not isinstance(photo, EncodedPhoto) for photo in given):
            raise WrongState(
                f'The photo for "{parameter.name}" has not been read yet, so there is no answer. '
                "Try again in a moment."
            )


def applicable(spec: Spec, case: Values) -> Values:
    """Return a case without the values of parameters that do not apply to it."""
    kept = dict(case)
    for parameter in spec.conditional_parameters:
        if not parameter.applies(kept):
            kept.pop(parameter.key, None)
    return kept


def doubts(
    spec: Spec,
    seen: Sequence[Seen],
    case: Values,
    codes: Sequence[float],
    skipped: Collection[str] = (),
) -> list[Message]:
    """Return a warning for each value unlike what a model has seen, and one for all the unknowns.

    `seen` and `codes` are by model column, the latter from `coding.cases`. The parameters that the
    form has `skipped` are not unknown.
    """
    case = applicable(spec, case)
    warnings: dict[int | None, Message] = {}  # By parameter. The unknowns share None.
    unknown: dict[str, str] = {}
    for position, end in spec.column_reaches:
        owner, seen_in_column = spec.column_owners[position], seen[position]
        if owner in warnings or isinstance(seen_in_column, SeenElsewhere):
            continue
        if seen_in_column.covers(codes[position:end]):
            continue
        column, code = spec.columns[position], codes[position]
        parameter = spec.parameters[owner]
        value = case.get(parameter.key)
        if value is not None:
            warnings[owner] = seen_in_column.warning(parameter, value, column, code)
        elif parameter.applies(case) and parameter.key not in skipped:
            unknown[parameter.key] = parameter.name
            warnings[None] = ValuesUnknown(names=unknown)
    for owner, parameter in enumerate(spec.parameters):
        if parameter.holds_several and (unread := parameter.unread(case.get(parameter.key) or [])):
            level = printable(", ".join(unread))
            warnings[owner] = LevelNeverSeen(key=parameter.key, name=parameter.name, level=level)
    return list(warnings.values())


def unused(spec: Spec, case: Values) -> list[Message]:
    """Return a note for each value that a case gives for a parameter that does not apply to it."""
    used = applicable(spec, case)
    return [
        DoesNotApply(key=parameter.key, name=parameter.name)
        for parameter in spec.conditional_parameters
        if case.get(parameter.key) is not None and parameter.key not in used
    ]
