"""Finds a form's expressions, and checks its logic before it is published."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from taskbook.errors import Problem, printable
from taskbook.spec.expressions import BadExpression, Tree, parse, patterns, references
from taskbook.spec.expressions.functions import ARITIES
from taskbook.spec.expressions.syntax import PLACEHOLDER, parts_of, unparse, walk
from taskbook.spec.expressions.values import CannotTell
from taskbook.spec.fields.base import Field
from taskbook.spec.logic import FormItem
from taskbook.spec.text import folded

if TYPE_CHECKING:
    from taskbook.spec.book import Spec

DEEPEST_GROUP = 20
RELEVANCE = "condition for asking"
CALCULATION = "calculation"

Path = tuple[str, ...]


def items_of(spec: "Spec") -> list[FormItem]:
    """Return every field of the form and every group, even if they make no sound outline."""
    return [*(field for field, _ in _with_repeats(spec.entered.values())), *spec.groups]


def _with_repeats(fields: Iterable[Field], repeats: Path = ()) -> Iterator[tuple[Field, Path]]:
    """Yield each field, with the keys of the repeats that it lies in."""
    for field in fields:
        yield field, repeats
        yield from _with_repeats(field.inner_fields, (*repeats, field.key))


def expressions_of(item: FormItem) -> list[tuple[str, str]]:
    """Return an item's expressions, each after the words for its purpose."""
    found = [(RELEVANCE, item.relevant)]
    if isinstance(item, Field):
        source = getattr(item, "source", None)
        found += [
            (CALCULATION, item.calculation),
            ("constraint", item.constraint),
            ("condition for requiring", item.required_if),
            ("default", item.default),
            ("number of rows", getattr(item, "count", "")),
            ("filter", source.filter if source else ""),
            *(("trigger", trigger.value or "''") for trigger in item.triggers),
        ]
    return [(purpose, text) for purpose, text in found if text]


def _placeholders_of(item: FormItem) -> list[str]:
    """Return the expressions that stand in an item's texts."""
    texts = [item.title, item.prompt]
    texts += [text for translations in item.translations for text in translations.values()]
    if isinstance(item, Field):
        texts += [item.help, item.constraint_message, item.required_message]
        texts += [level.title for level in getattr(item, "levels", ())]
    return [part for text in texts for part in PLACEHOLDER.findall(text)]


def has_logic(spec: "Spec") -> bool:
    """Return True if the form has an expression, a group, a repeat or a choice from a list."""
    return bool(spec.groups) or any(
        field.inner_fields or getattr(field, "source", None) or expressions_of(field)
        for field in spec.entered.values()
    )


def trees_of(items: Iterable[FormItem]) -> dict[str, Tree]:
    """Return the tree of each expression that can be read, by its text."""
    trees = {}
    for item in items:
        for text in (*(text for _, text in expressions_of(item)), *_placeholders_of(item)):
            with suppress(BadExpression):
                trees[text] = parse(text)
    return trees


def unknown_functions(spec: "Spec") -> dict[str, list[str]]:
    """Return the functions that we lack, by the key of each item that calls any."""
    unknown = {}
    for item in items_of(spec):
        trees = trees_of([item]).values()
        if names := {name for tree in trees for name in references(tree).unknown_functions}:
            unknown[item.key] = sorted(names)
    return unknown


def subtracted(spec: "Spec") -> set[str]:
    """Return the keys of the fields that a calculation takes away from something."""
    keys: set[str] = set()
    for field in spec.entered.values():
        if field.calculation in spec.trees:
            for part in walk(spec.trees[field.calculation]):
                match part:
                    case ["ops", *terms]:
                        for sign, term in pairwise(terms):
                            keys |= references(term).fields if sign == "-" else set()
    return keys


def problems(spec: "Spec") -> list[Problem]:
    """Return what is wrong with a form's groups, or else with its expressions."""
    if found := list(dict.fromkeys(_in_outline(spec))):
        return found
    is_plain = not (spec.has_logic or spec.trees or any(item.node for item in items_of(spec)))
    return [] if is_plain else _Expressions(spec).problems()


def _in_outline(spec: "Spec") -> Iterator[Problem]:
    groups = {group.key: group for group in spec.groups}
    homes: dict[str, Path] = {}
    for field, repeats in _with_repeats(spec.entered.values()):
        around: list[str] = []
        inner: FormItem = field
        while inner.group in groups and len(around) <= DEEPEST_GROUP:
            inner = groups[inner.group]
            around.append(inner.key)
        if len(set(around)) < len(around):
            yield Problem(inner.key, "group_loop", f'The group "{inner.name}" lies inside itself.')
        elif inner.group and inner.group not in groups:
            yield Problem(inner.key, "no_group", f'The group of "{inner.name}" does not exist.')
        elif any(homes.setdefault(key, repeats) != repeats for key in around):
            text = f'The group of "{field.name}" has questions both inside and outside a repeat.'
            yield Problem(field.key, "split_group", text)
        elif len(around) + len(repeats) > DEEPEST_GROUP:
            text = f'"{field.name}" lies in more than {DEEPEST_GROUP} groups and repeats.'
            yield Problem(field.key, "too_deep", text)


