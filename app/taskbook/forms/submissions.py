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
from taskbook.spec.fields.multi import MultiChoice
from taskbook.spec.outline import Branch

MAX_BYTES = 4_000_000
# Below the root, these hold what ODK and Kobo note about a form, and no answers.
NOTES = ("meta", "formhub", "__version__")
JAVAROSA = "{http://openrosa.org/javarosa}"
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
    photo_keys: dict[str, str] = field(default_factory=dict)  # The question of each, by name.
    file_names: set[str] = field(default_factory=set)
    times: dict[str, datetime] = field(default_factory=dict)  # Its "start" and "end", if given.
    unasked: set[str] = field(default_factory=set)  # The book's fields that its form lacks.
    strays: list[Problem] = field(default_factory=list)  # Texts that are no question's answer.


@dataclass(frozen=True)
class _BlankForm:
    """What an XForm has beside its questions."""

    paths: frozenset[Path]  # Of all its nodes, some of which only serve its logic.
    times: dict[str, Path]  # Where the phone notes the "start" and the "end".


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
    blank = _blank_form(xform)
    _read_into(answers.values, root, spec.outline, answers)
    _note_unticked(answers.values, root, spec)
    for moment, path in blank.times.items():
        _note_time(answers, moment, _text_at(root, *path))
    if log_name := _text_at(root, "meta", "audit"):
        answers.file_names.add(log_name)
    answers.unasked = {
        key
        for key, branch in spec.branches.items()
        if _without_prefixes(branch.path) not in blank.paths
    }
    known = blank.paths | {branch.path for branch in spec.branches.values()}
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
    return root.findtext(_query(names), "").strip()


def _query(path: Path) -> str:
    """Return what finds a path's element in any namespace."""
    return "/".join(f"{{*}}{name}" for name in _without_prefixes(path))


def _without_prefixes(path: Sequence[str]) -> Path:
    return tuple(name.rpartition(":")[2] for name in path)


def _read_into(
    values: Values, parent: Element, branches: Sequence[Branch], answers: Answers
) -> None:
    """Add the answers below an element to the values of a record, or of a repeat's row."""
    by_name = defaultdict(list)
    for child in parent:
        if f"{JAVAROSA}template" not in child.attrib:
            by_name[_name_of(child)].append(child)
    for branch in branches:
        item = branch.item
        for element in by_name[_without_prefixes(branch.path)[-1]]:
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
        answers.photo_keys[text] = question.key
    elif isinstance(question, File):
        answers.file_names.add(text)
    values[question.key] = question.from_xml(text)


def _note_unticked(values: Values, root: Element, spec: Spec) -> None:
    """Tell a model that none was ticked in a multi-select that was asked, which is no gap."""
    for parameter in spec.parameters:
        path = spec.branches[parameter.key].path
        if isinstance(parameter, MultiChoice) and root.find(_query(path)) is not None:
            values.setdefault(parameter.key, [])


def _note_time(answers: Answers, moment: str, text: str) -> None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        if time.tzinfo:
            answers.times[moment] = time


@lru_cache(maxsize=16)
def _blank_form(xform: bytes) -> _BlankForm:
    document = _root_of(xform)
    roots = document.findall("{*}head/{*}model/{*}instance/*")[:1]
    times = {
        bind.get(f"{JAVAROSA}preloadParams", ""): tuple(bind.get("nodeset", "").split("/")[2:])
        for bind in document.iterfind("{*}head/{*}model/{*}bind")
        if bind.get(f"{JAVAROSA}preload") == "timestamp"
    }
    paths = frozenset(path for root in roots for path in _paths_below(root, ()))
    return _BlankForm(
        paths, {moment: path for moment, path in times.items() if _without_prefixes(path) in paths}
    )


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
