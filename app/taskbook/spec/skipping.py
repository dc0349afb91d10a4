"""Which of a case's gaps are questions that the form does not ask."""

from collections.abc import Mapping
from typing import Any

from taskbook.spec.book import Spec
from taskbook.spec.checking import Form
from taskbook.spec.expressions import parse, references
from taskbook.spec.nodes import Node
from taskbook.spec.parts import Part


def skipped_inputs(spec: Spec, values: Mapping[str, Any]) -> set[str]:
    """Return the keys of the parameters that are gaps because the case's answers rule them out.

    A condition on an answer that is itself unknown rules nothing out.
    """
    gaps = [key for key in spec.skippable_inputs if values.get(key) is None]
    if not gaps:
        return set()
    legible = {
        key: value
        for key, value in values.items()
        if key in spec.entered and not spec.entered[key].names_a_file
    }
    case = _Case(spec, Form(spec, legible, lists={}).filling.nodes)
    return {key for key in gaps if case.rules_out(case.nodes[key])}


class _Case:
    def __init__(self, spec: Spec, nodes: Mapping[str, Any]) -> None:
        self._spec = spec
        self.nodes = nodes
        self._known: dict[str, bool] = {}

    def rules_out(self, part: Part) -> bool:
        """Return True if its condition, or that of a group around it, fails on known answers."""
        if part.parent is None or part.is_relevant:
            return False
        if part.parent.is_relevant:
            shown_if = getattr(part.item, "shown_if", None)
            read = _keys_in(part.item.relevant) | ({shown_if.key} if shown_if else set())
            return all(map(self._is_known, read))
        return self.rules_out(part.parent)

    def _is_known(self, key: str) -> bool:
        """Return True if a field is answered, is ruled out, or is calculated from such fields."""
        if key not in self._known:
            self._known[key] = False  # In case it depends on itself.
            node = self.nodes.get(self._spec.outermost.get(key, key))
            self._known[key] = isinstance(node, Node) and (
                node.given is not None or self.rules_out(node) or self._follows_from_known(node)
            )
        return self._known[key]

    def _follows_from_known(self, node: Node) -> bool:
        calculation = node.item.calculation
        return bool(calculation) and all(map(self._is_known, _keys_in(calculation)))


def _keys_in(expression: str) -> set[str]:
    return set(references(parse(expression)).fields) if expression else set()
