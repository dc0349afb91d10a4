"""Finds the file that a cell names, though its case, its folders or its ending may differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from taskbook.sheets.members import Member, Parts, Unreadable, split
from taskbook.spec import jpegs
from taskbook.spec.text import folded

# With those that cannot be decoded, which should be named as such rather than passed over.
PICTURE = re.compile(r".+\.(jpe?g|jfif|png|webp|hei[cf]|avif|gif|bmp|tiff?|dng)", re.IGNORECASE)
# A cell may still have this ending when its picture has been saved as JPEG.
CONVERTED = re.compile(r"\.(hei[cf]|avif|gif|bmp|tiff?|dng)$")
ENDING = re.compile(r"\.[A-Za-z]\w{0,4}$")
PARTS_COMPARED = 8


def is_picture(file: Member) -> bool:
    """Return True if a file's ending is a picture's or, where it has none, its first bytes are."""
    name = file.parts[-1]
    if ENDING.search(name):
        return PICTURE.fullmatch(name) is not None
    try:
        return jpegs.is_known_start(file.read(jpegs.START_BYTES))
    except Unreadable:
        return False


class PictureNames:
    """An index of files by each tail of their paths. `home` is the folder of their sheet."""

    def __init__(self, files: Iterable[Member], home: Parts = ()) -> None:
        self._home = home
        self._by_name: defaultdict[str, list[Member]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[Member]] = defaultdict(list)
        for file in files:
            for tail in _tails(file.parts):
                self._by_name[tail].append(file)
                if PICTURE.fullmatch(tail):
                    self._by_stem[tail.rpartition(".")[0]].append(file)
        self._by_path = {file.parts: file for same in self._by_name.values() for file in same}

    def find(self, texts: Collection[str]) -> dict[str, list[Member]]:
        """Return the files that each of a column's different texts may mean.

        A text's folders may be wrong, as on another computer, unless they tell it from another.
        """
        tails = {text: _tails(split(text)) for text in texts}
        uses = Counter(tail for each in set(tails.values()) for tail in each)
        found = {}
        for text, its_tails in tails.items():
            exact = self._by_path.get((*self._home, *split(text)))
            telling = [*its_tails[:1], *(tail for tail in its_tails[1:] if uses[tail] == 1)]
            found[text] = [exact] if exact else next(filter(None, map(self._named, telling)), [])
        return found

    def _named(self, tail: str) -> list[Member]:
        return self._by_name.get(tail) or self._by_stem.get(CONVERTED.sub("", tail), [])


def _tails(parts: Parts) -> tuple[str, ...]:
    """Return a path in lower case, and then without each of its folders in turn.

    >>> _tails(("Leaves", "1.JPG"))
    ('leaves/1.jpg', '1.jpg')
    """
    last = [folded(part) for part in parts[-PARTS_COMPARED:]]
    return tuple("/".join(last[start:]) for start in range(len(last)))
