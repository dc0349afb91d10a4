"""Declares one node of a form as a field or a group."""

import re
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from taskbook.errors import printable
from taskbook.forms.reading import kinds
from taskbook.forms.reading.choices import SEARCH, Choices, Declared
from taskbook.forms.reading.document import attachment_at
from taskbook.forms.reading.kinds import Kinds
from taskbook.forms.reading.logic import Logic
from taskbook.forms.reading.nodes import Action, Node
from taskbook.forms.reading.texts import Texts, Wording, shortened, title_of
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation
from taskbook.spec.expressions import BadExpression, parse, unparse

LONGEST_TEXT = 5000
LONGEST_LINE = 200
CONTROLS = ("input", "upload", "range", *kinds.BY_CONTROL)
AUTOMATIC = {
    "start": "start",
    "end": "end",
    "today": "today",
    "deviceid": "device",
    "username": "user",
}
AT_THE_START = {"odk-instance-first-load", "odk-new-repeat", "xforms-ready", "jr-insert"}
ON_A_CHANGE = "xforms-value-changed"
DRAWN = {"signature", "draw", "annotate"}
NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+")


@dataclass(frozen=True)
class Readers:
    """What reads each part of one form, and what they have found that cannot be run."""

    texts: Texts
    logic: Logic
    kinds: Kinds
    choices: Choices
    limitations: list[Limitation]


