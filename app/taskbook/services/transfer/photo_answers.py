"""The model's answers to a terminal's records, in a book where only the server can read a photo."""

from collections.abc import Sequence
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages.answers import AboutParameter, DoesNotApply, TooFewPhotos, ValuesUnknown
from taskbook.messages.base import AnyMessage
from taskbook.methods.rounding import rounded_interval
from taskbook.model.answer import Answer
from taskbook.model.target_answers import NumberAnswer, TargetAnswer
from taskbook.services.answers import photo_cases
from taskbook.services.books import terminals, usable
from taskbook.services.events import changes
from taskbook.services.labels import verdicts
from taskbook.services.records import shown_answers
from taskbook.services.records.shown_answers import Shown
from taskbook.services.runs import serving
from taskbook.services.runs.serving import Served
from taskbook.spec import FieldRole, Values
from taskbook.spec.bands import Band
from taskbook.tables import Book, Record, Revision, Terminal

MOST_AWAITED = 200


class Awaited(BaseModel):
    records: list[UUID] = Field(max_length=MOST_AWAITED)


class RecordAnswer(BaseModel):
    """An answer with its cautions as codes and keys, which a terminal puts in its own language."""

    run: int
    provisional: bool
    flattened: bool
    decayed: bool
    warnings: list[AnyMessage]  # About the model itself.
    unknown: list[str]
    unlike: list[str]
    unread: list[str]  # The record's parameters that the model has not learnt from.
    targets: dict[str, TargetAnswer]


class RecordAnswers(BaseModel):
    """A record that is in neither of these gets no answer."""

    answers: dict[UUID, RecordAnswer] = {}
    waiting: list[UUID] = []  # Their photos are still to be encoded.


def for_terminals(tx: Session, book: Book) -> Served | None:
    """Return the model whose answers terminals may show, if there is one."""
    served = serving.find(tx, book) if book.policy.offline_answers else None
    return served if served and served.bundle.answers_cases else None


def needs_server(served: Served) -> bool:
    """Return True if an answer that a terminal worked out itself would leave a photo out."""
    return bool(served.bundle.spec.photo_parameters or served.book.spec.photo_parameters)


def give(db: Database, terminal: Terminal, book: Book, uuids: Sequence[UUID]) -> RecordAnswers:
    """Answer those of the terminal's records that are ready, and keep the answers as shown."""
    with db.read() as tx:
        served = for_terminals(tx, book)
        if served is None:
            return RecordAnswers()
        own = (
            select(Record, Revision.values)
            .join(Revision, usable.CURRENT_REVISION)
            .where(Record.book_id == book.id, Record.uuid.in_(uuids))
            .where(Record.terminal_id.in_(terminals.with_predecessors(tx, terminal)))
            .where(Record.status.in_(usable.SHOWN))
        )
        stored: dict[Record, Values] = dict(tx.execute(own).all())
        ready = photo_cases.ready(tx, book, served.bundle.spec, stored)
    answers = {}
    if ready:
        answers = dict(zip(ready, served.answer(list(ready.values()), explain=False), strict=True))
        with db.write() as tx:
            _keep_as_shown(tx, served, answers)
    return RecordAnswers(
        answers={
            record.uuid: _for_terminal(served, stored[record], answer)
            for record, answer in answers.items()
        },
        waiting=[record.uuid for record in stored if record not in ready],
    )


def _for_terminal(served: Served, values: Values, answer: Answer) -> RecordAnswer:
    unknown: list[str] = []
    unlike = []
    unread = [
        parameter.key
        for parameter in served.book.spec.parameters
        if parameter.key in values
        and served.bundle.spec.roles.get(parameter.key) is not FieldRole.INPUT
    ]
    for warning in answer.warnings:
        if isinstance(warning, ValuesUnknown):
            unknown += warning.names
        elif isinstance(warning, TooFewPhotos):
            unread.append(warning.key)
        elif isinstance(warning, AboutParameter) and not isinstance(warning, DoesNotApply):
            unlike.append(warning.key)
    return RecordAnswer(
        run=answer.run,
        provisional=answer.provisional,
        flattened=served.flattened,
        decayed=served.decay is not None,
        warnings=served.bundle.warnings,
        unknown=unknown,
        unlike=unlike,
        unread=unread,
        targets=answer.targets,
    )


def _keep_as_shown(tx: Session, served: Served, answers: dict[Record, Answer]) -> None:
    """Store the answers beside their records, but for any that has since been revised or erased."""
    record_ids = [record.id for record in answers]
    verdicts.lock(tx, record_ids)
    standing = select(Record.id, Record.revision).where(
        Record.id.in_(record_ids), Record.status.in_(usable.SHOWN)
    )
    revisions = dict(tx.execute(standing).all())
    bands = served.book.policy.bands
    shown = {
        record.id: {key: _shown(given, bands.get(key, [])) for key, given in answer.targets.items()}
        for record, answer in answers.items()
        if revisions.get(record.id) == record.revision
    }
    shown_answers.keep(tx, shown)
    as_entered = update(Record).where(Record.id.in_(shown), Record.revision == 1)
    tx.execute(as_entered.values(shown_run=served.run_id))
    if served.book.policy.replies:
        changes.note_records(tx, served.book.id, shown)


def _shown(given: TargetAnswer, bands: Sequence[Band]) -> Shown:
    """Return what a terminal shows of a target's answer: the twin of `asShown` in `advice.js`."""
    if given.to_act_on is None or not isinstance(given, NumberAnswer):
        return Shown(value=given.to_act_on)
    edges = [band.up_to for band in bands if band.up_to is not None]
    value, low, high = map(float, rounded_interval(given.value, given.low, given.high, edges))
    return Shown(value=value, low=low, high=high)
