"""The templates' filters, which put numbers, values and times into words."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import segno
from babel import Locale
from babel.dates import format_timedelta
from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from taskbook import clock
from taskbook.errors import printable
from taskbook.messages import base as base_messages
from taskbook.methods.rounding import rounded_interval
from taskbook.services.books.list_titles import ListTitles
from taskbook.services.records.queries import OF_A_FIELD
from taskbook.spec import Field
from taskbook.spec.numbers import plain
from taskbook.web import wording

UNKNOWN = "–"
MOST_LEVELS_OFFERED = 200
# A smaller number is rounding noise, and is shown as 0.
NEGLIGIBLE = 1e-9
SMALLEST_SCALE = 1e-6
# Well within what a `timedelta` can hold.
LONGEST_SECONDS = 1e13
MEAN_MONTH = timedelta(days=365.25 / 12)

BY_NAME: dict[str, Callable[..., Any]] = {"plain": plain}
Filter = TypeVar("Filter", bound=Callable[..., Any])


def _filter(function: Filter) -> Filter:
    """Let templates use the function as a filter, by its own name."""
    BY_NAME[function.__name__] = function
    return function


_filter(wording.with_boxes)


@_filter
def rounded(number: float | None, digits: int = 3) -> str:
    """Return the number with this many significant digits, but all of its whole part.

    >>> rounded(12345.678), rounded(0.012345), rounded(None)
    ('12,346', '0.0123', '–')
    """
    if number is None:
        return UNKNOWN
    if abs(number) < NEGLIGIBLE:
        return "0"
    return f"{number:,.{_decimals(abs(number), digits)}f}"


def _decimals(size: float, digits: int) -> int:
    """Return how many decimals give a number of this size so many significant digits."""
    return max(0, digits - 1 - math.floor(math.log10(size)))


class ShownInterval(NamedTuple):
    value: str
    low: str
    high: str


@_filter
def between(value: float, low: float, high: float, edges: Sequence[float] = ()) -> ShownInterval:
    """Return a value and its interval's ends, with the digits that `rounded_interval` keeps.

    >>> between(1172.04, 1169.96, 1175.31)
    ShownInterval(value='1,172', low='1,170', high='1,175')
    """
    numbers = rounded_interval(value, low, high, edges)
    return ShownInterval(*(f"{number:,f}" for number in numbers))


@_filter
def signed(number: float, scale: float) -> str:
    """Return the number with its sign, rounded as one of the size `scale` would be.

    >>> signed(-1.234, 20), signed(1e-8, 20)
    ('−1.2', '0.0')
    """
    decimals = _decimals(max(scale, SMALLEST_SCALE), digits=3)
    size = f"{abs(number):,.{decimals}f}"
    if round(number, decimals) == 0:
        return size
    return f"+{size}" if number > 0 else f"−{size}"


@_filter
def over_numbers(heading: str) -> str:
    """Return a heading marked, for `ui.table`, as being over a column of numbers."""
    return f"#{heading}"


@_filter
def pairs(items: Iterable[Any], value: str, text: str) -> list[tuple[Any, Any]]:
    """Return the options of a list of choices, from two attributes of each item."""
    return list(map(attrgetter(value, text), items))


@_filter
def column_options(fields: Iterable[Field]) -> list[tuple[str, str]]:
    """Return options whose values name the fields' columns."""
    return [(OF_A_FIELD + field.key, field.name) for field in fields]


@_filter
def described_options(fields: Iterable[Field]) -> list[tuple[str, str]]:
    """Return an option for each field, which says what it takes."""
    return [(field.key, f"{field.name} ({printable(field.describe(), 40)})") for field in fields]


@_filter
def filter_hints(fields: Iterable[Field]) -> dict[str, dict[str, Any]]:
    """Return, by key, what a filter's box offers for each field."""
    return {
        field.key: {
            "levels": list(field.level_titles.values())[:MOST_LEVELS_OFFERED],
            "placeholder": field.control.placeholder if field.is_filtered_by_start else "",
        }
        for field in fields
    }


@_filter
def twice(value: str) -> tuple[str, str]:
    """Return an option whose text is its value."""
    return value, value


@_filter
def as_typed(value: Any, field: Field) -> str:
    """Return the text that `field.parse` reads as this value."""
    return "" if value is None else field.as_typed(value)


