"""How large a spreadsheet may be, and a ZIP or folder of pictures."""

from taskbook.errors import TooLarge

MEGABYTE = 2**20
MAX_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_ROWS = 1_000_000
MAX_COLUMNS = 5000
MAX_CELLS = 20_000_000
MAX_GUESSED_LEVELS = 500  # A column with more different texts is not taken for a choice.

MAX_UPLOADED_ZIP_BYTES = 2000 * MEGABYTE
MAX_ARCHIVE_BYTES = 20_000 * MEGABYTE  # Unpacked.
MAX_MEMBERS = 100_000


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for size, limit, things in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise TooLarge(
                f"The table has more than {limit:,} {things}. Split it into smaller files."
            )


def check_size(size: int, limit: int = MAX_BYTES, what: str = "The file is") -> None:
    """Refuse more than `limit` bytes. The refusal starts with `what`."""
    if size > limit:
        raise TooLarge(f"{what} larger than {limit // MEGABYTE:,} MB. Split it into smaller files.")
