"""Finds the field that says when a case was observed."""

import re
from typing import TYPE_CHECKING

from taskbook.spec import logic_check
from taskbook.spec.fields.base import Field
from taskbook.spec.fields.date import Date

if TYPE_CHECKING:
    from taskbook.spec.book import Spec

BIRTH = re.compile(r"birth|born|naiss|nacim|nascim|(?<![a-z])dob(?![a-z])", re.IGNORECASE)


def find(spec: "Spec") -> Field | None:
    """Return the first date, unless the form tells of a likelier one.

    A date that starts as today's is that of the visit, and so is the device's own. A form from
    ODK often asks first for a date of birth, which is none of these. Nor is a date from which
    days are counted, such as that of sowing.
    """
    dates = [field for field in spec.entered.values() if isinstance(field, Date)]
    asked = [field for field in dates if field.is_answered]
    origins = logic_check.subtracted(spec)
    if spec.groups or any(field.automatic for field in spec.context):
        asked = [field for field in asked if not BIRTH.search(f"{field.key} {field.title}")]
    likeliest_first = [
        *(field for field in asked if field.default in ("today()", "now()")),
        *(field for field in dates if field.automatic in ("start", "today")),
        *(field for field in asked if field.key not in origins),
    ]
    return next(iter(likeliest_first), None)