class Question:
    """Reads one node."""

    def __init__(self, node: Node, readers: Readers) -> None:
        self._node = node
        self._readers = readers
        self._remark = readers.limitations.append
        self._name = node.name  # The author finds it by this in the XLSForm.

    def as_group(self) -> Declared:
        """Return what groups, repeats and questions all have."""
        node = self._node
        label = self._wording(self._part("label"))
        titles = label.map(title_of)
        parent = node.parent
        if node.control is not None and (
            "intent" in node.control.attrib or "ex:" in node.appearance
        ):
            self._remark(said.OtherApp(question=self._name))
        return {
            "key": node.key,
            "node": "" if node.key == node.name else node.name,
            "group": parent.key if parent and parent.repeat is None else "",
            "relevant": self._expression("relevance", node.bind.get("relevant", "")),
            **titles.declared("title"),
            **({} if label == titles else label.declared("prompt")),
        }

    def as_repeat(self, repeat: Element, fields: list[Declared]) -> Declared:
        count = self._expression("count", repeat.get("count", ""))
        return self.as_group() | {"type": "repeat", "fields": fields, "count": count}

    def as_field(self) -> Declared:
        control = self._node.control
        declared = self.as_group() | dict(self._readers.kinds.of(self._node))
        if control is None:  # Collect checks only what it shows.
            declared |= {"hidden": True, "required": False}
        else:
            declared |= self._checks() | self._looks(control, declared["type"])
            if declared["type"] in ("choice", "multi"):
                declared |= self._choices(control)
            if declared["type"] == "number":
                declared |= self._range(control, declared)
        if declared["type"] == "note":
            declared["one_line"] = "multiline" not in self._node.appearance and (
                control is None or "rows" not in control.attrib
            )
        if declared["type"] != "notice":
            declared |= self._filling(declared)
        elif not any(map(declared.get, ("title", "prompt", "help", "picture", "required"))):
            declared["hidden"] = True  # Such as those that pyxform makes to head a table.
        return declared

    def _part(self, tag: str) -> Element | None:
        holders = (self._node.control, self._node.repeat)
        parts = (part for holder in holders if holder is not None for part in holder.findall(tag))
        return next(parts, None)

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

    def _checks(self) -> Declared:
        bind = self._node.bind
        required = self._expression("rule for being required", bind.get("required", ""))
        return {
            "required": required == "true()",
            "required_if": "" if required in ("true()", "false()") else required,
            "constraint": self._expression("constraint", bind.get("constraint", "")),
            **self._message("constraintMsg").declared("constraint_message"),
            **self._message("requiredMsg").declared("required_message"),
        }

    def _looks(self, control: Element, kind: str) -> Declared:
        node = self._node
        words = SEARCH.sub("", node.appearance).split()
        if node.bind.get("type") == "barcode":
            words.append("barcode")
        if control.tag == "rank":
            self._remark(said.Ranking(question=self._name))
        elif control.tag not in CONTROLS or control.get("mediatype", "").startswith("osm"):
            self._remark(said.UnknownControl(question=self._name, control=control.tag))
        elif kind == "photo" and DRAWN & set(words):
            self._remark(said.Drawing(question=self._name))
        if (rule := node.bind.get("readonly", "")) not in ("", "true()", "false()"):
            cause = "A question is read-only either always or never."
            self._remark(
                said.UnreadExpression(
                    question=self._name, part="read-only rule", expression=rule, cause=cause
                )
            )
        section = self._wording(None if node.section is None else node.section.find("label"))
        return {
            "appearance": " ".join(words)[:LONGEST_LINE],
            "read_only": kinds.is_read_only(node) and kind != "notice",
            "picture": self._readers.texts.picture_of(self._part("label")),
            **self._wording(self._part("hint")).declared("help"),
            **section.map(title_of).declared("section"),
        }

    def _choices(self, control: Element) -> Declared:
        try:
            return self._readers.choices.of(self._node, control, self._output)
        except BadExpression as error:
            self._remark(said.UnreadChoices(question=self._name, cause=str(error)))
            return {"type": "note"}

    def _range(self, control: Element, declared: Declared) -> Declared:
        """Return a slider's limits, or a constraint's unless they would hide its message."""
        is_whole = declared.get("whole", False)
        if control.tag != "range":
            has_message = bool(declared["constraint_message"])
            return {} if has_message else kinds.range_in(declared["constraint"], is_whole)
        start, end, step = (control.get(name, "").strip() for name in ("start", "end", "step"))
        if not all(map(NUMBER.fullmatch, (start, end, step))) or float(start) == float(end):
            return {}
        low, high = sorted([float(start), float(end)])
        if not float(step) or (is_whole and abs(float(step)) == 1):
            return {"min": low, "max": high}
        steps = f"(. - {start}) div {step}"
        tests = filter(None, [declared["constraint"], f"abs({steps} - round({steps})) < 0.000001"])
        return {
            "min": low,
            "max": high,
            "constraint": " and ".join(f"({test})" for test in tests),
            "constraint_message": declared["constraint_message"]
            or f"Give a value from {start} to {end} in steps of {step}.",
        }

    def _filling(self, declared: Declared) -> Declared:
        """Return the ways in which the field gets a value that nobody types."""
        node = self._node
        filling: Declared = {"default": self._initial(declared), "triggers": []}
        calculation = self._expression("calculation", node.bind.get("calculate", ""))
        is_editable = node.control is not None and not kinds.is_read_only(node)
        match parse(calculation) if calculation and is_editable else None:
            case None:
                filling["calculation"] = calculation
            case ["call", "once", value] if not _reads_answers(value):
                filling["default"] = self._readers.logic.written(value)
            case _:
                filling["calculation"] = calculation
                self._remark(said.FixedCalculation(question=self._name))
        if node.bind.get("preload") == "uid":
            filling["default"] = "concat('uuid:', uuid())"
        elif preload := node.bind.get("preloadParams"):
            filling["automatic"] = AUTOMATIC.get(preload, "")
            if preload not in AUTOMATIC:
                self._remark(said.PhoneProperty(question=self._name, property=preload))
        for action in node.actions:
            self._add_action(action, filling)
        return filling

    def _initial(self, declared: Declared) -> str:
        """Return the default that the instance holds, as an expression."""
        text = self._node.initial
        if not text:
            return ""
        if file := attachment_at(text):
            self._readers.texts.files[file] = None
            self._remark(said.UnplayedMedia(file=file))
            return ""
        levels = {level["key"] for level in declared.get("levels", [])}
        chosen = set(text.split()) if declared["type"] == "multi" else {text}
        is_number = declared["type"] == "number"
        if (levels and not chosen <= levels) or (is_number and not NUMBER.fullmatch(text)):
            self._remark(said.UnusedDefault(question=self._name, default=printable(text)))
            return ""
        return text if is_number else unparse(text)

    def _add_action(self, action: Action, filling: Declared) -> None:
        element = action.element
        event = element.get("event", "")
        is_at_start = bool(AT_THE_START & set(event.split()))
        value = element.get("value") or (unparse(element.text.strip()) if element.text else "")
        if element.tag == "recordaudio":
            self._remark(said.BackgroundAudio(question=self._name))
        elif element.tag == "setgeopoint" and is_at_start:
            filling["automatic"] = "place"
        elif element.tag == "setvalue" and is_at_start:
            filling["default"] = self._expression("default", value)
        elif element.tag == "setvalue" and event == ON_A_CHANGE and action.source:
            expression = self._expression("trigger", value)
            if expression or not value.strip():
                filling["triggers"].append({"key": action.source.key, "value": expression})
        else:
            self._remark(said.UnrunAction(question=self._name, action=element.tag, event=event))


def _reads_answers(tree: Any) -> bool:
    return isinstance(tree, list) and (tree[:1] == ["path"] or any(map(_reads_answers, tree)))
