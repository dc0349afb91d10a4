"""Turns an expression's text into a tree of JSON values, and back.

A tree is a text or a number, which stands for itself, or one of these lists:

    ["ops", a, "+", b, "-", c]      operators of one rank, from left to right
    ["neg", a]
    ["call", name, *arguments]
    ["path", origin, name, steps]   a step is [name, *predicates]

A path's origin is "field" or "saved", with a key for its name; "list", with the list's; or "root",
"here" or "current", with none.
"""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from taskbook.errors import printable

if TYPE_CHECKING:
    from lark import Lark

Tree = Any

LONGEST = 5000
DEEPEST = 40
LAST_SAVED = "last-saved#"
# The operators, from those that bind most loosely.
RANKS = (("or",), ("and",), ("=", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "div", "mod"))
RANK_OF = {operator: rank for rank, operators in enumerate(RANKS) for operator in operators}
# What a prompt may hold in place of words: a field, or as in pyxform a cell of a list.
PLACEHOLDER = re.compile(
    r"""\$\{[^}]+\}|instance\(['"][^'"]+['"]\)(?:/[A-Za-z0-9_-]+|\[[^\]]*\])+"""
)

GRAMMAR = r"""
?start: either
!?either: both ("or" both)*
!?both: equality ("and" equality)*
!?equality: comparison (("=" | "!=") comparison)*
!?comparison: sum (("<" | "<=" | ">" | ">=") sum)*
!?sum: product (("+" | "-") product)*
!?product: signed (("*" | "div" | "mod") signed)*
?signed: "-" signed -> negative
    | NUMBER -> number
    | TEXT -> text
    | "(" either ")"
    | call
    | call ("/" step)+ -> from_call
    | FIELD predicates ("/" step)* -> from_field
    | ("/" step)+ -> from_root
    | step ("/" step)* -> from_here
call: NAME "(" (either ("," either)*)? ")"
step: (NAME | ATTRIBUTE | DOTS | STAR) predicates
predicates: ("[" either "]")*

STAR: "*"
DOTS: /\.\.?/
NUMBER.2: /[0-9]+(\.[0-9]*)?|\.[0-9]+/
TEXT: /'[^']*'|"[^"]*"/
FIELD: /\$\{[^}]+\}/
NAME: /[^\W\d][\w.-]*(:[^\W\d][\w.-]*)?/
ATTRIBUTE: "@" NAME
%ignore /\s+/
"""


class BadExpression(ValueError):
    """Text that is not an expression. The message is a sentence for its writer."""


class _Builder:
    """Makes a tree from the parts of each rule of the grammar."""

    def either(self, parts: list[Any]) -> Tree:
        if len(parts) == 1:
            return parts[0]
        return ["ops", *(str(part) if place % 2 else part for place, part in enumerate(parts))]

    both = equality = comparison = sum = product = either

    def negative(self, parts: list[Any]) -> Tree:
        return ["neg", parts[0]]

    def number(self, parts: list[Any]) -> Tree:
        if math.isinf(number := float(parts[0])):
            raise BadExpression("A number in it is too large.")
        return number

    def text(self, parts: list[Any]) -> Tree:
        return str(parts[0][1:-1])

    def predicates(self, parts: list[Any]) -> list[Tree]:
        return list(parts)

    def step(self, parts: list[Any]) -> list[Any]:
        return [str(parts[0]), *parts[1]]

    def call(self, parts: list[Any]) -> Tree:
        name, *arguments = parts
        match str(name), arguments:
            case "current", []:
                return ["path", "current", "", []]
            case "instance", ["__last-saved"]:
                return ["path", "saved", "", []]
            case "instance", [str(list_name)]:
                return ["path", "list", list_name, []]
            case "jr:choice-name", [value, str(question)]:
                arguments = [value, parse(question)]
        return ["call", str(name), *arguments]

    def from_call(self, parts: list[Any]) -> Tree:
        start, *steps = parts
        if start[0] != "path":
            raise BadExpression("A / can follow only current(), or instance() of a name in quotes.")
        return [*start[:3], steps]

    def from_field(self, parts: list[Any]) -> Tree:
        token, predicates, *steps = parts
        key = token[2:-1].strip()
        origin = "saved" if key.startswith(LAST_SAVED) else "field"
        own_step = [[".", *predicates]] if predicates else []
        return ["path", origin, key.removeprefix(LAST_SAVED), own_step + steps]

    def from_root(self, parts: list[Any]) -> Tree:
        return ["path", "root", "", list(parts)]

    def from_here(self, parts: list[Any]) -> Tree:
        return ["path", "here", "", list(parts)]


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr", transformer=_Builder())


