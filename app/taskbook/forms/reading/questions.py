"""Declares one node of a form as a field or a group."""

from xml.etree.ElementTree import Element

from taskbook.forms.reading import kinds
from taskbook.forms.reading.choices import SEARCH, Declared
from taskbook.forms.reading.node_reader import LONGEST_LINE, NUMBER, NodeReader
from taskbook.forms.reading.prefilling import Prefilling
from taskbook.forms.reading.texts import title_of
from taskbook.messages import forms as said
from taskbook.spec.expressions import BadExpression

CONTROLS = ("input", "upload", "range", *kinds.BY_CONTROL)
DRAWN = {"signature", "draw", "annotate"}


class Question(NodeReader):
    """Reads all that a node declares."""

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
            declared |= Prefilling(self._node, self._readers).of(declared)
        elif not any(map(declared.get, ("title", "prompt", "help", "picture", "required"))):
            declared["hidden"] = True  # Such as those that pyxform makes to head a table.
        return declared

    def _part(self, tag: str) -> Element | None:
        holders = (self._node.control, self._node.repeat)
        parts = (part for holder in holders if holder is not None for part in holder.findall(tag))
        return next(parts, None)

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
