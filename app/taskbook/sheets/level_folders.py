"""Makes a table of pictures that have no sheet, but lie in folders named for their levels."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from taskbook.messages import Message
from taskbook.messages.pictures import FoldersReadAsLevels
from taskbook.sheets import writing
from taskbook.sheets.hints import Hints
from taskbook.sheets.members import Member, Parts
from taskbook.sheets.table import SheetColumn, Table
from taskbook.spec import Spec
from taskbook.spec.text import UNSTORABLE, folded, single_spaced

# Folders that divide a collection, and say nothing of what its pictures show.
SPLIT = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)([ _-]?(set|data))?")
NO_LEVEL = re.compile(r"unlabell?ed|unsorted|images|photos|pictures")


@dataclass(frozen=True)
class FolderColumns:
    """What to call the table's columns."""

    photo: str = "photo"
    # The targets that the folders may be for, each with the folded names of the levels that it has.
    targets: Mapping[str, set[str]] = field(default_factory=lambda: {"label": set()})

    @classmethod
    def of(cls, spec: Spec | None, wanted: Sequence[str] = ()) -> Self:
        """Return the names in a book, or for a new one. The user may have `wanted` a target."""
        if spec is None:
            return cls(targets={wanted[0]: set()}) if wanted else cls()
        photos = [*spec.photo_parameters, *(each for each in spec.context if each.names_a_file)]
        levels = {
            target.key: {folded(str(name)) for pair in target.options.items() for name in pair}
            for target in spec.targets
        }
        targets = {wanted[0]: levels.get(wanted[0], set())} if wanted else levels
        return cls(photos[0].key if photos else cls.photo, targets)


def table(pictures: Sequence[Member], columns: FolderColumns, hints: Hints) -> Table:
    """Return a row for each picture, with its path and its level. One in no folder has no level."""
    paths = sorted((picture.parts for picture in pictures), key=_as_people_sort)
    levels = _levels([path[:-1] for path in paths], set[str]().union(*columns.targets.values()))
    found = set(map(folded, filter(None, levels)))
    target = max(columns.targets, key=lambda key: len(columns.targets[key] & found))
    cells = {columns.photo: list(map("/".join, paths))}
    messages: list[Message] = []
    if found:
        cells[target] = levels
        messages.append(FoldersReadAsLevels(target=target, levels=len(found)))
    rows = range(2, len(paths) + 2)
    sheet = io.BytesIO()
    writing.write([list(cells), *zip(*cells.values(), strict=True)], sheet, xlsx=False)
    return Table(
        columns=[
            SheetColumn(name, texts, rows, {text: text for text in texts})
            for name, texts in cells.items()
        ],
        rows=rows,
        separator=",",
        hints=hints,
        messages=messages,
        data=sheet.getvalue(),
    )


def _as_people_sort(path: Parts) -> list[str]:
    """Return a key by which "2.jpg" comes before "10.jpg"."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path]


def _levels(folders: Sequence[Parts], known: set[str]) -> list[str]:
    """Return each picture's level: its first folder below those that only enclose or divide.

    A folder that holds every picture is a level only if it is `known` as one.

    >>> _levels([("all", "train", "rust"), ("all", "test", "mite", "May"), ("all", "test")], set())
    ['rust', 'mite', '']
    >>> _levels([("train",), ("bus",)], set()), _levels([("rust",)], {"rust"})
    (['train', 'bus'], ['rust'])
    """
    for depth in range(max(map(len, folders))):
        names = [path[depth] if depth < len(path) else "" for path in folders]
        different = set(map(folded, set(names)))
        encloses = len(different) == 1
        divides = all(
            SPLIT.fullmatch(name) or NO_LEVEL.fullmatch(name) for name in different - {""}
        )
        if different & known or not (encloses or divides):
            return [_as_level(name, known) for name in names]
    return [""] * len(folders)


def _as_level(name: str, known: set[str]) -> str:
    if NO_LEVEL.fullmatch(folded(name)) and folded(name) not in known:
        return ""
    return single_spaced(UNSTORABLE.sub(" ", name))
