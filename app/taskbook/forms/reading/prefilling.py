"""Reads how a field gets a value that nobody types: defaults, calculations and triggers."""

from typing import Any

from taskbook.errors import printable
from taskbook.forms.reading import kinds
from taskbook.forms.reading.choices import Declared
from taskbook.forms.reading.document import attachment_at
from taskbook.forms.reading.node_reader import NUMBER, NodeReader
from taskbook.forms.reading.nodes import Action
from taskbook.messages import forms as said
from taskbook.spec.expressions import parse, unparse

AUTOMATIC = {
    "start": "start",
    "end": "end",
    "today": "today",
    "deviceid": "device",
    "username": "user",
}
AT_THE_START = {"odk-instance-first-load", "odk-new-repeat", "xforms-ready", "jr-insert"}
ON_A_CHANGE = "xforms-value-changed"


class Prefilling(NodeReader):
    def of(self, declared: Declared) -> Declared:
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
