"""Reads a ZIP or a folder as a table, with an album of the pictures that its cells name."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from taskbook.errors import Invalid, printable
from taskbook.sheets import decoding, level_folders, limits, members, table
from taskbook.sheets.album import Album
from taskbook.sheets.decoding import UnknownEncoding
from taskbook.sheets.hints import Hints
from taskbook.sheets.level_folders import FolderColumns
from taskbook.sheets.members import Member, Parts, Unreadable
from taskbook.sheets.picture_names import PICTURE, PictureNames, is_picture
from taskbook.sheets.table import SheetColumn, Table
from taskbook.sheets.workbook import POINTS_TO_A_PARENT

SHEET = re.compile(r".+\.(csv|tsv|xlsx|xls|ods)", re.IGNORECASE)
# Where Central, Kobo and our exports put what came with records.
ATTACHED = re.compile(r"(^|/)(media|attachments|files)/| - audit\.csv$")
# Windows writes the names in a ZIP in the code pages of DOS.
NAME_CODE_PAGES = ("cp437", "cp852", "cp857", "cp737", "cp775", *decoding.CODE_PAGES)
SHEETS_NAMED = 3
TEXTS_JUDGED = 1000


@contextmanager
def open_path(path: Path, hints: Hints, columns: FolderColumns | None = None) -> Iterator[Table]:
    """Give the table of a spreadsheet, ZIP, folder or picture. Its album lasts for the block.

    A spreadsheet's album has the pictures that it names in its own folder, or below that.
    """
    with ExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile())
        try:
            file = None if path.is_dir() else stack.enter_context(path.open("rb"))
            if file is None:
                sheet = _read(members.of_folder(path), spool, hints, columns)
            elif PICTURE.fullmatch(path.name):
                sheet = _read([members.of_file(path, path.name)], spool, hints, columns)
            elif file.seekable() and members.is_archive(file, path.name):
                sheet = _read(members.of_zip(file), spool, hints, columns)
            else:
                sheet = read_sheet(file, hints)
                sheet = _with_album(sheet, _beside(sheet, path.parent), spool)
        except OSError as error:
            raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
        yield sheet


@contextmanager
def open_zip(
    file: IO[bytes], hints: Hints, columns: FolderColumns | None = None
) -> Iterator[Table]:
    """Give the table in a file that `members.is_archive`. Its album lasts as long as the block."""
    with tempfile.TemporaryFile() as spool:
        yield _read(members.of_zip(file), spool, hints, columns)


def read_sheet(file: IO[bytes], hints: Hints) -> Table:
    """Return the table in a spreadsheet. Of one that is too large, no more is read than must be."""
    if file.seekable():
        limits.check_size(file.seek(0, os.SEEK_END))
        file.seek(0)
    return table.read(file.read(limits.MAX_BYTES + 1), hints)


def _read(
    files: Sequence[Member], spool: IO[bytes], hints: Hints, columns: FolderColumns | None
) -> Table:
    sheets = [file for file in files if SHEET.fullmatch(file.parts[-1])]
    sheets, parts = _main_and_parts(sheets)
    if len(sheets) > 1:
        named = ", ".join(f'"{printable(sheet.path)}"' for sheet in sheets[:SHEETS_NAMED])
        raise Invalid(f"There are {len(sheets):,} sheets, such as {named}. Keep only one.")
    if not sheets:
        return _of_folders(files, spool, hints, columns or FolderColumns())
    [file] = sheets
    sheet = table.read(_bytes_of(file), hints)
    limits.check_size(sum(part.size for part in parts), what="The sheets of the repeats are")
    repeats = [table.read_part(_bytes_of(part), part.parts[-1], hints) for part in parts]
    code_page = _code_page_of_names(files, sheet)
    home = _spelt(file, code_page).parts[:-1]
    others = [_spelt(other, code_page) for other in files if other is not file]
    sheet = replace(sheet, parts=[*sheet.parts, *repeats], files=others)
    return _with_album(sheet, others, spool, home)


def _main_and_parts(sheets: list[Member]) -> tuple[list[Member], list[Member]]:
    """Set the sheets of repeats apart, and pass over those that were attached to records."""
    if len(sheets) < 2:
        return sheets, []
    own = [sheet for sheet in sheets if not ATTACHED.search(sheet.path)] or sheets
    parts = [sheet for sheet in own if _points_to_a_parent(sheet)]
    return [sheet for sheet in own if sheet not in parts] or own, parts


def _points_to_a_parent(sheet: Member) -> bool:
    with suppress(Unreadable):
        header = sheet.read(limits.MEGABYTE).partition(b"\n")[0].decode(errors="replace")
        return not POINTS_TO_A_PARENT.isdisjoint(re.findall(r"\w+", header))
    return False


def _bytes_of(sheet: Member) -> bytes:
    limits.check_size(sheet.size, what=f'"{printable(sheet.path)}" is')
    try:
        return sheet.read()
    except Unreadable:
        raise Invalid(f'"{printable(sheet.path)}" is damaged, or may not be read.') from None


def _of_folders(
    files: Sequence[Member], spool: IO[bytes], hints: Hints, columns: FolderColumns
) -> Table:
    pictures = list(filter(is_picture, files))
    if not pictures:
        raise Invalid("There is no sheet (CSV, TSV, XLSX, XLS or ODS) and no picture in it.")
    raw_paths = b"\n".join(file.raw_path for file in pictures if file.raw_path)
    try:
        # Not by the book's usual code page: that of a sheet is seldom that of a ZIP.
        code_page = decoding.decode(raw_paths, Hints(encoding=hints.encoding)).encoding
    except UnknownEncoding as question:
        raise UnknownEncoding("The pictures' names are not Unicode.", question.samples) from None
    pictures = [_spelt(file, code_page) for file in pictures]
    album = Album(pictures, spool)
    album.columns = [columns.photo]
    return replace(level_folders.table(pictures, columns, hints), album=album)


def _spelt(file: Member, code_page: str | None) -> Member:
    """Return a member with its path read in a code page, unless that is Unicode."""
    if file.raw_path is None or code_page is None:
        return file
    return replace(file, parts=members.split(file.raw_path.decode(code_page, "replace")))


def _code_page_of_names(files: Sequence[Member], sheet: Table) -> str | None:
    """Return the code page in which most of the names that are not Unicode are the sheet's."""
    in_doubt = [file for file in files if file.raw_path][:TEXTS_JUDGED]
    if not in_doubt:
        return None
    written = {
        word
        for column in sheet.columns
        for text in column.other_texts.values()
        if not text.isascii()
        for word in _words(members.split(text))
    }

    def count_named(code_page: str) -> int:
        return sum(len(_words(_spelt(file, code_page).parts) & written) for file in in_doubt)

    return max(NAME_CODE_PAGES, key=count_named)


