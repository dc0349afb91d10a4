"""Joins an XForm's instance, binds, controls and actions into one tree of nodes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from taskbook.errors import Invalid, printable
from taskbook.forms.reading import limits
from taskbook.forms.reading.document import XForm
from taskbook.messages import forms as said
from taskbook.messages.forms import Limitation

ACTIONS = ("setvalue", "setgeopoint", "recordaudio")
# What ODK itself keeps in "meta", and nobody would miss among the fields.
BOOKKEEPING = ("instanceID", "deprecatedID")
ANY_CURRENT = re.compile(r"^current\(\)/")

# The names from below the root down to a node's own.
Path = tuple[str, ...]


@dataclass(frozen=True)
class Action:
    """Something that sets a node's value on an event, which may be that of a `source` question."""

    element: Element
    source: "Node | None"


@dataclass(eq=False)
class Node:
    """A question, a group or a repeat."""

    path: Path
    parent: "Node | None"
    initial: str = ""  # The text that the instance starts it with.
    children: list["Node"] = field(default_factory=list)
    bind: dict[str, str] = field(default_factory=dict)
    control: Element | None = None
    repeat: Element | None = None
    actions: list[Action] = field(default_factory=list)
    section: Element | None = None  # The labelled group around it that has no node, if any.
    position: int | None = None  # Of its first control in the body.
    key: str = ""

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def appearance(self) -> str:
        return "" if self.control is None else " ".join(self.control.get("appearance", "").split())

    @property
    def is_container(self) -> bool:
        return bool(self.children) or (self.control is not None and self.control.tag == "group")

    @property
    def holds_questions(self) -> bool:
        return any(not node.is_container for node in self.walk())

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, in the order of the form."""
        yield self
        for child in self.children:
            yield from child.walk()


class NodeTree:
    """A form's nodes, each with a key of its own. Those under "meta" are only remarked on."""

    def __init__(self, form: XForm) -> None:
        self.root_name = form.root.tag
        self.root = Node((), None)
        self.by_path: dict[Path, Node] = {(): self.root}
        self.limitations: list[Limitation] = []
        self._controls = 0
        self._add_instance(form.root, self.root)
        for bind in form.model.findall("bind"):
            self._add_bind(bind)
        self._add_controls(form.model, (), None, only_actions=True)
        self._add_controls(form.body, (), None)
        _order_as_the_body(self.root)
        self.nodes = [node for node in self.root.walk() if node.path and node.holds_questions]
        if not self.nodes:
            raise Invalid("The form has no questions.")
        _give_keys(self.nodes)

    def find(self, reference: str, context: Path) -> Node | None:
        """Return the node at a plain path, which may be relative to `context`."""
        reference = ANY_CURRENT.sub("", reference.strip())
        steps = [step.strip().rpartition(":")[2] for step in reference.split("/")]
        path = list(context)
        if reference.startswith("/"):
            path, steps = [], steps[2:]
        for step in steps:
            if step == "..":
                path = path[:-1]
            elif step != ".":
                path.append(step)
        return self.by_path.get(tuple(path))

    def _add_instance(self, element: Element, parent: Node) -> None:
        limits.check_count(len(parent.path), limits.MAX_DEPTH, "groups inside one another")
        for child in element:
            path = (*parent.path, child.tag)
            if child.tag == "meta" and len(child):
                self._remark_on_meta(child)
            elif path not in self.by_path:  # A repeat's template is followed by its first row.
                node = self.by_path[path] = Node(path, parent, (child.text or "").strip())
                limits.check_count(len(self.by_path) - 1, limits.MAX_NODES, "questions and groups")
                parent.children.append(node)
                self._add_instance(child, node)

    def _remark_on_meta(self, meta: Element) -> None:
        known = {"audit": said.Audit(), "entity": said.Entities()}
        for name in (child.tag for child in meta if child.tag not in BOOKKEEPING):
            self.limitations.append(known.get(name, said.UnkeptNode(path=f"meta/{name}")))

    def _add_bind(self, bind: Element) -> None:
        reference = bind.get("nodeset") or bind.get("ref", "")
        if node := self.find(reference, ()):
            node.bind |= {name: value.strip() for name, value in bind.items()}
        elif not re.search(r"\bmeta/", reference):
            self.limitations.append(said.UnkeptNode(path=printable(reference)))

    def _add_controls(
        self, parent: Element, context: Path, section: Element | None, only_actions: bool = False
    ) -> None:
        for element in parent:
            reference = element.get("ref") or element.get("nodeset")
            if element.tag in ACTIONS:
                self._add_action(element, context, None)
            elif only_actions or element.tag in ("label", "hint"):
                continue
            elif reference is None:
                is_labelled = element.find("label") is not None
                self._add_controls(element, context, element if is_labelled else section)
            else:
                self._add_control(element, self._bound(reference, context), section)

    def _bound(self, reference: str, context: Path) -> Node:
        if node := self.find(reference, context):
            return node
        raise Invalid(f'The form shows "{printable(reference)}", which its instance lacks.')

    def _add_control(self, element: Element, node: Node, section: Element | None) -> None:
        self._controls += 1
        node.position = node.position or self._controls
        if element.tag == "repeat":
            node.repeat = element
            # Its label may be on a group around it that has no node.
            node.control = next((e for e in (node.control, section) if e is not None), element)
            self._add_controls(element, node.path, None)
            return
        node.control = element
        node.section = section
        if element.tag == "group":
            self._add_controls(element, node.path, section)
            return
        for child in element:
            if child.tag in ACTIONS:
                self._add_action(child, node.path, node)

    def _add_action(self, element: Element, context: Path, source: Node | None) -> None:
        if node := self.find(element.get("ref", ""), context):
            node.actions.append(Action(element, source))


def _order_as_the_body(node: Node) -> None:
    """Sort the nodes as the body shows them. One that it does not show stays behind the last."""
    places = {}
    place = 0
    for child in node.children:
        _order_as_the_body(child)
        places[child] = place = child.position or place
    node.children.sort(key=places.__getitem__)
    shown = [child.position for child in node.children if child.position]
    node.position = node.position or min(shown, default=None)


def _give_keys(nodes: list[Node]) -> None:
    """Key each node by its name. Questions that share one get that of their group before it.

    A question keeps its name before a group does.
    """
    questions = [node for node in nodes if node.repeat is not None or not node.is_container]
    uses = Counter(node.name for node in questions)
    taken = {name for name, count in uses.items() if count == 1}
    for node in questions:
        if uses[node.name] == 1:
            node.key = node.name
    for node in (*questions, *nodes):
        if not node.key:
            wanted = "_".join(node.path[-2:]) if uses[node.name] > 1 else node.name
            node.key = free_key(wanted, taken)


def free_key(wanted: str, taken: set[str]) -> str:
    """Return a key that is not taken, and take it.

    >>> free_key("ph", {"ph", "ph_2"})
    'ph_3'
    """
    key = wanted
    number = 1
    while key in taken:
        number += 1
        key = f"{wanted}_{number}"
    taken.add(key)
    return key
