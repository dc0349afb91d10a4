"""What an import says of the pictures that its cells name."""

from collections.abc import Sequence

from taskbook.messages.base import Message, counted

FAULTS_NAMED = 200


class FoldersReadAsLevels(Message):
    code = "folders_read_as_levels"

    target: str
    levels: int

    def __str__(self) -> str:
        return (
            f"There is no sheet, so each picture is a row, and its folder gives its "
            f'"{self.target}" ({counted(self.levels, "level")}).'
        )


class PictureNotRead(Message):
    code = "picture_not_read"
    wording = 'Row {row} is imported without the picture "{name}". {cause}'

    row: int
    name: str
    fault: str  # Its code.
    cause: str


class RowLacksItsPicture(PictureNotRead):
    code = "row_lacks_its_picture"
    wording = 'Row {row} is left out, as all that it has is the picture "{name}". {cause}'


class RowNamesNoPicture(Message):
    code = "row_names_no_picture"
    wording = "Row {row} is left out, as it names no picture and has no other input."

    row: int


class MorePicturesNotRead(Message):
    code = "more_pictures_not_read"
    wording = "More pictures are missing or cannot be read: {count:,}."

    count: int


def first_of(faults: Sequence[Message]) -> list[Message]:
    """Return as many messages about single pictures as can be listed, and a count of the rest."""
    more = len(faults) - FAULTS_NAMED
    return [*faults[:FAULTS_NAMED], MorePicturesNotRead(count=more)] if more > 0 else list(faults)


class PicturesNotNamed(Message):
    code = "pictures_not_named"

    names: list[str]  # The first few.
    count: int

    def __str__(self) -> str:
        names = ", ".join(f'"{name}"' for name in self.names)
        more = ", …" if self.count > len(self.names) else ""
        return (
            f"Not imported, as no row names them: {counted(self.count, 'picture')} ({names}{more})."
        )


class PicturesRepeated(Message):
    code = "pictures_repeated"

    rows: tuple[int, int]  # The first such pair.
    count: int

    def __str__(self) -> str:
        return (
            f"The picture of an earlier row is there again in {counted(self.count, 'row')}: "
            f"row {self.rows[1]} has that of row {self.rows[0]}. Each row is a record of its own."
        )


class NamesUsedBefore(Message):
    code = "picture_names_used_before"

    count: int

    def __str__(self) -> str:
        return (
            f"Added as new: {counted(self.count, 'picture')} with the name of another in the book. "
            "To replace those instead, import the file as a copy (--as copy)."
        )


class PhotosOnlyShown(Message):
    code = "photos_only_shown"
    wording = (
        'The model does not read "{key}". To have it learn from these photos, '
        "make it a parameter under Settings, Design."
    )

    key: str