@lru_cache(maxsize=4096)
def parse(text: str) -> Tree:
    """Return an expression's tree, which is shared and must not be changed.

    >>> parse("${n} + 1")
    ['ops', ['path', 'field', 'n', []], '+', 1.0]
    """
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > LONGEST:
        raise BadExpression(f"It is longer than {LONGEST:,} characters.")
    try:
        tree = _parser().parse(text)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise BadExpression("It ends too soon: a value or a bracket is missing.") from None
        rest = printable(text[error.pos_in_stream :], 30)
        raise BadExpression(f"It cannot be read from here on: {rest}") from None
    level = [tree]
    for _ in range(DEEPEST):
        level = [part for whole in level for part in parts_of(whole)]
    if level:
        raise BadExpression(f"It is nested more than {DEEPEST} deep.")
    return tree


def parts_of(tree: Tree) -> list[Tree]:
    """Return the expressions that lie directly inside one."""
    match tree:
        case ["ops" | "neg", *rest]:
            return rest[::2]
        case ["call", _, *arguments]:
            return arguments
        case ["path", _, _, steps]:
            return [predicate for step in steps for predicate in step[1:]]
    return []


def walk(tree: Tree) -> Iterator[Tree]:
    """Yield an expression and all those inside it."""
    yield tree
    for part in parts_of(tree):
        yield from walk(part)


def unparse(tree: Tree) -> str:
    """Return text that `parse` reads as this tree.

    >>> unparse(parse("(1+${a})*2"))
    '(1 + ${a}) * 2'
    """
    match tree:
        case ["ops", *parts]:
            rank = RANK_OF[parts[1]]
            return " ".join(
                part if place % 2 else _operand(part, rank) for place, part in enumerate(parts)
            )
        case ["neg", operand]:
            return "-" + _operand(operand, len(RANKS))
        case ["call", "jr:choice-name", value, question]:
            return f"jr:choice-name({unparse(value)}, {unparse(unparse(question))})"
        case ["call", name, *arguments]:
            return f"{name}({', '.join(map(unparse, arguments))})"
        case ["path", origin, name, steps]:
            return _path(origin, name, steps)
        case str() if "'" not in tree:
            return f"'{tree}'"
        case str() if '"' not in tree:
            return f'"{tree}"'
        case str():  # The language has no escapes.
            return unparse(["call", "concat", *re.split("(')", tree)])
    return format(Decimal(repr(float(tree))), "f").removesuffix(".0")


def _operand(tree: Tree, rank: int) -> str:
    is_looser = isinstance(tree, list) and tree[0] == "ops" and RANK_OF[tree[2]] <= rank
    return f"({unparse(tree)})" if is_looser else unparse(tree)


def _path(origin: str, name: str, steps: list[list[Any]]) -> str:
    texts = [step[0] + "".join(f"[{unparse(test)}]" for test in step[1:]) for step in steps]
    if origin == "here":
        return "/".join(texts)
    if origin == "list" or (origin == "saved" and not name):
        start = f"instance({unparse(name or '__last-saved')})"
    elif name:
        start = "${" + (LAST_SAVED if origin == "saved" else "") + name + "}"
        if texts and texts[0].startswith(".["):
            start += texts.pop(0)[1:]
    else:
        start = "current()" if origin == "current" else ""
    return "/".join([start, *texts])
