"""Finds the file that a cell names, though its case, its folders or its ending may differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from taskbook.sheets.members import Member, Parts, split

# With those that cannot be decoded, which should be named as such rather than passed over.
PICTURE = re.compile(r".+\.(jpe?g|jfif|png|webp|hei[cf]|avif|gif|bmp|tiff?)", re.IGNORECASE)
# A cell may still have this ending when its picture has been saved as JPEG.
CONVERTED = re.compile(r"\.(hei[cf]|avif|gif|bmp|tiff?)$")
PARTS_COMPARED = 8


class PictureNames:
    """An index of files by each ending of their paths. `home` is the folder of their sheet."""

    def __init__(self, files: Iterable[Member], home: Parts = ()) -> None:
        self._home = home
        self._by_name: defaultdict[str, list[Member]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[Member]] = defaultdict(list)
        for file in files:
            for ending in _endings(file.parts):
                self._by_name[ending].append(file)
                if PICTURE.fullmatch(ending):
                    self._by_stem[ending.rpartition(".")[0]].append(file)
        self._by_path = {file.parts: file for same in self._by_name.values() for file in same}

    def find(self, texts: Collection[str]) -> dict[str, list[Member]]:
        """Return the files that each of a column's different texts may mean.

        A text's folders may be wrong, as on another computer, unless they tell it from another.
        """
        endings = {text: _endings(split(text)) for text in texts}
        uses = Counter(ending for each in set(endings.values()) for ending in each)
        found = {}
        for text, its_endings in endings.items():
            exact = self._by_path.get((*self._home, *split(text)))
            telling = [*its_endings[:1], *(end for end in its_endings[1:] if uses[end] == 1)]
            found[text] = [exact] if exact else next(filter(None, map(self._named, telling)), [])
        return found

    def _named(self, ending: str) -> list[Member]:
        return self._by_name.get(ending) or self._by_stem.get(CONVERTED.sub("", ending), [])


def _endings(parts: Parts) -> tuple[str, ...]:
    """Return a path in lower case, and then without each of its folders in turn.

    >>> _endings(("Leaves", "1.JPG"))
    ('leaves/1.jpg', '1.jpg')
    """
    last = [part.strip().casefold() for part in parts[-PARTS_COMPARED:]]
    return tuple("/".join(last[start:]) for start in range(len(last)))
