"""The type that each kind of field has in an XLSForm, and the limits that go with it."""

from taskbook.forms.writing.naming import number
from taskbook.forms.writing.wording import Row
from taskbook.spec import Field, jpegs
from taskbook.spec.fields.date import Date
from taskbook.spec.fields.file import File
from taskbook.spec.fields.note import Note
from taskbook.spec.fields.number import Number
from taskbook.spec.fields.route import Route
from taskbook.spec.numbers import LARGEST

LARGEST_INTEGER = 999_999_999  # Collect takes nine digits.
AUTOMATIC = {
    "start": "start",
    "end": "end",
    "today": "today",
    "device": "deviceid",
    "user": "username",
    "place": "start-geopoint",
}
BY_KIND = {"notice": "note", "photo": "image", "point": "geopoint", "time": "time"}
# How XML types a value that has no control, where that is not as a text.
XML_TYPES = {"integer": "int"} | {
    name: name
    for name in ("decimal", "date", "dateTime", "time", "geopoint", "geotrace", "geoshape")
}


def type_of(field: Field) -> str:
    """Return the type of a question that offers no levels."""
    match field:
        case Number():
            return "integer" if field.whole and _fits_an_integer(field) else "decimal"
        case Note() if "barcode" in field.appearance.split():
            return "barcode"
        case Date():
            return "dateTime" if field.with_time else "date"
        case Route():
            return "geoshape" if field.closed else "geotrace"
        case File():
            return "file" if field.media == "any" else field.media
    return BY_KIND.get(field.type, "text")


def control_of(field: Field) -> Row:
    """Return the cells that say how such a question is asked."""
    cells = {"type": type_of(field)}
    if cells["type"] == "image":
        cells["parameters"] = f"max-pixels={jpegs.LONGEST_SIDE}"
    if isinstance(field, Note) and not field.one_line:
        cells["appearance"] = "multiline"
    return cells


def limits_of(field: Field) -> tuple[list[str], str]:
    """Return the conditions that a number must meet, and its range as any language can read it."""
    if not isinstance(field, Number):
        return [], ""
    low = number(field.min) if field.has_min else ""
    high = number(field.max) if field.has_max else ""
    conditions = [f". {sign} {limit}" for sign, limit in ((">=", low), ("<=", high)) if limit]
    if field.whole and not _fits_an_integer(field):
        conditions.append(". = int(.)")
    if low and high:
        return conditions, f"{low} … {high}"
    return conditions, f"≥ {low}" if low else high and f"≤ {high}"


def _fits_an_integer(field: Number) -> bool:
    return not any(LARGEST_INTEGER < abs(limit) < LARGEST for limit in (field.min, field.max))
