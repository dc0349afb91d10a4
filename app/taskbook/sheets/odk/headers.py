"""Finds the question of each column, which an export heads by its name, path or label."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from taskbook.sheets import surveys
from taskbook.sheets.own_export import NUMBERED
from taskbook.sheets.table import SheetColumn
from taskbook.spec import Field, Spec
from taskbook.spec.logic import FormItem
from taskbook.spec.outline import Branch

SEPARATORS = "/-:."
# In a level's column. One with gaps gets decimal points when pandas saves it again.
TICKED = {"1", "1.0", "TRUE", "True"}
UNTICKED = {"", "0", "0.0", "FALSE", "False"}
POINT_PARTS = {"latitude": 0, "longitude": 1, "altitude": 2, "accuracy": 3, "precision": 3}
CENTRALS_PART = re.compile(r"()(.+)-(Latitude|Longitude|Altitude|Accuracy)")
KOBOS_PART = re.compile(r"(.*/)?_(.+)_(latitude|longitude|altitude|precision)")
DECORATION = re.compile(r"<[^<>]*>|[\W_]+")
# Beside each tool's own: our sheets' links, and what pyxform adds to a form.
OTHER_BOOKKEEPING = re.compile(
    r"record_(id|row|parent_row)|(start|end)_+|.*_count_*|meta[-/:].*|formhub[-/].*"
    r"|__version__.*|_(xform_id\w*|attachments|geolocation|duration|xml_id)"
)


@dataclass
class Question:
    """A field's columns: one for its whole answer, or one for each level or coordinate, or both."""

    field: Field
    whole: SheetColumn | None = None
    levels: dict[str, SheetColumn] = dataclasses.field(
        default_factory=dict
    )  # By the level's name or label.
    coordinates: dict[int, SheetColumn] = dataclasses.field(default_factory=dict)

    @property
    def columns(self) -> list[SheetColumn]:
        """The first is the one that stands for the field."""
        return [*filter(None, [self.whole]), *self.levels.values(), *self.coordinates.values()]


def match(
    columns: Sequence[SheetColumn],
    spec: Spec,
    fields: Iterable[Field],
    mapped: Mapping[str, str] | None = None,
) -> tuple[dict[str, Question], list[SheetColumn]]:
    """Return the fields' questions by key, and the filled columns that nothing explains.

    `mapped` has the key that the user has chosen for a column, by its name.
    """
    matcher = _Matcher(spec, fields)
    free = []
    for column in columns:
        if question := matcher.questions.get((mapped or {}).get(column.name, "")):
            question.whole = column
        else:
            free.append(column)
    free = [column for column in free if not matcher.take(column, is_loose=False)]
    free = [column for column in free if not _is_bookkeeping(column.name)]
    free = [column for column in free if not matcher.take(column, is_loose=True)]
    free = _take_by_place(columns, free, matcher.questions, spec)
    found = {key: question for key, question in matcher.questions.items() if question.columns}
    return found, [column for column in free if any(column.distinct.values())]


def _take_by_place(
    columns: Sequence[SheetColumn],
    free: list[SheetColumn],
    questions: Mapping[str, Question],
    spec: Spec,
) -> list[SheetColumn]:
    """Give hidden questions the columns in their places, and return those that are still free.

    Kobo heads their columns by labels too, but an XForm does not keep those.
    """
    in_order = list(questions.values())
    places = {column.name: at for at, each in enumerate(in_order) for column in each.columns}
    has_labels = any(
        each.whole and not each.whole.name.endswith(spec.branches[key].path[-1])
        for key, each in questions.items()
    )
    left = {column.name: column for column in free}
    run: list[SheetColumn] = []
    before = -1
    for column in [*columns, None] if has_labels else []:
        if column and column.name not in places:
            run += [column] if column.name in left else []
            continue
        after = places[column.name] if column else len(in_order)
        between = (each for each in in_order[before + 1 : after] if not each.columns)
        hidden = [each for each in between if each.field.hidden or each.field.automatic]
        if len(hidden) == len(run):
            for question, its_column in zip(hidden, run, strict=True):
                question.whole = left.pop(its_column.name)
        run, before = [], after
    return list(left.values())


