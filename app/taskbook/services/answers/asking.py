"""Asking the serving model about one case, through the API or on the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, incidental
from taskbook.errors import printable
from taskbook.model.answer import Answer
from taskbook.services.answers import held_photos, log, media, photo_cases, similar
from taskbook.services.answers.log import AnsweredCase
from taskbook.services.books import form_files
from taskbook.services.books.access import Right, Visit
from taskbook.services.labels import queue
from taskbook.services.records.listing import ListedRecord
from taskbook.services.runs import serving
from taskbook.services.runs.serving import Served
from taskbook.spec import Spec
from taskbook.spec.calculating import missing_inputs
from taskbook.spec.fields.families import TextField
from taskbook.spec.text import single_spaced
from taskbook.spec.values import parse_typed, value_of
from taskbook.tables import Book


@dataclass(frozen=True)
class AskingForm:
    """What the page needs to ask for a case, and to show an answer."""

    served: Served
    media_types: dict[str, str]
    has_experts: bool

    @property
    def spec(self) -> Spec:
        """The version of the book that the model was trained under."""
        return self.served.bundle.spec


@dataclass(frozen=True)
class AnswerWithCases:
    case: Mapping[str, Any]  # Without the values that do not apply.
    answer: Answer
    # These are empty for someone who may not read records.
    similar: list[ListedRecord]
    similar_photos: dict[str, list[ListedRecord]]  # By the key of the photo's field.


def ask(db: Database, visit: Visit, values: Mapping[str, Any], reference: str | None) -> Answer:
    """Answer a case, and log the answer under the reference of its record, if it has one."""
    book = visit.book
    with db.read() as tx:
        served = serving.for_cases(tx, book)
        lists = form_files.lists_of(tx, book, book.spec)
    values = {**values, **missing_inputs(book.spec, values, lists, clock.now())}
    photos = photo_cases.encoded(db, visit, served.bundle.spec, served.checked(values))
    case, answer = served.ask({**values, **photos})
    with incidental(), db.write() as tx:
        log.add(tx, book, [AnsweredCase(case, answer, reference, _subject(book, values))])
    return answer


def _subject(book: Book, values: Mapping[str, Any]) -> str | None:
    """Return the subject that a case names. The model does not read it, so it is unchecked."""
    subject = value_of(book.spec.subject_field, values)
    if subject is None:
        return None
    return printable(single_spaced(str(subject)), TextField.longest) or None


def form_for(tx: Session, book: Book) -> AskingForm | None:
    """Return the form of the book's model, or None if it has none that answers cases."""
    if not serving.answers_cases(tx, book):
        return None
    has_experts = bool(queue.judged_targets(book))
    return AskingForm(serving.for_cases(tx, book), media.types(tx, book), has_experts)


def ask_typed(
    db: Database, visit: Visit, form: AskingForm, typed: Mapping[str, str], what_if: bool
) -> AnswerWithCases:
    """Answer the text in a form's boxes, where a photo is the digest of one of `held_photos`.

    A `what_if` is only a trial, and is not logged. Nor does it look for similar photos again.
    """
    served = form.served
    values = parse_typed(form.spec.parameters, typed)
    photos = held_photos.encoded(db, visit, served, served.checked(values))
    case, answer = served.ask(values | photos)
    cases = []
    alike = {}
    if visit.may(Right.READ):
        with db.read() as tx:
            if not photos:
                cases = similar.cases(tx, visit, served.run_id, case)
            elif not what_if:
                alike = {key: similar.photos(tx, visit, key, photos[key]) for key in photos}
    if not what_if:
        with incidental(), db.write() as tx:
            log.add(tx, visit.book, [AnsweredCase(case, answer)])
    return AnswerWithCases(case, answer, cases, alike)
