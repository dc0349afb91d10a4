"""Says what is wrong with a design in the designer's words, and finds the card that is at fault."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from taskbook.errors import InvalidValues, Problem, printable
from taskbook.spec import Spec

Declared = Mapping[str, Any]

# The attributes that list fields or groups.
LISTS_OF_ITEMS = ("parameters", "context", "targets", "groups", "fields")
# The label of an attribute's box, where that is not its name.
LABELS = {
    "slug": "Short name",
    "key": "Title",
    "type": "Kind",
    "min": "Lowest",
    "max": "Highest",
    "usual_min": "Confirm below",
    "usual_max": "Confirm above",
    "shown_if": "Show this field",
    "prompt": "The form's wording",
    "relevant": "Ask only when",
    "default": "Starts as",
    "count": "Number of rows",
    "source": "Its levels",
    "fields": "Questions inside",
}
# By the code of Pydantic's error.
SENTENCES = {
    "float_parsing": "This is not a clear number. Write it like 1000 or 4.75.",
    "too_short": "It needs at least one.",
}
# The functions that ODK has and Taskbook lacks.
ONLY_IN_COLLECT = (
    "base64-decode",
    "depend",
    "digest",
    "extract-signed",
    "is-selected",
    "jr:itext",
    "property",
    "randomize",
    "version",
)


class DesignProblem(Problem):
    """Its key is that of a field or group, or empty. The message names it as the admin does."""

    def __str__(self) -> str:
        return self.message


@contextmanager
def naming_questions(declared: Declared) -> Iterator[None]:
    """Restate the problems that Pydantic finds in a design, which `declared` holds unchecked."""
    try:
        yield
    except InvalidValues as error:
        restated = dict.fromkeys(_restated(declared, problem) for problem in error.problems)
        raise InvalidValues(list(restated)) from None


def require_sound_logic(spec: Spec) -> None:
    """Refuse a design whose groups or expressions are unsound, or call a mistyped function."""
    if problems := spec.logic_problems() or list(_mistyped_functions(spec)):
        raise InvalidValues([DesignProblem(**vars(problem)) for problem in problems])


def _mistyped_functions(spec: Spec) -> Iterator[Problem]:
    for key, names in spec.unknown_functions.items():
        if mistyped := [name for name in names if name not in ONLY_IN_COLLECT]:
            item, name = spec.branches[key].item, printable(mistyped[0])
            text = (
                f'"{item.name}" uses {name}(), but there is no such function. Check the spelling.'
            )
            yield Problem(key, "unknown_function", text)


def _restated(declared: Declared, problem: Problem) -> DesignProblem:
    item, attribute = _follow(declared, problem.key.split("."))
    if item is None and not attribute:
        named = _first_named(list(_items_in(declared)), problem.message)
        return DesignProblem(str(named.get("key", "")), problem.code, problem.message)
    text = SENTENCES.get(problem.code, problem.message)
    label = LABELS.get(attribute, attribute.replace("_", " ").capitalize())
    name = f'"{printable(_name_of(item))}"' if item else ""
    where = ", ".join(filter(None, ["" if name in text else name, label]))
    key = str(item.get("key", "")) if item else ""
    return DesignProblem(key, problem.code, f"{where}: {text}" if where else text)


def _follow(declared: Declared, path: list[str]) -> tuple[Declared | None, str]:
    """Return the innermost item on one of Pydantic's paths, and its attribute there."""
    match path:
        case [name, position, *rest] if name in LISTS_OF_ITEMS and position.isdigit():
            item = declared[name][int(position)]
            if not isinstance(item, dict):
                return None, name
            # A field's path goes on with its kind.
            inner, attribute = _follow(item, rest if name == "groups" else rest[1:])
            return inner or item, attribute
    return None, path[0] if path else ""


def _items_in(declared: Declared) -> Iterator[Declared]:
    for listed in map(declared.get, LISTS_OF_ITEMS):
        for item in listed if isinstance(listed, list) else ():
            if isinstance(item, dict):
                yield item
                yield from _items_in(item)


def _first_named(items: list[Declared], message: str) -> Declared:
    """Return the first item that a message names in quotes, or an empty one."""
    by_name = {_name_of(item): item for item in reversed(items)}
    quoted = re.findall('"([^"]*)"', message)
    return next((by_name[name] for name in quoted if name in by_name), {})


def _name_of(item: Declared) -> str:
    return str(item.get("title") or item.get("key") or "").strip()
