"""Checking a form's answers. Nothing is refused: what fails becomes a cause to flag the record."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Problem, printable
from taskbook.forms import submissions
from taskbook.forms.submissions import Answers, Submission
from taskbook.services.books import books, form_files
from taskbook.services.records import flags
from taskbook.services.records.flags import Cause
from taskbook.services.records.receipts import Checked
from taskbook.spec import Spec, Values
from taskbook.spec.values import value_of
from taskbook.tables import Book, StoredXForm

# Stands for a photo that has not come, so that its question counts as answered.
AWAITED = "0" * 64


class Filled(NamedTuple):
    """A submission's answers, as one version of the book reads them."""

    version: int
    spec: Spec
    answers: Answers


def read(tx: Session, book: Book, submission: Submission, form: StoredXForm) -> Filled:
    """Return a submission's answers under the version that this form is of."""
    spec = books.spec_at(tx, book, form.version) or book.spec
    return Filled(form.version, spec, submissions.read(submission, spec, form.xml))


def check(
    tx: Session, book: Book, filled: Filled, digests: Mapping[str, str]
) -> tuple[Checked, list[Cause]]:
    """Return the answers as they are stored, and the checks that they fail.

    `digests` are of the photos that have come, by their files' names. Any other is left a gap.
    For a recording, they may give the name under which it is kept.
    """
    spec = filled.spec
    sent = deepcopy(filled.answers.values)
    for field, holder in spec.places(sent):
        if field.names_a_file:
            holder[field.key] = digests.get(holder[field.key]) or AWAITED
        elif field.is_a_download:
            holder[field.key] = digests.get(holder[field.key]) or holder[field.key]
    lists = form_files.lists_of(tx, book, spec)
    values, problems = spec.read_leniently(sent, lists)
    if unasked := filled.answers.unasked:  # Such as the sum of a repeat, added as an input.
        calculated = spec.with_calculated(values, lists)
        values |= {key: calculated[key] for key in sorted(unasked) if key in calculated}
    kept = flags.count_values(spec, values)
    left_out = flags.count_values(spec, sent) - kept
    causes = [
        Cause(problem, kept[problem.key] if problem.key in left_out else None)
        for problem in problems
        # It is a constraint on the file's name, which is not kept.
        if not (problem.code == "constraint" and spec.all_fields[problem.key].names_a_file)
    ]
    unexplained = left_out.keys() - {problem.key for problem in problems}
    causes += [
        Cause(Problem(field.key, "not_stored", _not_stored(holder[field.key])), kept[field.key])
        for field, holder in spec.places(sent)
        if field.key in unexplained and not field.is_answered
    ]
    causes += [Cause(stray, kept[stray.key]) for stray in filled.answers.strays]
    for field, holder in list(spec.places(values)):
        if field.names_a_file and holder[field.key] == AWAITED:
            del holder[field.key]
    checked = Checked(
        version=filled.version,
        values=values,
        photos={},
        subject=value_of(spec.subject_field, values),
        reference=value_of(spec.reference_field, values),
        observed_at=clock.instant_of(value_of(spec.date_field, values)),
        digests_as_sent={},
        unreadable=[],
    )
    return checked, causes


def brought_by_edit(
    spec: Spec,
    before: tuple[Values, Sequence[Cause]],
    after: tuple[Values, Sequence[Cause]],
    stored: Values,
) -> list[Cause]:
    """Return the causes to flag a record that has the `stored` values once an edit is merged.

    What an admin has accepted or mended is not raised again. Nor is an answer that only waits in
    a conflict, which is checked if it is chosen.
    """
    old_values, old_causes = before
    values, causes = after

    def is_new(cause: Cause) -> bool:
        is_known = cause in old_causes
        return not is_known or flags.is_answered_anew(spec, cause.problem, old_values, values)

    def is_taken(cause: Cause) -> bool:
        key = spec.outermost.get(cause.problem.key, cause.problem.key)
        return cause.values_left is not None or stored.get(key) == values.get(key)

    return [cause for cause in causes if is_new(cause) and is_taken(cause)]


def _not_stored(value: object) -> str:
    return f'The form filled in "{printable(str(value))}", which this field cannot hold.'
