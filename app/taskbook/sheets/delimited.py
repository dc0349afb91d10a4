"""CSV and its relatives as rows of cells."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import charset_normalizer

from taskbook.errors import Invalid
from taskbook.sheets import limits

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1251", "cp1252"]
# Where several fit equally, a comma is the likeliest to be there for another reason.
SEPARATORS = "\t;|,"


def read(data: bytes) -> tuple[list[list[str]], str]:
    """Return the rows and the separator."""
    readings = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=100)
    # Valid UTF-8 is never an accident, however odd a table of signs and digits looks as prose.
    decoded = min(readings, key=lambda one: one.encoding != "utf_8" or b"\0" in data, default=None)
    text = str(decoded) if decoded else "\0"
    if "\0" in text:
        raise Invalid("This is not a CSV, TSV, XLSX, XLS or ODS file. Save it as one of those.")
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text[:200_000], candidate))

    rows: list[list[str]] = []
    widest = 0
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for row in reader:
            rows.append(row)
            if len(row) > widest or not len(rows) % 1000:
                widest = max(widest, len(row))
                limits.check_shape(len(rows) - 1, widest)
    except csv.Error as error:
        raise Invalid(
            f"Row {len(rows) + 1} cannot be read ({error}). Look for a stray quotation mark."
        ) from None
    return rows, separator


def _fit(start: str, separator: str) -> int:
    """Count the rows that this separator splits into the commonest number of cells."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        reader = csv.reader(
            io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True
        )
        rows = list(islice(reader, 200))
        # Without a row of words it has only cut numbers at their decimal commas.
        if any(len(row) > 1 and any(char.isalpha() for char in "".join(row)) for row in rows):
            widths.update(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0)
