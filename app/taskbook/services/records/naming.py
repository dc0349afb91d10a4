"""The few words by which a person knows a record."""

from itertools import islice

from taskbook.services.books.list_titles import NO_TITLES, ListTitles
from taskbook.spec import Spec, Values
from taskbook.tables import Record

VALUES_NAMED = 3


def name_of(spec: Spec, record: Record, values: Values, titles: ListTitles = NO_TITLES) -> str:
    """Return the record's reference, or else its subject and first values, or else its time."""
    if record.reference:
        return record.reference
    return describe(spec, record, values, titles)


def describe(spec: Spec, record: Record, values: Values, titles: ListTitles = NO_TITLES) -> str:
    """Return the record's subject and first values, or else its time."""
    names = (spec.subject_field, spec.reference_field)
    first_values = (
        f"{field.name} {titles.able_to_show(field, values[key]).show_in_table(values[key])}"
        for key, field in spec.entered.items()
        if key in values and field.fits_the_table and field.is_answered and field not in names
    )
    parts = filter(None, [record.subject, *islice(first_values, VALUES_NAMED)])
    return ", ".join(parts) or f"entered {record.entered_at:%d %b %Y, %H:%M} UTC"
