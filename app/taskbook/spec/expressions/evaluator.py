"""Works out an expression's tree at one place in a form."""

import operator
import random
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from string import ascii_uppercase, digits

import numpy as np

from taskbook.spec.expressions import dates, patterns
from taskbook.spec.expressions.functions import (
    ARITIES,
    FUNCTIONS,
    LONGEST_TEXT,
    OF_SELF,
    elements,
    quietly,
    spread,
)
from taskbook.spec.expressions.paths import Paths, Scope
from taskbook.spec.expressions.syntax import Tree
from taskbook.spec.expressions.values import (
    CannotTell,
    Element,
    Scalar,
    Value,
    are_equal,
    is_blank,
    single,
    to_boolean,
    to_integer,
    to_number,
    to_text,
)

CHARACTERS_A_STEP = 20
SECONDS_FOR_PATTERNS = 0.5

ON_NUMBERS: dict[str, Callable[[float, float], float | bool]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "div": quietly(np.divide),
    "mod": quietly(np.fmod),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Evaluator(Paths):
    """Its limits hold for all that it works out together. A subclass supplies the form."""

    depth = 0
    seconds_for_patterns = SECONDS_FOR_PATTERNS

    def evaluate(self, tree: Tree, scope: Scope) -> Value:
        """Return an expression's value, or raise `CannotTell`."""
        self.spend(1)
        if not isinstance(tree, list):
            return tree if isinstance(tree, str) else float(tree)
        self.depth += 1
        try:
            if tree[0] == "path":
                return [found for found in self.select(tree, scope) if found.is_relevant]
            if tree[0] == "ops":
                return self._operate(tree, scope)
            if tree[0] == "neg":
                return -to_number(self.evaluate(tree[1], scope))
            return self._call(tree[1], tree[2:], scope)
        except (ValueError, OverflowError):  # Such as the 30th of February.
            raise CannotTell from None
        finally:
            self.depth -= 1

    def scalar(self, tree: Tree, scope: Scope) -> Scalar:
        value = single(self.evaluate(tree, scope))
        self._spend_on(value)
        return value

    def _spend_on(self, value: Scalar) -> None:
        if isinstance(value, str):
            self.spend(min(len(value), LONGEST_TEXT) // CHARACTERS_A_STEP)

    def _operate(self, tree: Tree, scope: Scope) -> Scalar:
        if tree[2] in ("and", "or"):
            holding = (to_boolean(self.evaluate(part, scope)) for part in tree[1::2])
            return all(holding) if tree[2] == "and" else any(holding)
        left = self.scalar(tree[1], scope)
        for sign, part in zip(tree[2::2], tree[3::2], strict=True):
            right = self.scalar(part, scope)
            if sign in ON_NUMBERS:
                left = ON_NUMBERS[sign](to_number(left), to_number(right))
            else:
                left = are_equal(left, right) == (sign == "=")
        return left

    def _call(self, name: str, parts: list[Tree], scope: Scope) -> Value:
        """Call a function. Those here must not have all their arguments worked out first."""
        if name not in ARITIES or not ARITIES[name][0] <= len(parts) <= ARITIES[name][1]:
            raise CannotTell
        match name:
            case "if":
                holds = to_boolean(self.evaluate(parts[0], scope))
                return self.evaluate(parts[1] if holds else parts[2], scope)
            case "coalesce":
                first = self.scalar(parts[0], scope)
                return self.evaluate(parts[1], scope) if is_blank(first) else first
            case "once":
                self.clock.known_time()  # Later, nobody knows what the other fields then held.
                kept = self.kept(scope.current)
                return self.evaluate(parts[0], scope) if is_blank(kept) else kept
            case "position" if parts:
                found = self.select(parts[0], scope)
                return float(found[0].position) if found else 0.0
            case "position":
                return float(scope.position)
            case "indexed-repeat":
                return self._indexed(parts, scope)
            case "jr:choice-name":
                return self._choice_name(parts, scope)
        values = [self.evaluate(part, scope) for part in parts]
        if name in OF_SELF and not values:
            values = [scope.context.scalar]
        if name != "count":  # It reads no values, which may depend on the count.
            for value in values:
                for scalar in spread([value]):
                    self._spend_on(scalar)
        if name in FUNCTIONS:
            return FUNCTIONS[name](*values)
        return self._call_on_device(name, list(map(single, values)))

    def _call_on_device(self, name: str, values: list[Scalar]) -> Value:
        """Call a function that needs the clock, chance, a list or a limit on its time."""
        match name:
            case "now":
                return self.clock.now()
            case "today":
                return dates.midnight(self.clock.now())
            case "date":
                return self.clock.to_date(values[0])
            case "date-time":
                return self.clock.to_moment(values[0])
            case "decimal-date-time":
                return self.clock.decimal_date_time(values[0])
            case "decimal-time":
                return self.clock.decimal_time(values[0])
            case "format-date" | "format-date-time":
                return dates.formatted(self.clock.to_moment(values[0]), to_text(values[1]))
            case "regex":
                return self._matches(*map(to_text, values))
            case "pulldata":
                return self._pull(*map(to_text, values))
        self.clock.known_time()  # What chance gave cannot be told later.
        if name == "random":
            return random.random()
        if not values:
            return str(uuid.uuid4())
        length = max(0, min(to_integer(values[0]), LONGEST_TEXT))
        self.spend(length)
        return "".join(random.choices(digits + ascii_uppercase, k=length))

    def _matches(self, text: str, pattern: str) -> bool:
        started = time.thread_time()
        try:
            return patterns.matches(text, pattern, self.seconds_for_patterns)
        finally:
            self.seconds_for_patterns -= time.thread_time() - started

    def _pull(self, name: str, column: str, key_column: str, key: str) -> str:
        for item in self.table(name.removesuffix(".csv")).likely(key_column, key):
            self.spend(1)
            if item.row.get(key_column) == key:
                return item.row.get(column, "")
        return ""

    def _indexed(self, parts: list[Tree], scope: Scope) -> list[Element]:
        """Return a field from the rows with the given numbers. As in JavaRosa, 0 counts as 1."""
        numbers = {
            self.last_name(repeat, scope): max(1, to_integer(self.evaluate(number, scope)))
            for repeat, number in zip(parts[1::2], parts[2::2], strict=True)
        }
        return elements(self.evaluate(self.anchored(parts[0], scope), replace(scope, rows=numbers)))

    def _choice_name(self, parts: list[Tree], scope: Scope) -> str:
        key = to_text(self.evaluate(parts[0], scope))
        questions = self.select(parts[1], scope)
        return self.level_title(questions[0], key) if questions and key else ""
