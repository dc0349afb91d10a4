"""Reads one node's expressions and wordings, and remarks on those that cannot be kept."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from taskbook.errors import printable
from taskbook.forms.reading.choices import Choices
from taskbook.forms.reading.kinds import Kinds
from taskbook.forms.reading.logic import Logic
from taskbook.forms.reading.nodes import Node
from taskbook.forms.reading.texts import Texts, Wording, shortened
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation
from taskbook.spec.expressions import BadExpression, parse

LONGEST_TEXT = 5000
LONGEST_LINE = 200
NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")


@dataclass(frozen=True)
class Readers:
    """What reads each part of one form, and what they have found that cannot be run."""

    texts: Texts
    logic: Logic
    kinds: Kinds
    choices: Choices
    limitations: list[Limitation]


class NodeReader:
    """A base for whatever declares some part of one node."""

    def __init__(self, node: Node, readers: Readers) -> None:
        self._node = node
        self._readers = readers
        self._remark = readers.limitations.append
        self._name = node.name  # The author finds it by this in the XLSForm.

    def _expression(self, part: str, text: str) -> str:
        """Return an expression as the book keeps it, or "" after remarking that it is not run."""
        if not text.strip():
            return ""
        try:
            return self._readers.logic.rewrite(text, self._node)
        except BadExpression as error:
            cause = str(error)
            quoted = printable(" ".join(text.split()), LONGEST_LINE)
            self._remark(
                said.UnreadExpression(
                    question=self._name, part=part, expression=quoted, cause=cause
                )
            )
            return ""

    def _output(self, text: str) -> str:
        """Return what stands in a wording for a value. Only a key or a list's cell can."""
        expression = self._expression("label's value", text)
        match parse(expression) if expression else None:
            case ["path", "field" | "saved", _, []] | ["path", "list", *_]:
                return expression
            case None:
                return "…"
        cause = "A label can quote only a question or a list."
        self._remark(
            said.UnreadExpression(
                question=self._name, part="label's value", expression=expression, cause=cause
            )
        )
        return "…"

    def _wording(self, element: Element | None) -> Wording:
        return self._fitted(self._readers.texts.of(element, self._output))

    def _message(self, attribute: str) -> Wording:
        message = self._node.bind.get(attribute, "")
        return self._fitted(self._readers.texts.of_message(message, self._output))

    def _fitted(self, wording: Wording) -> Wording:
        fitted = wording.map(lambda text: shortened(text, LONGEST_TEXT))
        if fitted != wording:
            self._remark(said.CutText(question=self._name, length=LONGEST_TEXT))
        return fitted