class _Expressions:
    """The check of the expressions of a form whose outline is sound."""

    def __init__(self, spec: "Spec") -> None:
        self.spec = spec
        self.items = {branch.path: branch.item for branch in spec.branches.values()}
        self.lists = {*spec.lists, *(PurePosixPath(name).stem for name in spec.attachments)}
        # What must be known first, for the relevance or the value of the item at each path.
        self.needs: dict[tuple[Path, str], list[tuple[Path, str]]] = {}

    def problems(self) -> list[Problem]:
        found = []
        for key, branch in self.spec.branches.items():
            item, path = branch.item, branch.path
            self.needs[path, CALCULATION] = [(path, RELEVANCE)]
            self.needs[path, RELEVANCE] = [(path[:-1], RELEVANCE)]
            if self.items[path] is not item:
                text = f'"{item.name}" and "{self.items[path].name}" have the same name in ODK.'
                found.append(Problem(key, "same_key", text))
            for purpose, text in self._all_of(item):
                try:
                    self._check(parse(text), path, purpose)
                except BadExpression as error:
                    message = f'The {purpose} of "{item.name}" needs mending. {error}'
                    found.append(Problem(key, "bad_expression", message))
        return found or self._cycle()

    def _all_of(self, item: FormItem) -> Iterator[tuple[str, str]]:
        """Yield an item's expressions, and one for each other thing that it names."""
        yield from expressions_of(item)
        # In a title or a help text, what names no field is shown as it is.
        for prompt in (item.prompt, *item.prompts.values()):
            yield from (("wording", part) for part in PLACEHOLDER.findall(prompt) if part[0] == "$")
        if isinstance(item, Field):
            yield from (("trigger", "${" + trigger.key + "}") for trigger in item.triggers)
            if item.shown_if and "}" not in item.shown_if.key:
                yield RELEVANCE, "${" + item.shown_if.key + "}"
            if source := getattr(item, "source", None):
                yield "list of choices", unparse(["path", "list", source.name, []])

    def _check(self, tree: Tree, path: Path, purpose: str) -> None:
        if missing := references(tree).lists - self.lists:
            raise BadExpression(f'There is no list called "{printable(min(missing))}".')
        for part in walk(tree):
            _check_call(part)
        needed = self._read_by(tree, path, None if purpose == "filter" else path)
        if purpose in (RELEVANCE, CALCULATION):
            self.needs[path, purpose] += needed

    def _read_by(self, tree: Tree, own: Path, context: Path | None) -> list[tuple[Path, str]]:
        """Return the values that an expression is sure to need. A `context` of None is a list."""
        match tree:
            case ["path", *_]:
                return self._read_by_path(tree, own, context)
            case ["call", "count", ["path", *_] as counted]:
                read = self._read_by(counted, own, context)
                return [(path, RELEVANCE) for path, _ in read]
        reads = [self._read_by(part, own, context) for part in parts_of(tree)]
        match tree:
            case ["call", "position" | "once", *_]:
                reads = []
            case ["call", "indexed-repeat", *_]:  # It may read its own field in another row.
                reads = reads[2::2]
            case ["call", "jr:choice-name", *_]:
                reads = reads[:1]
        return [need for read in reads for need in read]

    def _hint(self, name: str) -> str:
        """Say how to write the question that has this title or key, if there is one."""
        for field in self.spec.all_fields.values():
            if folded(name) in (folded(field.name), folded(field.key)):
                return f' For "{printable(field.name)}", write ${{{field.key}}}.'
        return ""

    def _read_by_path(self, tree: Tree, own: Path, context: Path | None) -> list[tuple[Path, str]]:
        _, origin, key, steps = tree
        path: Path | None = {"here": context, "current": own, "list": None}.get(origin, ())
        if origin != "list" and key:
            if key not in self.spec.named_branches:
                raise BadExpression(f'No question has the key "{printable(key)}".{self._hint(key)}')
            path = self.spec.named_branches[key].path
        elif path == ():
            steps = steps[1:] if origin in ("root", "saved") else steps
        needs = []
        for name, *tests in steps:
            if path is None or name == "*" or name.startswith("@") or (name, path) == ("meta", ()):
                path = None
            elif name != ".":
                path = path[:-1] if name == ".." else (*path, name)
                if path and path not in self.items:
                    missing = unparse(tree)
                    raise BadExpression(
                        f"No question is at {printable(missing)}.{self._hint(missing)}"
                    )
            read = [need for test in tests for need in self._read_by(test, own, path)]
            needs += read if path is None else []
        # With a predicate, it may read its own field in another row.
        is_direct = origin != "saved" and all(len(step) == 1 for step in steps)
        return [*needs, (path, CALCULATION)] if path and is_direct else needs

    def _cycle(self) -> list[Problem]:
        try:
            TopologicalSorter(self.needs).prepare()
        except CycleError as error:
            items = [self.items[path] for path, _ in error.args[1]]
            names = list(dict.fromkeys(f'"{item.name}"' for item in items))
            if len(names) == 1:
                return [Problem(items[0].key, "cycle", f"{names[0]} depends on itself.")]
            text = f"These depend on each other in a circle: {', '.join(names[:10])}."
            return [Problem(items[0].key, "cycle", text)]
        return []


def _check_call(tree: Tree) -> None:
    match tree:
        case ["call", "regex", _, str(pattern)]:
            try:
                patterns.compiled(pattern)
            except CannotTell:
                raise BadExpression("Its pattern for regex() is faulty or too large.") from None
        case ["call", name, *arguments] if name in ARITIES:
            fewest, most = ARITIES[name]
            if not fewest <= len(arguments) <= most:
                amount = "few" if len(arguments) < fewest else "many"
                raise BadExpression(f"It gives {name}() too {amount} values.")