def _words(parts: Parts) -> set[str]:
    return {part.casefold().partition(".")[0] for part in parts}


def _beside(sheet: Table, folder: Path) -> list[Member]:
    """Return the pictures that a sheet names, of those in its folder. It can reach no other."""
    folder = folder.resolve()
    files = {}
    for column in filter(_has_endings, sheet.columns):
        for text in filter(PICTURE.fullmatch, column.other_texts.values()):
            # A cell may be too long for a path, or lead into a loop of links.
            with suppress(OSError, RuntimeError, ValueError):
                path = (folder / text.replace("\\", "/")).resolve()
                if path.is_relative_to(folder) and path.is_file():
                    files[members.split(text)] = members.of_file(path, text)
    return list(files.values())


def _with_album(sheet: Table, files: Sequence[Member], spool: IO[bytes], home: Parts = ()) -> Table:
    album = Album(files, spool, home)
    if not album.pictures:
        return sheet
    album.columns = _photo_columns(sheet, album.names)
    return replace(sheet, album=album)


def _photo_columns(sheet: Table, names: PictureNames) -> list[str]:
    """Return the columns that name the pictures.

    Names with no ending, such as 1, 2 and 3, can match by chance. So they count only if no column
    has endings, and then only in the column that names the most.
    """
    named: dict[str, set[Member]] = {}
    for column in filter(_has_endings, sheet.columns):
        files = _files_named(column, names)
        # A survey tool writes each picture's name, and then its address.
        if files and files not in named.values():
            named[column.name] = files
    if named:
        return list(named)
    counts = {
        column.name: count
        for column in sheet.columns
        if 2 * (count := len(_files_named(column, names))) >= len(_texts_of(column)) and count
    }
    return [max(counts, key=counts.__getitem__)] if counts else []


def _texts_of(column: SheetColumn) -> list[str]:
    return [text for text in column.distinct.values() if text]


def _has_endings(column: SheetColumn) -> bool:
    """Return True if at least half of a column's texts are pictures' names."""
    texts = _texts_of(column)[:TEXTS_JUDGED]
    return 2 * sum(map(bool, map(PICTURE.fullmatch, texts))) >= len(texts) > 0


def _files_named(column: SheetColumn, names: PictureNames) -> set[Member]:
    return {files[0] for files in names.find(_texts_of(column)).values() if files}
