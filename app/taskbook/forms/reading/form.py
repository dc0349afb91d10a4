"""Reads a whole XForm as a design."""

from collections import defaultdict
from collections.abc import Iterator

from taskbook.forms.reading import choices
from taskbook.forms.reading.choices import Choices, Declared
from taskbook.forms.reading.design import Design
from taskbook.forms.reading.document import XForm
from taskbook.forms.reading.kinds import Kinds
from taskbook.forms.reading.logic import Logic
from taskbook.forms.reading.node_reader import Readers
from taskbook.forms.reading.nodes import Node, NodeTree
from taskbook.forms.reading.questions import Question
from taskbook.forms.reading.texts import Texts, Wording, shortened
from taskbook.messages.forms import Limitation
from taskbook.spec.text import folded

LONGEST_QUALIFIER = 30


def read(form: XForm) -> tuple[Design, list[Limitation]]:
    """Return a form's fields, all as context, and what Taskbook's terminal cannot do of it."""
    tree = NodeTree(form)
    texts = Texts(form)
    logic = Logic(tree, choices.list_names(form))
    readers = Readers(texts, logic, Kinds(tree.nodes, logic), Choices(form, texts, logic), [])
    groups: list[Declared] = []
    fields = list(_fields_in(tree.root, readers, groups))
    files = [*readers.choices.list_files(), *texts.files]
    design = Design(fields, groups, readers.choices.lists_read(), dict.fromkeys(files, ""))
    _tell_titles_apart(design)
    limitations = [*readers.limitations, *logic.limitations, *tree.limitations, *texts.limitations]
    return design, list({str(limitation): limitation for limitation in limitations}.values())


def _fields_in(parent: Node, readers: Readers, groups: list[Declared]) -> Iterator[Declared]:
    """Yield the fields below a node, and add the groups that they lie in to `groups`."""
    for node in parent.children:
        question = Question(node, readers)
        if not node.holds_questions:
            continue
        if not node.is_container:
            yield question.as_field()
        elif node.repeat is not None:
            yield question.as_repeat(node.repeat, list(_fields_in(node, readers, groups)))
        else:
            groups.append(question.as_group())
            yield from _fields_in(node, readers, groups)


def _tell_titles_apart(design: Design) -> None:
    """Follow a title that several fields share by their groups' titles, or else by their keys."""
    group_titles = {group["key"]: group["title"] for group in design.groups}
    sharing = defaultdict(list)
    for field in design.all_fields():
        if field["title"] and field["type"] != "notice":
            sharing[folded(field["title"])].append(field)
    for fields in (fields for fields in sharing.values() if len(fields) > 1):
        qualifiers = [
            shortened(group_titles.get(field["group"], ""), LONGEST_QUALIFIER) for field in fields
        ]
        if not all(qualifiers) or len(set(qualifiers)) < len(fields):
            qualifiers = [field["key"][:100] for field in fields]
        for field, qualifier in zip(fields, qualifiers, strict=True):
            _qualify(field, qualifier)


def _qualify(field: Declared, qualifier: str) -> None:
    titles = Wording(field["title"], field["titles"])
    if "prompt" not in field:
        field |= titles.declared("prompt")
    field |= titles.map(lambda title: f"{title} ({qualifier})").declared("title")
