"""Finds a submission's photos in Kobo's download, which gives each submission a folder."""

import re
from collections import defaultdict

from taskbook.sheets.odk import submissions
from taskbook.sheets.table import Table
from taskbook.spec.text import folded

# Kobo drops these from the name of a file that it stores, though not from the answer.
DROPPED = re.compile(r"[^-\w.]")


class Media:
    """The pictures that came with an export. Phones reuse names, so only a folder tells whose."""

    def __init__(self, table: Table) -> None:
        self._ids = submissions.every_id(table)
        known = {text for ids in self._ids for text in ids}
        self._by_folder: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for *folders, name in (file.parts for file in table.album.pictures) if table.album else ():
            if folders and folders[-1] in known:
                self._by_folder[folders[-1]][as_stored(name)] = name

    def path_of(self, position: int, name: str) -> str:
        """Return what names the photo of the row at a position, among all that came."""
        if not self._by_folder:
            return name
        ids = self._ids[position]
        for folder in ids:
            if stored := self._by_folder.get(folder, {}).get(as_stored(name)):
                return f"{folder}/{stored}"
        # With its folder, it is not taken for another submission's photo of that name.
        return f"{ids[0]}/{name}" if ids else name


def as_stored(name: str) -> str:
    """Return a file's name as Kobo stores it, in lower case.

    >>> as_stored("My leaf (2)-10_5_3.jpg")
    'my_leaf_2-10_5_3.jpg'
    """
    return DROPPED.sub("", folded(name).replace(" ", "_"))
