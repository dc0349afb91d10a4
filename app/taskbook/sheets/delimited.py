"""Splits the text of CSV and its relatives into rows of cells."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from taskbook.errors import Invalid
from taskbook.sheets import limits

# The first wins a tie, as a comma is the likeliest to be there for another reason.
SEPARATORS = "\t;|,"
# Excel lets a first line name the separator.
SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;]*(?=[\r\n])')
# Some programs save a web page under the name of a workbook.
OTHER_DOCUMENT = re.compile(r"\s*(<(!doctype|html|\?xml|table)\b|%PDF-)", re.IGNORECASE)
DOS_END_OF_FILE = "\x1a"
SAMPLE_CHARACTERS = 200_000
SAMPLE_ROWS = 200
ROWS_BETWEEN_SIZE_CHECKS = 100
PART_CHARACTERS = 1_000_000
LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Delimited:
    rows: list[list[str]]
    separator: str
    names_separator: bool  # If so, the first row stands for that line, and is empty.


def read(text: str) -> Delimited:
    """Return the rows of a text, split by the separator that it names or that fits it best."""
    if OTHER_DOCUMENT.match(text):
        raise Invalid(
            "This is a web page, XML or PDF, not a CSV, TSV, XLSX, XLS or ODS file. "
            "Open it in a spreadsheet, and save it as one of those."
        )
    text = text.removesuffix(DOS_END_OF_FILE)
    if named := SEPARATOR_LINE.match(text):
        return Delimited(_rows(text[named.end() :], named[1]), named[1], names_separator=True)
    sample = text[:SAMPLE_CHARACTERS]
    separator = max(SEPARATORS, key=lambda candidate: _rows_split_alike(sample, candidate))
    return Delimited(_rows(text, separator), separator, names_separator=False)


def _parts(text: str) -> Iterator[str]:
    """Cut a text between lines, as a StringIO of it all would take four bytes for each letter."""
    start = 0
    while line_end := LINE_END.search(text, start + PART_CHARACTERS):
        yield text[start : line_end.end()]
        start = line_end.end()
    yield text[start:]


def _split(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = chain.from_iterable(io.StringIO(part, newline="") for part in _parts(text))
    # Spaces are the user's own, unless they would hide a cell's opening quotation mark.
    skip_spaces = separator == " " or (
        '"' in text and re.search(rf' "(?<=[\n {re.escape(separator)}] ")', text) is not None
    )
    return csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces, strict=strict)


def _rows_split_alike(sample: str, separator: str) -> int:
    """Count the rows that this separator splits into the commonest number of cells."""
    try:
        rows = islice(_split(sample, separator, strict=False), SAMPLE_ROWS)
        split_rows = [row for row in rows if len(row) > 1]
    except csv.Error:
        return 0
    # If it leaves the words whole, it has only cut one column's numbers at their decimal commas.
    splits_words = any(char.isalpha() for row in split_rows for char in "".join(row))
    if not splits_words and any(map(str.isalpha, sample)) and separator == ",":
        return 0
    return max(Counter(map(len, split_rows)).values(), default=0)


def _rows(text: str, separator: str) -> list[list[str]]:
    """Split the whole text. One that may be too large is first measured, and no row of it kept."""
    lines = max(text.count("\n"), text.count("\r"))
    if lines > limits.MAX_ROWS or lines + text.count(separator) > limits.MAX_CELLS:
        deque(_checked_batches(text, separator), maxlen=0)
    return list(chain.from_iterable(_checked_batches(text, separator)))


def _checked_batches(text: str, separator: str) -> Iterator[list[list[str]]]:
    """Yield the rows some at a time, and stop as soon as the table proves too large."""
    rows_before = widest = 0
    batch: list[list[str]] = []
    reader = _split(text, separator, strict=True)
    try:
        for first in reader:
            batch.append(first)
            batch.extend(islice(reader, ROWS_BETWEEN_SIZE_CHECKS))
            widest = max(widest, *map(len, batch))
            rows_before += len(batch)
            limits.check_shape(rows_before - 1, widest)
            yield batch
            batch = []
    except csv.Error as error:
        cause = "has a quotation mark that is never closed, or text right after a closing one"
        if "field limit" in str(error):
            cause = (
                f"has a cell of over {csv.field_size_limit():,} characters, "
                "or a quotation mark that is never closed"
            )
        row = rows_before + len(batch) + 1
        raise Invalid(f"Row {row} {cause}. Correct that row.") from None
