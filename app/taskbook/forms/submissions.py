"""Reads a form that ODK Collect has filled in. Its values are still to be checked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from uuid import NAMESPACE_URL, UUID, uuid5
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from taskbook.errors import Invalid, Problem, TooLarge, printable
from taskbook.spec import Field, Spec, Values
from taskbook.spec.fields.file import File
from taskbook.spec.outline import Branch

MAX_BYTES = 4_000_000
# The nodes that Taskbook adds to a form of its own, by the moment that each holds.
TIME_NODES = {"start": "taskbook_start", "end": "taskbook_end"}
# Below the root, these hold what ODK and Kobo note about a form, and no answers.
NOTES = ("meta", "formhub", "__version__")
TEMPLATE = "{http://openrosa.org/javarosa}template"
NOT_NUMBERS = ("Infinity", "-Infinity", "NaN")
MOST_STRAYS = 20

Path = tuple[str, ...]


@dataclass(frozen=True)
class Submission:
    """A filled form, of which only the envelope has been read."""

    xml: bytes
    root: Element
    form_id: str
    form_version: str
    instance: UUID
    replaces: UUID | None  # The `instance` of the submission that it edits.


@dataclass
class Answers:
    """What a submission holds. The value of a photo or a recording is its file's name."""

    values: Values = field(default_factory=dict)
    photo_names: set[str] = field(default_factory=set)
    file_names: set[str] = field(default_factory=set)
    times: dict[str, datetime] = field(default_factory=dict)  # Its "start" and "end", if given.
    strays: list[Problem] = field(default_factory=list)  # Texts that are no question's answer.


def uuid_of(instance_id: str) -> UUID:
    """Return the id of the record that an `instanceID` names.

    >>> uuid_of("uuid:00000000-0000-0000-0000-000000000007").int
    7
    """
    try:
        return UUID(instance_id.strip())
    except ValueError:
        return uuid5(NAMESPACE_URL, instance_id.strip())


def parse(xml: bytes) -> Submission:
    """Return a submission's envelope, or refuse. One with no id is known by its whole text."""
    if len(xml) > MAX_BYTES:
        raise TooLarge(f"The form's answers are larger than {MAX_BYTES // 10**6} MB.")
    root = _root_of(xml)
    if not root.get("id"):
        raise Invalid("This is not a filled form: it does not say which form it is of.")
    replaced = _text_at(root, "meta", "deprecatedID")
    instance = uuid_of(_text_at(root, "meta", "instanceID") or xml.hex())
    replaces = uuid_of(replaced) if replaced else None
    return Submission(
        xml,
        root,
        form_id=root.get("id", ""),
        form_version=root.get("version", ""),
        instance=instance,
        replaces=None if replaces == instance else replaces,
    )


def read(submission: Submission, spec: Spec, xform: bytes) -> Answers:
    """Return the answers in a submission. `xform` is the form that it was filled in from."""
    root = submission.root
    answers = Answers()
    _read_into(answers.values, root, spec.outline, answers)
    for moment, name in TIME_NODES.items():
        _note_time(answers, moment, _text_at(root, name))
        _note_time(answers, moment, _text_at(root, "meta", f"time{moment.title()}"))
    if log_name := _text_at(root, "meta", "audit"):
        answers.file_names.add(log_name)
    known = _paths_in(xform) | {branch.path for branch in spec.branches.values()}
    answers.strays += _strays(root, (), known)
    del answers.strays[MOST_STRAYS:]
    return answers


def _root_of(xml: bytes) -> Element:
    try:
        root: Element = ElementTree.fromstring(xml, forbid_dtd=True)
    except DefusedXmlException:
        raise Invalid("XML with a DTD is not accepted. Nothing was stored.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise Invalid(f"This is not well-formed XML: {printable(str(error))}.") from None
    return root


def _name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text_at(root: Element, *names: str) -> str:
    return root.findtext("/".join(f"{{*}}{name}" for name in names), "").strip()


def _read_into(
    values: Values, parent: Element, branches: Sequence[Branch], answers: Answers
) -> None:
    """Add the answers below an element to the values of a record, or of a repeat's row."""
    by_name = defaultdict(list)
    for child in parent:
        if TEMPLATE not in child.attrib:
            by_name[_name_of(child)].append(child)
    for branch in branches:
        item = branch.item
        for element in by_name[branch.path[-1].rpartition(":")[2]]:
            if not isinstance(item, Field):
                _read_into(values, element, branch.children, answers)
            elif item.inner_fields:
                row: Values = {}
                values.setdefault(item.key, []).append(row)
                _read_into(row, element, branch.children, answers)
            elif item.holds_a_value and (text := (element.text or "").strip()):
                _read_answer(values, item, text, answers)


def _read_answer(values: Values, question: Field, text: str, answers: Answers) -> None:
    if question.key in values:
        message = f'It has a second answer, "{printable(text)}".'
        answers.strays.append(Problem(question.key, "answered_twice", message))
        return
    if question.calculation and text in NOT_NUMBERS:
        return  # It divided by zero, which is nobody's mistake.
    if question.names_a_file:
        answers.photo_names.add(text)
    elif isinstance(question, File):
        answers.file_names.add(text)
    elif question.automatic in TIME_NODES:
        _note_time(answers, question.automatic, text)
    values[question.key] = question.from_xml(text)


def _note_time(answers: Answers, moment: str, text: str) -> None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        if time.tzinfo:
            answers.times[moment] = time


@lru_cache(maxsize=16)
def _paths_in(xform: bytes) -> frozenset[Path]:
    """Return the paths of all a form's nodes, some of which only serve its logic."""
    roots = _root_of(xform).findall("{*}head/{*}model/{*}instance/*")[:1]
    return frozenset(path for root in roots for path in _paths_below(root, ()))


def _paths_below(parent: Element, above: Path) -> Iterator[Path]:
    for child in parent:
        path = (*above, _name_of(child))
        yield path
        yield from _paths_below(child, path)


def _strays(parent: Element, above: Path, known: frozenset[Path]) -> Iterator[Problem]:
    """Yield a problem for each text in a node that the form does not have."""
    for child in parent:
        path = (*above, _name_of(child))
        if path[0] in NOTES:
            continue
        if path in known:
            yield from _strays(child, path, known)
        elif text := " ".join("".join(child.itertext()).split()):
            message = f'The form has no such question. Its answer was "{printable(text)}".'
            yield Problem(printable("/".join(path)), "unknown", message)
