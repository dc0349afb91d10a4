"""If-then rules and formulas for a target.

Expressions are evaluated by simpleeval, on floats, with no loops, attributes or indexing. So an
expression's time and memory are bounded by its length.
"""

import ast
import keyword
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from simpleeval import InvalidExpression, SimpleEval

from taskbook.errors import Invalid, printable
from taskbook.spec.book import Spec
from taskbook.spec.declaration import Declaration
from taskbook.spec.fields.base import EncodableField
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.number import Number
from taskbook.spec.numbers import plain
from taskbook.spec.targets import Target
from taskbook.spec.text import Line
from taskbook.spec.values import Values

MAX_RULES = 50
MAX_NODES = 150  # In the syntax tree of one expression.
# What a rule calls the book's ranking index.
INDEX = "J"


def _on_numbers(function: Any) -> Any:
    """Make a function take and return floats, so that `"a" * 9` or `9 ** 9 ** 9` cannot grow."""

    def call(*arguments: Any) -> float:
        if any(isinstance(argument, str) for argument in arguments):
            raise TypeError("a level is not a number")
        return float(function(*map(float, arguments)))

    return call


def _is_ticked(level: str, ticks: list[str]) -> bool:
    return level in ticks


_NUMERIC_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
OPERATORS = {node: _on_numbers(function) for node, function in _NUMERIC_OPERATORS.items()}
OPERATORS |= {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Not: operator.not_}
OPERATORS |= {ast.In: _is_ticked, ast.NotIn: lambda level, ticks: not _is_ticked(level, ticks)}
FUNCTIONS = {
    function.__name__: _on_numbers(function)
    for function in (abs, min, max, round, math.sqrt, math.log, math.exp)
}
ALLOWED_NODES = (
    *OPERATORS,
    *(ast.BoolOp, ast.And, ast.Or, ast.BinOp, ast.UnaryOp, ast.Compare),
    *(ast.Call, ast.Name, ast.Load, ast.Constant),
)


class Rule(Declaration):
    """If `when` holds, or is empty, the target is `then`: a formula, or a level."""

    when: Line = ""
    then: Line


def name_of(key: str) -> str:
    """Return what a parameter is called in a rule.

    >>> name_of("bill length, mm"), name_of("class"), name_of("2nd")
    ('bill_length_mm', '_class', '_2nd')
    """
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", key)).strip("_")
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in name)
    is_free = name.isidentifier() and not keyword.iskeyword(name) and name not in FUNCTIONS
    return name if is_free else f"_{name}"


def variables(spec: Spec) -> dict[str, EncodableField]:
    """Return the parameters by what rules call them.

    Of several whose keys give one name, the last has it, and the others are numbered from 2.
    """
    owners = {name_of(parameter.key): parameter for parameter in spec.parameters}
    named: dict[str, EncodableField] = {}
    for parameter in spec.parameters:
        name = name_of(parameter.key)
        if owners[name] is not parameter:
            numbered = [f"{name}_{number}" for number in range(2, spec.n + 2)]
            name = next(free for free in numbered if free not in owners and free not in named)
        named[name] = parameter
    return named


def literal(level: str | bool) -> str:
    """Return a level as a rule writes it.

    >>> print(literal("clay"), literal('5" pot'), literal(True))
    "clay" '5" pot' True
    """
    is_plain = isinstance(level, str) and not set(level) & set('"\\')
    return f'"{level}"' if is_plain else repr(level)


def outcome_text(target: Target, value: Any) -> str:
    """Return what follows "then" in a rule that gives this value."""
    if not target.options:
        return plain(value)
    title = target.options[value]
    return title if _level_named(target, title) == value else literal(value)


def _level_named(target: Target, text: str) -> Any:
    """Return the level with this `literal`, else the first with this key or title, or None."""
    wanted = text.strip("\"'").casefold()
    exact = (level for level in target.options if literal(level) == text)
    alike = (
        level
        for level, title in target.options.items()
        if wanted in (str(level).casefold(), title.casefold())
    )
    return next(chain(exact, alike), None)


