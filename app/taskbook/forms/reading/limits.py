"""How large a form and its files may be."""

from taskbook.errors import TooLarge

MEGABYTE = 2**20
MAX_FORM_BYTES = 10 * MEGABYTE
MAX_UNPACKED_BYTES = 100 * MEGABYTE  # Of a workbook.
MAX_SURVEY_ROWS = 5000
MAX_CHOICE_ROWS = 50_000
# With the limit on views in PostgreSQL, 1,600 columns, there is room for retired fields.
MAX_NODES = 1500
MAX_DEPTH = 20  # Of groups and repeats.
MAX_XML_DEPTH = 60

MAX_ATTACHMENT_BYTES = 20 * MEGABYTE
MAX_TOTAL_BYTES = 100 * MEGABYTE
MAX_FILES = 2000


def check_size(size: int, limit: int, what: str) -> None:
    """Refuse more than `limit` bytes. The refusal starts with `what`."""
    if size > limit:
        raise TooLarge(f"{what} larger than {limit // MEGABYTE} MB.")


def check_count(count: int, limit: int, things: str) -> None:
    """Refuse a form with more than `limit` of some things."""
    if count > limit:
        raise TooLarge(f"The form has more than {limit:,} {things}.")