def _is_bookkeeping(name: str) -> bool:
    name = NUMBERED.sub("", name)
    return bool(OTHER_BOOKKEEPING.fullmatch(name)) or any(t.keeps(name) for t in surveys.ODK_TOOLS)


def loosely(text: str) -> str:
    """Return only the letters and digits of a label, without its formatting."""
    return DECORATION.sub("", text).casefold() or text


class _Matcher:
    """Gives columns to questions. Where several have one label, they take turns in form order."""

    def __init__(self, spec: Spec, fields: Iterable[Field]) -> None:
        self.questions = {each.key: Question(each) for each in fields}
        self._exact: defaultdict[str, list[Question]] = defaultdict(list)
        self._loose: defaultdict[str, list[Question]] = defaultdict(list)
        by_path = {branch.path: branch for branch in spec.branches.values()}
        lineages = {}
        for key in self.questions:
            path = spec.branches[key].path
            lineages[key] = [by_path[path[: depth + 1]] for depth in range(len(path))]
        # A whole path has the first claim to a header, and a label the last.
        for headers_of in (_paths, _names, _labels):
            for key, question in self.questions.items():
                for header in dict.fromkeys(headers_of(lineages[key])):
                    self._exact[header].append(question)
                    self._loose[loosely(header)].append(question)

    def take(self, column: SheetColumn, is_loose: bool) -> bool:
        """Give a column to its question, and return False if it has none."""

        def named(header: str) -> list[Question]:
            return (self._loose.get(loosely(header)) if is_loose else self._exact.get(header)) or []

        for header in dict.fromkeys([column.name, NUMBERED.sub("", column.name)]):
            for question in named(header):
                if question.whole is None:
                    question.whole = column
                    return True
            if part := CENTRALS_PART.fullmatch(header) or KOBOS_PART.fullmatch(header):
                place = POINT_PARTS[part[3].lower()]
                for question in named((part[1] or "") + part[2]):
                    if place not in question.coordinates:
                        question.coordinates[place] = column
                        return True
        return self._take_level(column, is_loose)

    def _take_level(self, column: SheetColumn, is_loose: bool) -> bool:
        if not set(column.distinct.values()) <= TICKED | UNTICKED:
            return False
        header = column.name
        if NUMBERED.search(header) and not is_loose:
            return False  # It waits until the columns that are not numbered have their places.
        for separator in re.finditer(f"[{re.escape(SEPARATORS)}]", header):
            start, level = header[: separator.start()], header[separator.end() :]
            named = self._loose.get(loosely(start)) if is_loose else self._exact.get(start)
            multis = [question for question in named or [] if question.field.holds_several]
            if multis:
                # A header comes twice if two questions share a label, or two levels of one.
                bare = NUMBERED.sub("", level)
                question = next((each for each in multis if bare not in each.levels), multis[-1])
                question.levels[level if bare in question.levels else bare] = column
                return True
        return False


def _paths(lineage: Sequence[Branch]) -> Iterator[str]:
    return (separator.join(lineage[-1].path) for separator in SEPARATORS)


def _names(lineage: Sequence[Branch]) -> Iterator[str]:
    """Yield the ends of a path. In a repeat's file, Central leaves out the path to the repeat."""
    path = lineage[-1].path
    for start in range(1, len(path)):
        yield from (separator.join(path[start:]) for separator in SEPARATORS)
    yield lineage[-1].item.key


def _labels(lineage: Sequence[Branch]) -> Iterator[str]:
    """Yield a question's label in each language, alone and after those of its groups."""
    item = lineage[-1].item
    for language in ["", *item.titles, *item.prompts]:
        labels = [_label(branch.item, language) or branch.path[-1] for branch in lineage]
        yield from ("/".join(labels[start:]) for start in range(len(labels)))
    if isinstance(item, Field):
        yield from (item.name, item.label)


def _label(item: FormItem, language: str) -> str:
    label = item.prompts.get(language) or item.titles.get(language) or item.prompt or item.title
    return " ".join(label.split())