class Procedure:
    """A target's rules, checked against a spec. The first that can be applied decides.

    `index` computes a record's ranking index, if the book has one.
    """

    def __init__(
        self,
        spec: Spec,
        target: Target,
        rules: Sequence[Rule],
        index: Callable[[Values], float] | None = None,
    ) -> None:
        self._target = target
        self._index = index
        self._parameters = variables(spec)
        self._evaluator = SimpleEval(operators=OPERATORS, functions=FUNCTIONS)
        self._parsed_rules: list[tuple[ast.expr, ast.expr]] = []
        for number, rule in enumerate(rules, 1):
            try:
                condition = self._parse(rule.when or "True")
                self._parsed_rules.append((condition, self._parse_outcome(rule.then)))
            except ValueError as error:
                raise Invalid(f"Rule {number}: {error}") from None

    def apply(self, values: Values) -> tuple[int, Any] | None:
        """Return the deciding rule's position and value, or None if no rule applies.

        A rule that meets a gap, divides by zero or leaves the target's range is passed over.
        """
        self._evaluator.names = {
            name: values[parameter.key]
            for name, parameter in self._parameters.items()
            if parameter.key in values
        }
        if self._index and INDEX not in self._parameters:
            self._evaluator.names[INDEX] = self._index(values)
        for position, (condition, outcome) in enumerate(self._parsed_rules):
            try:
                if self._evaluate(condition):
                    return position, self._target.check(self._outcome(outcome))
            except (InvalidExpression, ArithmeticError, TypeError, ValueError):
                continue
        return None

    def _outcome(self, tree: ast.expr) -> Any:
        """Return what follows "then", rounded if the target takes only whole numbers."""
        value = self._evaluate(tree)
        return round(value) if isinstance(self._target, Number) and self._target.whole else value

    def _evaluate(self, tree: ast.expr) -> Any:
        return self._evaluator.eval("", previously_parsed=tree)

    def _parse_outcome(self, text: str) -> ast.expr:
        """Return the level that the text names, or a formula if the target has no levels."""
        options = self._target.options
        if not options:
            return self._parse(text)
        if (level := _level_named(self._target, text)) is not None:
            return ast.Constant(level)
        raise ValueError(f'"{text}" is not one of: {printable(", ".join(options.values()))}.')

    def _parse(self, text: str) -> ast.expr:
        """Return an expression's syntax tree, or raise `ValueError` with what to correct."""
        try:
            tree = ast.parse(text, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(
                f'"{text}" cannot be read. Compare with ==, and write 4.5 with a point.'
            ) from None
        nodes = list(ast.walk(tree))
        if len(nodes) > MAX_NODES:
            raise ValueError("It is too long. Split it into several rules.")
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        for node in nodes:
            is_function = isinstance(node, ast.Name) and node.id in FUNCTIONS
            # Only a function may be called, and a function may only be called.
            if not isinstance(node, ALLOWED_NODES) or is_function != (node in called):
                raise ValueError(f'"{text}" uses something that rules do not have.')
            if isinstance(node, ast.Name) and not is_function:
                self._check_name(node.id)
            if isinstance(node, ast.Compare):
                self._check_comparison(node)
        return tree

    def _check_name(self, name: str) -> None:
        is_index = name == INDEX and self._index is not None
        if name not in self._parameters and not is_index:
            raise ValueError(f'There is no parameter "{name}". A level goes in quotation marks.')

    def _check_comparison(self, comparison: ast.Compare) -> None:
        """Refuse a comparison that could never hold, such as one with a misspelt level."""
        match comparison:
            case ast.Compare(ast.Constant(level), [ast.In() | ast.NotIn()], [ast.Name(name)]) if (
                name in self._parameters and self._parameters[name].holds_several
            ):
                self._parameters[name].check([level])
                return
        if any(isinstance(sign, ast.In | ast.NotIn) for sign in comparison.ops):
            raise ValueError('Use "in" only with a multi-select, as in: "aphid" in pests.')
        sides = [comparison.left, *comparison.comparators]
        names = [side.id for side in sides if isinstance(side, ast.Name)]
        constants = [side.value for side in sides if isinstance(side, ast.Constant)]
        is_equality = all(isinstance(sign, ast.Eq | ast.NotEq) for sign in comparison.ops)
        for parameter in filter(None, map(self._parameters.get, names)):
            if parameter.holds_several:
                raise ValueError(
                    f'Ask whether a level is ticked: "level" in {name_of(parameter.key)}.'
                )
            if isinstance(parameter, Choice) and not is_equality:
                raise ValueError(f'Compare "{parameter.key}" with == or !=.')
            # A threshold may lie beyond a number's limits.
            check = parameter.check_asked if isinstance(parameter, Number) else parameter.check
            for constant in constants:
                check(constant)