@_filter
@pass_context
def in_words(context: Context, value: Any, field: Field) -> str:
    """Return a stored value in words. A code from a long list is given its name."""
    return _able_to_show(context, field, value).show(value)


@_filter
@pass_context
def in_cell(context: Context, value: Any, field: Field) -> str:
    """Like `in_words`, as a table shows it: short, and without its unit."""
    return "" if value is None else _able_to_show(context, field, value).show_in_table(value)


def _able_to_show(context: Context, field: Field, value: Any) -> Field:
    titles: ListTitles = context["page"].list_titles
    return titles.able_to_show(field, value)


@_filter
def counted(number: int, noun: str = "") -> str:
    """Return the number with its noun, in the plural unless it is 1.

    >>> counted(1200, "record"), counted(1, "record")
    ('1,200 records', '1 record')
    """
    return base_messages.counted(number, noun) if noun else f"{number:,}"


@_filter
def roughly(number: int, noun: str = "") -> str:
    """Like `counted`, for an estimate, of which two digits are all that is known.

    >>> roughly(46_623, "record"), roughly(87)
    ('47,000 records', '87')
    """
    return counted(int(float(f"{number:.2g}")), noun)


@_filter
def share(part: float | None) -> str:
    """Return a report's rate, to a tenth of a per cent, or finer if it would seem none or all.

    >>> share(0.1234), share(0.00004), share(1)
    ('12.3%', '<0.1%', '100%')
    """
    if part is None:
        return UNKNOWN
    if 0 < part < 0.0005 or 0.9995 <= part < 1:
        return "<0.1%" if part < 0.5 else ">99.9%"
    return f"{100 * part:.1f}".removesuffix(".0") + "%"


@_filter
def percent(share: float | None) -> str:
    """Return a share as a whole percentage, which is never rounded to a certainty.

    >>> percent(0.9991), percent(0.5), percent(1)
    ('>99%', '50%', '100%')
    """
    if share is None:
        return UNKNOWN
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share <= 0.005:
        return "<1%"
    return f"{share:.0%}"


@_filter
def duration(seconds: float | None) -> str:
    """Return a length of time in one unit, such as "3 days"."""
    if seconds is None:
        return UNKNOWN
    length = timedelta(seconds=min(abs(seconds), LONGEST_SECONDS))
    # Babel's month has 30 days, which would make 19 months 20.
    if 2 <= (months := length / MEAN_MONTH) < 24:
        return counted(round(months), "month")
    return format_timedelta(length, threshold=2, locale="en")


@_filter
def until(time: datetime) -> str:
    """Return how long there is to wait, which is at least a second."""
    return duration(max((time - clock.now()).total_seconds(), 1))


@_filter
def ago(time: datetime | None) -> str:
    """Return how long ago it was, such as "3 days ago"."""
    if time is None:
        return "never"
    seconds = (clock.now() - time).total_seconds()
    return "just now" if seconds < 60 else f"{duration(seconds)} ago"


@_filter
def moment(time: datetime | None) -> Markup:
    """Return a time as a tag, which the browser rewrites in the book's zone, or else its own."""
    if time is None:
        return Markup(UNKNOWN)
    tag = Markup('<time datetime="{}">{:%d %b %Y, %H:%M} UTC</time>')
    return tag.format(time.isoformat(timespec="seconds"), time)


@_filter
def day(time: datetime) -> Markup:
    """Like `moment`, without the time of day."""
    tag = Markup('<time datetime="{}" data-day>{:%d %b %Y}</time>')
    return tag.format(time.isoformat(timespec="seconds"), time)


@_filter
def language_name(code: str) -> str:
    """Return a language's name in English, and its code."""
    name = Locale("en").languages.get(code.split("-")[0])
    return f"{name} ({code})" if name else code


@_filter
def in_fours(code: str) -> str:
    """Return an enrolment code with hyphens, to be read out or typed."""
    return "-".join(code[start : start + 4] for start in range(0, len(code), 4))


@_filter
def qr_code(text: str) -> str:
    """Return the text as a QR code, for the `src` of an image."""
    # Left to itself, segno makes short text a Micro QR code, which phones do not read.
    code = segno.make_qr(text, error="m", encoding="utf-8")
    return code.svg_data_uri(scale=6, light="#fff")
