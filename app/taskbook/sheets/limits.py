"""How large a spreadsheet may be."""

from taskbook.errors import TooLarge

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 20_000_000


def check_shape(rows: int, columns: int) -> None:
    for size, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise TooLarge(
                f"The table has more than {limit:,} {what}. Split it into smaller files."
            )


def check_size(size: int, limit: int = MAX_BYTES, what: str = "The file is") -> None:
    if size > limit:
        raise TooLarge(f"{what} larger than {limit // 2**20} MB. Split it into smaller files.")
